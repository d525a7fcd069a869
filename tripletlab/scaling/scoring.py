"""How well scales predict answers, and cross-validation by trial."""

import numpy as np

from tripletlab.errors import InputError, check_choice, check_count
from tripletlab.scaling.fitting import METRICS, comparisons
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.responses import Responses


def training_masks(n_trials: int, folds: int = 10, repeats: int = 10, seed: int = 0) -> np.ndarray:
    """(folds * repeats, trials), true for training trials: scikit-learn's ``RepeatedKFold``."""
    check_count("folds", folds, 2, n_trials)
    check_count("repeats", repeats)
    rng = np.random.RandomState(seed)
    masks = np.ones((repeats, folds, n_trials), dtype=bool)
    for repeat in masks:
        for mask, held in zip(
            repeat, np.array_split(rng.permutation(n_trials), folds), strict=True
        ):
            mask[held] = False
    return masks.reshape(-1, n_trials)


@kernel
def _count_correct(
    scales: np.ndarray, pairs: np.ndarray, compared: np.ndarray, power: int, out: np.ndarray
) -> None:
    distances = np.empty(len(pairs))
    for fit in range(len(scales)):
        for p in range(len(pairs)):
            summed = 0.0
            for axis in range(scales.shape[2]):
                gap = scales[fit, pairs[p, 0], axis] - scales[fit, pairs[p, 1], axis]
                summed += gap * gap if power == 2 else abs(gap)
            distances[p] = summed
        for c in range(len(compared)):
            near, far = distances[compared[c, 0]], distances[compared[c, 1]]
            out[fit, compared[c, 2]] += (near < far) + 0.5 * (near == far)


def trial_accuracy(
    responses: Responses, scales: np.ndarray, metric: str = "euclidean"
) -> np.ndarray:
    """(fits, trials): the share of each trial's comparisons that each scale predicts.

    A tie counts half.
    """
    check_choice("metric", metric, METRICS)
    scales = np.array(scales, dtype=float, order="C", ndmin=3)
    if scales.shape[1] < responses.n_stimuli:
        raise InputError(
            f"The scale has {scales.shape[1]} stimuli, but the trials have {responses.n_stimuli}."
        )
    correct = np.zeros((len(scales), len(responses)))
    _count_correct(scales, *comparisons(responses), 2 if metric == "euclidean" else 1, correct)
    return correct / len(responses.question.inequalities())
