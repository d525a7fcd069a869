"""The variability of each stimulus in a large given embedding (Künstle's dissertation, 4.4.4).

One stimulus at a time moves while all others stay fixed, under the CKL likelihood and a uniform
prior on a box around its given position. The corners of the box are as far away as its nearest
neighbours are on average.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from tripletlab.errors import check_choice, check_count
from tripletlab.inference.stability.inputs import (
    progress_bar,
    scale_and_comparisons,
)
from tripletlab.scaling.kernels.compiling import in_threads, kernel
from tripletlab.scaling.seeds import RandomState, generator

_WARM_UP = 20  # sweeps
_TINY = 1e-30  # stimuli in one place must not divide by zero


@dataclass(frozen=True, eq=False)
class Variability:
    """A value for each stimulus, in the order of ``labels``."""

    labels: tuple[str, ...]
    variability: np.ndarray
    """The mean distance of the stimulus's samples from their centre."""
    prior_variability: np.ndarray
    """The same without any trials. The closer the two are, the less the trials have told."""
    trials: np.ndarray
    """How many trials showed the stimulus."""

    def most_stable(self, count: int = 8) -> list[str]:
        return [self.labels[i] for i in self.variability.argsort()[:count]]

    def most_variable(self, count: int = 8) -> list[str]:
        return [self.labels[i] for i in (-self.variability).argsort()[:count]]


def stimulus_variability(
    scale: np.ndarray,
    data: Any,
    *,
    metric: str = "cityblock",
    neighbours: int = 10,
    draws: int = 200,
    random_state: RandomState = None,
    progress: bool = True,
) -> Variability:
    """How far each stimulus of a given (n, d) scale could move without contradicting ``data``."""
    check_choice("metric", metric, ("cityblock", "euclidean"))
    check_count("draws", draws, 20, 100_000)
    scale, responses = scale_and_comparisons(scale, data)
    n, d = scale.shape
    check_count("neighbours", neighbours, 1, n - 1)
    power = 1 if metric == "cityblock" else 2
    comparisons = responses.quadruplets()
    stimulus, row = np.divmod(
        np.unique(comparisons.T.astype(np.int64) * len(comparisons) + np.arange(len(comparisons))),
        len(comparisons),
    )
    rows_of = np.split(row, np.searchsorted(stimulus, np.arange(1, n)))
    rngs = generator(random_state).spawn(n)

    def measure(samples: np.ndarray) -> float:
        return np.linalg.norm(samples - samples.mean(axis=0), ord=power, axis=1).mean()

    def wiggle_one(i: int) -> tuple[float, float]:
        nearest = np.partition(cdist(scale[[i]], scale, metric)[0], neighbours)[: neighbours + 1]
        reach = nearest.sum() / neighbours / d ** (1 / power)
        pairs = comparisons[rows_of[i]].reshape(-1, 2, 2).transpose(1, 0, 2)
        moves = (pairs == i).sum(axis=2) == 1
        partners = scale[np.where(pairs[..., 0] == i, pairs[..., 1], pairs[..., 0])] - scale[i]
        sums = (np.abs(scale[pairs[..., 0]] - scale[pairs[..., 1]]) ** power).sum(axis=2)
        samples = np.empty((_WARM_UP + draws, d))
        partners = np.ascontiguousarray(partners.transpose(2, 0, 1))
        moves, sums = np.ascontiguousarray(moves, float), np.ascontiguousarray(sums)
        _slice_sample(partners, moves, sums, reach, power == 1, rngs[i], samples)
        bar.update()
        return measure(samples[_WARM_UP:]), reach

    with progress_bar(progress, total=n, unit="stimulus") as bar:
        variability, reaches = np.array(in_threads(wiggle_one, range(n))).T
    of_unit_box = measure(rngs[0].uniform(-1, 1, (10_000, d)))
    trials = np.bincount(responses.shown.ravel(), minlength=n)
    return Variability(responses.labels, variability, reaches * of_unit_box, trials)


@kernel
def _moved(
    partners: np.ndarray,
    moves: np.ndarray,
    sums: np.ndarray,
    old: float,
    new: float,
    cityblock: bool,
    result: np.ndarray,
) -> float:
    """The log-likelihood after one coordinate changes. Fills ``result`` with the new ``sums``."""
    for side in range(2):
        for c in range(sums.shape[1]):
            before, after = abs(old - partners[side, c]), abs(new - partners[side, c])
            change = after - before if cityblock else after**2 - before**2
            result[side, c] = abs(sums[side, c] + moves[side, c] * change)
    total, product = 0.0, 1.0
    for c in range(sums.shape[1]):
        near, far = result[0, c], result[1, c]
        if cityblock:
            near, far = near**2, far**2
        product *= (far + _TINY) / (near + far + 2 * _TINY)
        if product < 1e-200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@kernel
def _slice_sample(
    partners: np.ndarray,
    moves: np.ndarray,
    sums: np.ndarray,
    reach: float,
    cityblock: bool,
    rng: np.random.Generator,
    samples: np.ndarray,
) -> None:
    """Fill ``samples`` with offsets of one stimulus, a coordinate at a time (Neal, 2003).

    For the near and the far pair of each comparison, (2, m): ``sums`` is the distance (squared if
    Euclidean), ``moves`` is 1 if the pair holds the stimulus, ``partners[k]`` is where its other
    stimulus lies on dimension k.
    """
    offset, tried = np.zeros(len(partners)), np.empty(sums.shape)
    current = _moved(partners[0], moves, sums, 0.0, 0.0, cityblock, tried)
    for draw in range(len(samples)):
        for k in range(len(partners)):
            low, high, level = -reach, reach, current + math.log(1 - rng.random())
            for _ in range(60):
                new = low + (high - low) * rng.random()
                value = _moved(partners[k], moves, sums, offset[k], new, cityblock, tried)
                if value >= level:
                    offset[k], current, sums, tried = new, value, tried, sums
                    break
                low, high = (new, high) if new < offset[k] else (low, new)
            samples[draw, k] = offset[k]
