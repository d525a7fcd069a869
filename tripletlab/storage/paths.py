"""Paths beyond the 259 characters that Windows allows unless its administrator lifts the limit."""

import ntpath
import sys
from pathlib import Path

_LONGEST_FOLDER = 247  # Windows keeps 12 of the characters for a file's name


def long_path(path: Path, room: int = _LONGEST_FOLDER) -> Path:
    """The same place, spelt so that ``room`` more characters can be added to it."""
    return Path(extended(str(path), room)) if sys.platform == "win32" else path


def extended(path: str, room: int) -> str:
    r"""A Windows path with the prefix ``\\?\``, which lifts the limit, if it needs that."""
    whole = ntpath.abspath(path)
    if len(whole) + room <= _LONGEST_FOLDER or whole.startswith(("\\\\?\\", "\\\\.\\")):
        return path
    return "\\\\?\\UNC" + whole[1:] if whole.startswith("\\\\") else "\\\\?\\" + whole
