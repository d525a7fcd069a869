"""The variability of each stimulus in a large given embedding (Künstle's dissertation, 4.4.4).

One stimulus at a time moves while all others stay fixed, under the CKL likelihood and a uniform
prior on a box around its given position. The corners of the box are as far away as its nearest
neighbours are on average.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from tripletlab.errors import check_choice, check_count
from tripletlab.inference.stability.inputs import (
    progress_bar,
    scale_and_comparisons,
)
from tripletlab.scaling.kernels.compiling import in_threads
from tripletlab.scaling.kernels.sampler import Jumps, Run, sample_chain
from tripletlab.scaling.kernels.wiggle import OneStimulusModel
from tripletlab.scaling.seeds import RandomState, generator

_WARM_UP = 20  # draws
_MAX_DEPTH = 3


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
    """How far each stimulus of a given scale could move without contradicting the answers.

    Parameters
    ----------
    scale
        (stimuli, dimensions), from any method.
    data
        `Responses`, or rows of triplets or quadruplets.
    metric
        ``"euclidean"`` or ``"cityblock"``.
    neighbours
        The distance to this nearest neighbour sets the width of each stimulus's prior.
    draws
        The samples for each stimulus.
    random_state
        A seed makes the result repeatable.
    progress
        Whether to show a progress bar.
    """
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
        pairs = comparisons[rows_of[i]].reshape(-1, 2, 2)
        partners = scale[np.where(pairs[..., 0] == i, pairs[..., 1], pairs[..., 0])] - scale[i]
        lengths = np.linalg.norm(scale[pairs[..., 0]] - scale[pairs[..., 1]], ord=power, axis=2)
        fixed = np.where((pairs == i).sum(axis=2) == 1, -1, lengths**2)
        model = OneStimulusModel(partners.astype(np.float32), fixed, float(reach), power == 1)
        position, step = np.zeros(d), 0.3
        for count, target in ((_WARM_UP, 0.7), (draws, 0.0)):
            run, settings = Run.empty(count, size=d), (np.ones((1, d)), step, target, _MAX_DEPTH)
            sample_chain(model, position, *settings, Jumps(0, 0), 1, rngs[i], run)
            step = float(np.median(run.step_sizes[count // 2 :]))
        bar.update()
        return measure(reach * np.tanh(run.positions)), reach

    with progress_bar(progress, total=n, unit="stimulus") as bar:
        variability, reaches = np.array(in_threads(wiggle_one, range(n))).T
    of_unit_box = measure(rngs[0].uniform(-1, 1, (10_000, d)))
    trials = np.bincount(responses.shown.ravel(), minlength=n)
    return Variability(responses.labels, variability, reaches * of_unit_box, trials)
