"""How a display turns its 256 levels into light, and the way back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

STEPS = 4096
"""The number of luminances in the lookup table."""


@dataclass(frozen=True, eq=False)
class Curve:
    light: np.ndarray
    """(256, 3): the red, green and blue light at each level, each rising from 0 to 1."""

    @cached_property
    def table(self) -> np.ndarray:
        """(STEPS, 3): for evenly spaced luminances, the level that comes nearest."""
        wanted = np.linspace(0, 1, STEPS)
        halfway = (self.light[1:] + self.light[:-1]) / 2
        return np.column_stack([np.searchsorted(h, wanted) for h in halfway.T]).astype(np.uint8)

    def levels(self, luminance: ArrayLike) -> np.ndarray:
        """The display values for luminances from 0 to 1. The last axis is red, green, blue."""
        rows = np.rint(np.asarray(luminance) * (STEPS - 1)).astype(int)
        return self.table[rows, np.arange(3)]

    def luminance(self, levels: ArrayLike) -> np.ndarray:
        """The light, from 0 to 1, at display values. The last axis is red, green, blue."""
        return self.light[np.asarray(levels), np.arange(3)]


def _srgb() -> Curve:
    value = np.linspace(0, 1, 256)
    light = np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
    return Curve(np.column_stack([light] * 3))


SRGB = _srgb()
"""What an unmeasured display is taken to do (IEC 61966-2-1)."""
