"""When two ids name one person."""

import re
import unicodedata
from collections.abc import Iterable


def person_key(name: str) -> str:
    """An id without what varies as it is typed and stored.

    That is letter case, the way an accent is stored, spaces around it, a full stop after it, and
    the ``.0`` that programs put after a whole number. ``007`` and ``7`` stay two people.
    """
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(". ")
    return re.sub(r"^(\d+)\.0$", r"\1", text) or name


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each of these ids, the shortest spelling of its person, or the first of those."""
    usual: dict[str, str] = {}
    spellings = sorted(dict.fromkeys(names), key=len)
    return {name: usual.setdefault(person_key(name), name) for name in spellings}
