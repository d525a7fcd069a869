"""The levels that graded answers use, and how the criteria between them are tied together."""

from typing import NamedTuple

import numpy as np

_MAX_LEVELS = 50  # finer ratings are grouped into this many, equally often used
_MAX_KNOTS = 6  # on a finer scale than seven levels, the criteria are linear between knots


class Levels(NamedTuple):
    """Each criterion is the middle one plus a share of each step from knot to knot."""

    of_trial: np.ndarray
    """(trials,) counted from 0."""
    ratings: np.ndarray
    """(levels,) the mean rating at each."""
    ramps: np.ndarray
    """(steps, levels - 1): how much of each step leads from the middle to each criterion."""
    below_knots: np.ndarray
    """(knots,) the share of the answers that lie below each."""


def find_levels(ratings: np.ndarray) -> Levels:
    """The `Levels` of an array of ratings. If all are the same, there is one level above them."""
    used = np.unique(ratings)
    bounds = (used[:-1] + used[1:]) / 2 if len(used) > 1 else used + 1
    if len(used) > _MAX_LEVELS:
        even = np.quantile(ratings, np.arange(1, _MAX_LEVELS) / _MAX_LEVELS)
        bounds = np.unique(bounds[np.searchsorted(bounds, even).clip(max=len(bounds) - 1)])
    knots = np.unique(np.quantile(bounds, np.linspace(0, 1, _MAX_KNOTS), method="nearest"))
    ramps = np.clip((bounds - knots[:-1, None]) / np.diff(knots)[:, None], 0, 1)
    ramps[: len(knots) // 2] -= 1
    level, count = np.searchsorted(bounds, ratings), len(bounds) + 1
    means = np.bincount(level, ratings, count) / np.bincount(level, minlength=count).clip(1)
    return Levels(level, means, ramps, (ratings <= knots[:, None]).mean(axis=1))
