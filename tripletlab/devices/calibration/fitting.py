"""From photometer readings to the light at each of the 256 levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tripletlab.errors import InputError

Readings = Sequence[Sequence[float]]
"""Pairs of a level from 0 to 255 and its luminance."""

FEWEST_LEVELS = 5
NOISE = 0.01
"""The share of the range by which a reading may lie below that of a darker level."""


@dataclass(frozen=True, eq=False)
class Fit:
    light: np.ndarray
    """At each level, from 0 to 1."""
    darkest: float
    brightest: float
    gamma: float
    """The exponent of the power law that comes closest."""

    @property
    def luminance(self) -> np.ndarray:
        return self.darkest + self.light * (self.brightest - self.darkest)


def fit_channel(channel: str, readings: Readings) -> Fit:
    """Fit a power law, then bend it through the readings, since flat panels rarely follow one."""
    from scipy.interpolate import PchipInterpolator
    from scipy.optimize import minimize_scalar

    levels, luminance = checked_readings(channel, readings)
    rising = np.maximum.accumulate(luminance)
    share = (rising - rising[0]) / np.ptp(rising)

    def misfit(gamma: float) -> float:
        return np.sum(((levels / 255) ** gamma - share) ** 2)

    gamma = float(minimize_scalar(misfit, bounds=(0.3, 6), method="bounded").x)
    root = PchipInterpolator(levels, share ** (1 / gamma))(np.arange(256))
    return Fit(root.clip(0, 1) ** gamma, float(rising[0]), float(rising[-1]), gamma)


def checked_readings(channel: str, readings: Readings) -> tuple[np.ndarray, np.ndarray]:
    """The distinct levels in order, and the mean luminance of each."""
    pairs = np.array(readings, dtype=float).reshape(-1, 2)
    for level, value in pairs:
        if level not in range(256):
            raise InputError(f"A level must be a whole number from 0 to 255, but got {level:g}.")
        if not 0 <= value < np.inf:
            raise InputError(
                f"The {channel} reading at level {level:g} is {value:g}. Give a luminance in cd/m²."
            )
    levels, place = np.unique(pairs[:, 0], return_inverse=True)
    if len(levels) < FEWEST_LEVELS or levels[0] != 0 or levels[-1] != 255:
        raise InputError(
            f"The {channel} readings must cover at least {FEWEST_LEVELS} levels, among them 0 and "
            f"255, but they cover {', '.join(f'{level:g}' for level in levels) or 'none'}."
        )
    luminance = np.bincount(place, pairs[:, 1]) / np.bincount(place)
    if luminance[-1] <= luminance[0]:
        raise InputError(
            f"The {channel} reading at level 255 is no brighter than that at level 0. "
            "Check that the photometer points at the patch, and measure again."
        )
    fall = np.maximum.accumulate(luminance) - luminance
    if fall.max() > NOISE * (luminance[-1] - luminance[0]):
        dim = int(np.argmax(fall > NOISE * (luminance[-1] - luminance[0])))
        bright = int(np.argmax(luminance[:dim]))
        raise InputError(
            f"The {channel} luminance falls from {luminance[bright]:g} at level {levels[bright]:g} "
            f"to {luminance[dim]:g} at level {levels[dim]:g}. Correct one of these readings."
        )
    return levels, luminance
