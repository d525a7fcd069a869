"""The accuracy test of Künstle, von Luxburg and Wichmann (2022).

Cross-validate SOE scales of rising dimension, and add dimensions while the held-out accuracy
rises significantly.
"""

import numpy as np
from scipy.special import stdtr, stdtrit

from tripletlab.inference.dimension.evidence import LOOK_AHEAD
from tripletlab.inference.dimension.result import AccuracyCurve, DimensionEstimate, Gain, steps
from tripletlab.inference.folds import FOLDS, REPEATS, CrossValidation

ALPHA = 0.05


def standard_error(scores: np.ndarray, folds: int = FOLDS) -> np.ndarray:
    """That of the mean of each row of fold scores, by Nadeau and Bengio's (2003) correction."""
    return np.sqrt(1 / scores.shape[1] + 1 / (folds - 1)) * scores.std(axis=1, ddof=1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values: the k-th smallest of m times m - k + 1, and never falling."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def accuracy_gains(scores: np.ndarray, folds: int = FOLDS) -> tuple[Gain, ...]:
    """Test each added dimension, given held-out accuracies as (dimensions from 1, folds)."""
    differences = np.diff(scores, axis=0)
    gains, errors = differences.mean(axis=1), standard_error(differences, folds)
    freedom = scores.shape[1] - 1
    p_values = stdtr(freedom, -gains / np.maximum(errors, 1e-12))
    adjusted = holm(p_values)
    # Holm's procedure ends at a level that every accepted gain passes and every other one fails.
    level = ALPHA / max(1, int(np.sum(adjusted >= ALPHA)))
    needed = errors * stdtrit(freedom, 1 - level)
    return tuple(
        Gain(step + 2, float(gains[step]), float(needed[step]), float(p), bool(p < ALPHA))
        for step, p in enumerate(adjusted)
    )


def supported_dimension(gains: tuple[Gain, ...]) -> int:
    """The dimension before the first gain that fails."""
    return next((gain.dimension - 1 for gain in gains if not gain.accepted), len(gains) + 1)


def accuracy_test(folds: CrossValidation, highest: int, stop_early: bool) -> DimensionEstimate:
    """Test dimensions 1 to ``highest`` or, stopping early, to two beyond the answer."""
    for top in steps(highest):
        dimensions = tuple(range(1, top + 1))
        train, test = np.stack([folds.accuracy(d) for d in dimensions], axis=1)
        gains = accuracy_gains(test, folds.n_folds)
        dimension = supported_dimension(gains)
        if stop_early and top >= dimension + LOOK_AHEAD:
            break
    curve = AccuracyCurve(
        dimensions,
        tuple(train.mean(axis=1).tolist()),
        tuple(test.mean(axis=1).tolist()),
        tuple(standard_error(test, folds.n_folds).tolist()),
    )
    description = (
        f"Soft ordinal embeddings in 1 to {top} dimensions were cross-validated ({REPEATS} times "
        f"{folds.n_folds} folds, by trial), and each gain in held-out accuracy was tested with a "
        f"one-sided corrected t-test under Holm's correction (α = {ALPHA})."
    )
    unit = "held-out accuracy"
    return DimensionEstimate(
        dimension, dimension == top, "accuracy", unit, gains, description, curve
    )
