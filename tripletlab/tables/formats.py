"""Each file format as grids of text. Which row is the header is decided elsewhere."""

import csv
import io
import locale
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tripletlab.errors import InputError
from tripletlab.tables.table import decimal_marks, name_key
from tripletlab.tables.writing import unguard

MAX_BYTES = 250_000_000
MAX_CELLS = 30_000_000
TOP_ROWS = 100
"""How far down the header may be."""

_SEPARATORS = "\t;,| "


@dataclass(frozen=True)
class Grid:
    rows: list[list[str]]
    separator: str = ""


def read_grids(path: Path, expect: set[str]) -> dict[str, Grid]:
    """A grid for each sheet or variable. ``expect`` holds the `name_key` of likely headings."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the spelling and the folder.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB. Split it.")
    reader = _READERS.get(path.suffix.lower())
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            return reader(path) if reader else {"": _text(path, expect)}
    except InputError as error:
        raise InputError(f"{path.name} {error}") from None
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(
            f"{path.name} cannot be read ({str(error)[:200] or type(error).__name__}). "
            "Save it again, as CSV if you can."
        ) from error


def named_in(rows: Iterable[Sequence[str]], expect: set[str]) -> list[int]:
    """For each of the top rows, how many of the expected headings it holds."""
    return [len(expect.intersection(map(name_key, row))) for row in islice(rows, TOP_ROWS)]


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"has more than {MAX_CELLS:,} cells. Split it.")


def _grid(rows: Iterable[Iterable[Any]], separator: str = "") -> Grid:
    kept: list[list[str]] = []
    width, tidy = 0, cache(lambda cell: unguard(cell.strip()))  # equal cells share their memory
    for row in rows:
        kept.append([tidy(c) if type(c) is str else _as_text(c) for c in row])
        if len(kept[-1]) > width or not len(kept) % 1000:
            width = max(width, len(kept[-1]))
            _check_size(width * len(kept))
    return Grid(kept, separator)


def _as_text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, np.ndarray | list):
        return " ".join(map(_as_text, np.ravel(value)))
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode()
    return "" if value is None else str(value).strip()


def _text(path: Path, expect: set[str]) -> Grid:
    from bs4.dammit import UnicodeDammit

    encodings = ["utf-8", locale.getencoding(), "cp1252"]  # Excel saves in the computer's own
    text = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    if "\0" in text:
        raise InputError("is not a text table. Save it as CSV (UTF-8) or as an Excel workbook.")

    def split(text: str, separator: str) -> Iterable[list[str]]:
        lines = io.StringIO(text, newline=None)
        tidy = (line.strip() + "\n" for line in lines) if separator == " " else lines
        return csv.reader(tidy, delimiter=separator, skipinitialspace=True)

    def fit(separator: str) -> tuple[int, float]:
        rows = list(islice(filter(any, split(text[:100_000], separator)), 2 * TOP_ROWS))
        widths = Counter(map(len, rows))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        named = max(named_in(rows, expect), default=0)
        if separator == " " and named < 2 and not (rows and all(map(decimal_marks, rows[-1]))):
            return -1, 0  # spaces within labels
        return named, widths[width] / len(rows) if width > 1 else 0

    declared = re.match(r'"?sep=(.)"?\s', text)
    separator = declared[1] if declared else max(_SEPARATORS, key=fit)
    grid = _grid(split(text, separator), separator)
    for number, row in enumerate(grid.rows if text.count('"') % 2 else (), start=1):
        if any("\n" in cell for cell in row):
            raise InputError(f"has a quotation mark in row {number} that is never closed.")
    return grid


def _xlsx(path: Path) -> dict[str, Grid]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in sheets:
        sheet.reset_dimensions()  # the size that a workbook declares is often wrong
    return {sheet.title: _grid(sheet.values) for sheet in sheets}


def _xls(path: Path) -> dict[str, Grid]:
    from xlrd import open_workbook

    sheets = open_workbook(path, logfile=io.StringIO()).sheets()
    return {sheet.name: _grid(map(sheet.row_values, range(sheet.nrows))) for sheet in sheets}


def _numpy(path: Path) -> dict[str, Grid]:
    loaded = np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)
    return _variables({"array": loaded} if isinstance(loaded, np.ndarray) else loaded)


def _matlab(path: Path) -> dict[str, Grid]:
    from pymatreader import read_mat

    grids = _variables({k: v for k, v in read_mat(path).items() if not k.startswith("__")})
    if not grids:
        raise InputError("holds no matrix, cell array or struct. Save a table with writetable.")
    return grids


def _variables(variables: Mapping[str, Any], prefix: str = "") -> dict[str, Grid]:
    """A grid for each matrix, and one for each set of arrays that have the same length."""
    grids: dict[str, Grid] = {}
    by_length: dict[int, dict[str, np.ndarray]] = {}
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, Mapping):
            grids |= _variables(value, f"{prefix}{name}.")
            continue
        array = np.array(value, dtype=object) if isinstance(value, list) else np.asarray(value)
        _check_size(array.size)
        if array.ndim in (1, 2) and array.size:
            by_length.setdefault(len(array), {})[name] = array.reshape(len(array), -1)
    for arrays in by_length.values():
        header = [
            name if array.shape[1] == 1 else f"{name}_{number + 1}"
            for name, array in arrays.items()
            for number in range(array.shape[1])
        ]
        matrices = {name: array for name, array in arrays.items() if array.shape[1] > 1}
        if len(matrices) < len(arrays):
            rows = ([c for part in row for c in part] for row in zip(*arrays.values(), strict=True))
            grids[prefix + "+".join(arrays)] = _grid([header, *rows])
        grids |= {prefix + name: _grid(array) for name, array in matrices.items()}
    return grids


_READERS: dict[str, Callable[[Path], dict[str, Grid]]] = {
    ".xlsx": _xlsx,
    ".xlsm": _xlsx,
    ".xls": _xls,
    ".npy": _numpy,
    ".npz": _numpy,
    ".mat": _matlab,
}
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *_READERS)
