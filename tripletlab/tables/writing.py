"""CSV files in which a label never turns into a spreadsheet formula."""

import re
from pathlib import Path

import pandas as pd

from tripletlab.errors import StorageError

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def guard(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def unguard(cell: str) -> str:
    """Undo `guard`."""
    return cell[1:] if cell.startswith("'") and guard(cell[1:]) == cell else cell


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write ``frame`` as CSV, without its index. `read_table` gives the same labels back."""
    safe = frame.rename(columns=guard)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(guard)
    text = safe.to_csv(index=False, lineterminator="\r\n")
    try:
        # Excel takes a file for UTF-8 only if it begins with a byte-order mark.
        Path(path).write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open in another program, "
            "or choose another folder."
        ) from error
