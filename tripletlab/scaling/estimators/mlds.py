"""Maximum-likelihood difference scaling (Maloney and Yang, 2003)."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from tripletlab.errors import check_choice, check_count
from tripletlab.scaling.estimators.base import RandomState, ScaleEstimator, read_trials
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.kernels.compiling import kernel

MAX_STIMULI = 2000
_RIDGE = 1e-5  # keeps the scale finite when no answer contradicts it


@dataclass(eq=False, repr=False)
class MLDS(ScaleEstimator):
    """A probit regression of the answers on differences along a one-dimensional scale.

    The first stimulus is at 0 and the decision noise is 1. Give a triad as a triplet with its
    middle stimulus as the anchor. After `fit`, there are also ``standard_errors_``,
    ``log_likelihood_`` and ``order_``.
    """

    n_components: int = 1
    _: KW_ONLY
    order: str = "auto"
    """The model needs the stimuli in order along the scale. ``"given"`` takes that of their indices
    or labels. So does ``"auto"``, unless the answers clearly show another; it then warns."""
    random_state: RandomState = None
    """Not used: the fit has no random part."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_count("n_components", self.n_components, 1, 1)
        check_choice("order", self.order, ("auto", "given"))
        responses, weights = read_trials(X, y, sample_weight, 1)
        check_count("For MLDS, the number of stimuli", responses.n_stimuli, 3, MAX_STIMULI)
        data = (
            np.ascontiguousarray(responses.quadruplets(), dtype=np.intp),
            weights[responses.comparison_trials()].astype(float),
        )
        order = np.arange(responses.n_stimuli)
        fit = _regress(*data, order)
        setback = (np.maximum.accumulate(fit.scale) - fit.scale).max()
        if self.order == "auto" and setback > 0.1 * np.ptp(fit.scale):
            found = fit_scales(responses, 1, weights)[0, :, 0]
            found = np.argsort(found if found[0] < found[-1] else -found)
            other = _regress(*data, found)
            if other.log_likelihood > fit.log_likelihood + len(order):
                order, fit = found, other
                warnings.warn(
                    "The answers contradict the order of the stimuli, so MLDS used the order that "
                    "they show (see order_). Pass order='given' to keep yours.",
                    stacklevel=2,
                )
        errors = np.sqrt(np.linalg.inv(fit.information).diagonal())
        if errors.max() > 20:
            warnings.warn(
                "The answers do not fix the size of some intervals (see standard_errors_), as when "
                "the observer never errs on them. Add trials with more similar differences.",
                stacklevel=2,
            )
        self.embedding_, self.stimuli_ = fit.scale[:, None], responses.labels
        self.standard_errors_ = np.concatenate([[0.0], errors])
        self.log_likelihood_, self.order_ = fit.log_likelihood, order
        return self


class _Regression(NamedTuple):
    scale: np.ndarray
    log_likelihood: float
    information: np.ndarray


def _regress(quadruplets: np.ndarray, weights: np.ndarray, order: np.ndarray) -> _Regression:
    """Newton's method. The problem is concave, and needs more digits than the lanes hold."""
    n, rank = len(order), np.argsort(order)
    scale = np.zeros(n)
    for _ in range(100):
        gradient, information = -_RIDGE * scale, np.zeros((n, n))
        value = _derivatives(scale, quadruplets, weights, rank, gradient, information)
        step = np.linalg.solve(information[1:, 1:], gradient[1:])
        scale[1:] += step
        if (gain := step @ gradient[1:] / 2) < 1e-6:
            break
    return _Regression(scale, value + gain, information[1:, 1:])


@kernel
def _derivatives(
    scale: np.ndarray,
    quadruplets: np.ndarray,
    weights: np.ndarray,
    rank: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    value = 0.0
    for c in range(len(quadruplets)):
        row = quadruplets[c]
        near = 1.0 if rank[row[0]] < rank[row[1]] else -1.0
        far = 1.0 if rank[row[2]] < rank[row[3]] else -1.0
        signs = (near, -near, -far, far)
        z = far * (scale[row[3]] - scale[row[2]]) - near * (scale[row[1]] - scale[row[0]])
        z = max(z, -30.0)
        p = 0.5 * math.erfc(-z / math.sqrt(2))
        hazard = math.exp(-0.5 * z * z) / (math.sqrt(2 * math.pi) * p)
        value += weights[c] * math.log(p)
        slope = weights[c] * hazard
        for a in range(4):
            i = np.uintp(row[a])
            gradient[i] += signs[a] * slope
            for b in range(4):
                information[i, np.uintp(row[b])] += signs[a] * signs[b] * slope * (hazard + z)
    for k in range(len(scale)):
        information[k, k] += _RIDGE
    return value
