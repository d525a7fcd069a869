"""Compare two groups of observers, or two conditions."""

from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from tripletlab.inference.dimension.accuracy import holm
from tripletlab.inference.groups import ALPHA
from tripletlab.inference.groups.mean import half_width
from tripletlab.results.group import MeasureTest

SHUFFLES = 4999
_NORMAL = 1e9  # degrees of freedom at which t is the normal distribution


@dataclass(frozen=True, eq=False)
class Difference:
    """The second scale less the first, each (stimuli, dimensions).

    Comparisons do not measure a scale's size, so this is a difference in shape.
    """

    method: str
    """``paired``, ``unpaired``, or ``single`` for one scale against another."""
    first: np.ndarray
    second: np.ndarray
    difference: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: float | None = None
    """Of any difference at all, by permuting observers. None if they are too few to reach ALPHA."""


def mann_whitney(measures: pd.DataFrame, in_second: np.ndarray) -> list[MeasureTest]:
    """A two-sided test of each column that at least two observers of each group have."""
    from scipy.stats import mannwhitneyu

    rows: list[MeasureTest] = []
    for name, values in measures.items():
        first, second = values[~in_second].dropna(), values[in_second].dropna()
        if min(len(first), len(second)) >= 2 and values.nunique() > 1:
            u, p_value = mannwhitneyu(first, second)
            medians = [first.median(), second.median()]
            higher = int(2 * u < len(first) * len(second))
            rows.append(
                {
                    "measure": str(name),
                    "medians": medians,
                    "higher": higher,
                    "u": u,
                    "p_value": p_value,
                    "p_holm": p_value,
                }
            )
    for row, adjusted in zip(rows, holm(np.array([row["p_value"] for row in rows])), strict=True):
        row["p_holm"] = adjusted
    return rows


def scale_difference(
    first: np.ndarray, second: np.ndarray, paired: bool, seed: int = 0
) -> Difference:
    """Compare two stacks of aligned scales, each of at least two observers."""
    first, second = _same_size(first, second)
    rng = np.random.default_rng(seed)
    difference = second.mean(axis=0) - first.mean(axis=0)
    if paired:
        pooled, freedom = second - first, len(first) - 1.0
        variance = pooled.var(axis=0, ddof=1) / len(pooled)
        contrasts = rng.choice([-1.0, 1.0], (SHUFFLES + 1, len(pooled)))
        contrasts[0] = 1
        statistic, least_p = _squared_length(contrasts, pooled), 2 * 0.5 ** len(pooled)
    else:
        pooled, counts = np.concatenate([first, second]), (len(first), len(second))
        parts = [stack.var(axis=0, ddof=1) / len(stack) for stack in (first, second)]
        variance = parts[0] + parts[1]
        welch = sum(part**2 / (count - 1) for part, count in zip(parts, counts, strict=True))
        freedom = np.maximum(variance**2 / np.maximum(welch, 1e-300), 1)
        members = np.tile(np.repeat([0.0, 1.0], counts), (SHUFFLES + 1, 1))
        members[1:] = rng.permuted(members[1:], axis=1)
        statistic = _welch_ratio(members, pooled)
        least_p = (1 + (counts[0] == counts[1])) / comb(len(pooled), counts[0])
    reach = half_width(np.sqrt(variance), freedom)
    return Difference(
        "paired" if paired else "unpaired",
        first.mean(axis=0),
        second.mean(axis=0),
        difference,
        difference - reach,
        difference + reach,
        float(np.mean(statistic >= statistic[0] * (1 - 1e-9))) if least_p < ALPHA else None,
    )


def single_difference(aligned: np.ndarray, scales: list[np.ndarray], sds: list) -> Difference:
    """Compare two scales by their own uncertainty: ``sds`` are in the frames of ``scales``."""
    first, second = (stack[0] for stack in _same_size(aligned[:1], aligned[1:]))
    variance = np.zeros_like(first)
    for moved, scale, sd in zip((first, second), scales, sds, strict=True):
        turn = np.linalg.lstsq(scale - scale.mean(axis=0), moved - moved.mean(axis=0))[0]
        variance += sd**2 @ turn**2
    difference, reach = second - first, half_width(np.sqrt(variance), _NORMAL)
    return Difference("single", first, second, difference, difference - reach, difference + reach)


def _same_size(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Alignment shrinks noisy scales. Undo that, or a noisier group would seem to differ."""
    mean = np.concatenate([first, second]).mean(axis=0)
    centre = mean.mean(axis=0)
    shape, stacks = mean - centre, []
    for stack in (first, second):
        sizes = np.sum((stack - centre) * shape, axis=(1, 2), keepdims=True) / np.sum(shape**2)
        stacks.append(mean + (stack - centre - sizes * shape) / sizes.mean())
    return stacks


def _squared_length(contrasts: np.ndarray, stack: np.ndarray) -> np.ndarray:
    flat = stack.reshape(len(stack), -1)
    return np.sum((contrasts @ (flat @ flat.T)) * contrasts, axis=1)


def _welch_ratio(members: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """The squared difference of two groups' means over its expectation from their own spreads."""
    stack = stack - stack.mean(axis=0)
    squares, expected, contrasts = np.sum(stack**2, axis=(1, 2)), 1e-300, 0.0
    for sign, group in ((-1, 1 - members), (1, members)):
        count = group[0].sum()
        spread = group @ squares / count - _squared_length(group / count, stack)
        expected, contrasts = expected + spread / (count - 1), contrasts + sign * group / count
    return _squared_length(np.asarray(contrasts), stack) / np.maximum(expected, 1e-30)
