"""Errors meant for the researcher, and the checks that raise them.

Each message names the cause and the remedy. The command line prints them without a traceback.
"""

import importlib
import io
import math
import numbers
import re
import sys
import unicodedata
from collections.abc import Collection
from types import ModuleType

_NAME = re.compile(r"\w([\w .+-]{0,62}[\w+-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\..*)?", re.IGNORECASE)


class TripletlabError(Exception):
    """Something the researcher can put right."""


class InputError(TripletlabError, ValueError):
    """A script, argument or file cannot be used as it is."""


class TakenError(InputError):
    """Results would replace a file of the user's."""


class DeviceError(TripletlabError, RuntimeError):
    """A display, headset or tracker is missing or does not work."""


class StorageError(TripletlabError, OSError):
    """A session cannot be written."""


def check_count(name: str, value: object, low: int = 1, high: float = math.inf) -> None:
    """Refuse anything but a whole number from ``low`` to ``high``."""
    _check_range(name, value, numbers.Integral, "a whole number", low, high)


def check_number(name: str, value: object, low: float = 0, high: float = math.inf) -> None:
    """Refuse anything but a finite number from ``low`` to ``high``."""
    _check_range(name, value, numbers.Real, "a number", low, high)


def _check_range(name: str, value: object, kind: type, noun: str, low: float, high: float) -> None:
    if isinstance(value, kind) and not isinstance(value, bool):
        number = float(value)  # type: ignore[arg-type]
        if math.isfinite(number) and low <= number <= high:
            return
    allowed = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be {noun} {allowed}, but got {value!r}.")


def check_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Refuse a value that is not one of ``allowed``."""
    if value not in allowed:
        listed = ", ".join(map(repr, allowed))
        raise InputError(f"{name} must be one of {listed}, but got {value!r}.")


def check_type(name: str, value: object, kind: type, example: str) -> None:
    """Refuse a value of another type, and show what is meant."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be something like {example}, but got {value!r:.80}.")


def check_name(what: str, name: object) -> str:
    """A name that is one plain file name on every system, with its accents stored in one way."""
    text = unicodedata.normalize("NFC", str(name)) if isinstance(name, str | int) else ""
    shape = text[:1] + "".join("a" if _is_part_of_a_letter(c) else c for c in text[1:])
    if not _NAME.fullmatch(shape) or _WINDOWS_DEVICE.fullmatch(text) or len(text.encode()) > 255:
        raise InputError(
            f"The {what} names a file or folder, and {name!r} cannot. Use up to 64 letters, "
            "digits, spaces, dashes and dots, beginning with a letter or digit, such as 'p01'. "
            "It may not end in a dot, or be a name that Windows reserves, such as 'aux' or 'con'."
        )
    return text


def _is_part_of_a_letter(character: str) -> bool:
    """Vowel signs, accents and joiners, without which many scripts cannot be written."""
    return unicodedata.category(character).startswith("M") or character in "\u200c\u200d"


def print_any_name() -> None:
    """Make printing escape a letter that the output cannot hold, rather than fail.

    On Windows, output to a file or another program has an encoding with few letters.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that an extra brings, or say how to install that extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        python = " (with Python 3.11)" if extra == "lab" else ""
        raise DeviceError(
            f"This needs the package {error.name}, which is not installed. "
            f'In your copy of tripletlab, run{python}: pip install ".[{extra}]"'
        ) from error
