"""Users' names in a figure: as they were typed, in a font that has them, and short enough."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, pairwise
from typing import Any

from matplotlib import rcParams
from matplotlib.font_manager import fontManager, get_font

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Neither a font nor an SVG file can hold control characters."""
    return _UNPRINTABLE.sub(" ", text)


def is_western(text: str) -> bool:
    """Whether every text font has these letters."""
    return text.encode("cp1252", "ignore").decode("cp1252") == text


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """The text properties under which ``$`` is no formula, and every letter has a font."""
    fonts = {_font_with(letter) for letter in set("".join(texts)) if not is_western(letter)}
    families = [*rcParams["font.family"], *sorted(filter(None, fonts))]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@cache
def _font_with(letter: str) -> str | None:
    """Matplotlib falls back only on fonts that it is given by name."""
    fonts = sorted(
        (font for font in fontManager.ttflist if font.weight == 400 and font.style == "normal"),
        key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name),
    )
    real = (font for font in fonts if "LastResort" not in font.name.replace(" ", ""))
    return next((f.name for f in real if get_font(f.fname).get_char_index(ord(letter))), None)


def shorten(labels: Sequence[str], letters: int = 24) -> list[str]:
    """The labels in about so many letters each, but never so few that two become the same.

    Words that all share go first, except the one before each difference, and then the middle.
    """
    labels = [printable(label) for label in labels]
    if len(labels) > 1 and max(map(len, labels)) > letters:
        words = [re.findall(r"[^\W_]+[\W_]*|[\W_]+", label) for label in labels]
        shared = set.intersection(*map(set, words))
        brief = [_without(shared, own) for own in words]
        if len(set(brief)) == len(set(labels)):
            labels = brief
    cuts = (
        [text if len(text) <= 2 * half else f"{text[: half - 1]}…{text[-half:]}" for text in labels]
        for half in count(letters // 2)
    )
    return next(cut for cut in cuts if len(set(cut)) == len(set(labels)))


def _without(shared: set[str], words: list[str]) -> str:
    kept = ("…" if {a, b} <= shared else a for a, b in pairwise([*words, *words[-1:]]))
    return re.sub(r"[ _-]?…+", "…", "".join(kept))
