"""The axes of a chart: their range and their ticks."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

FONT_SIZE = 12


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """A generous estimate, in pixels: only the reader's browser knows the font."""

    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%…":
            return 1.0
        if letter in " .,:;'|iljtfI()-":
            return 0.35
        return 0.58 if letter.isascii() and not letter.isupper() else 0.75

    return size * sum(map(ems, text))


def shorten(text: str, letters: int = 24) -> str:
    """Cut from the middle, since file names tend to differ at their ends."""
    half = letters // 2
    return text if len(text) <= letters else f"{text[: half - 1]}…{text[-half:]}"


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...] = ()

    @classmethod
    def numeric(
        cls, label: str, *values: ArrayLike, margin: float = 0.06, whole: bool = False
    ) -> "Axis":
        """An axis that holds all finite ``values``, with round ticks (``whole``: integers only)."""
        flat = np.concatenate([np.asarray(part, dtype=float).ravel() for part in values])
        finite = flat[np.isfinite(flat)]
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
        if math.isclose(low, high):
            low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
        low, high = low - margin * (high - low), high + margin * (high - low)
        power = 10.0 ** math.floor(math.log10((high - low) / 7))
        step = next(k * power for k in (1, 2, 5, 10, 20) if (high - low) / (k * power) <= 7)
        step = max(step, 1) if whole else step
        marks = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return cls(label, low, high, tuple((m, f"{m:.10g}".replace("-", "−")) for m in marks))

    @classmethod
    def named(cls, label: str, names: Sequence[object]) -> "Axis":
        """An axis with one name at each of the positions 0, 1, 2 and so on."""
        ticks = tuple((float(place), shorten(str(name))) for place, name in enumerate(names))
        return cls(label, -0.6, len(names) - 0.4, ticks)

    def fraction(self, values: ArrayLike) -> np.ndarray:
        return (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)
