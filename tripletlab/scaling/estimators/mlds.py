"""Maximum-likelihood difference scaling (Maloney and Yang, 2003)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import lapack
from scipy.special import log_ndtr

from tripletlab.errors import check_choice, check_count
from tripletlab.scaling.estimators.base import ScaleEstimator, read_trials
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.ordered import with_design_order
from tripletlab.scaling.seeds import RandomState

MAX_STIMULI = 2000
_RIDGE = 1e-5  # keeps the scale finite when no answer contradicts it

# The probit's log and its slope at close nodes: a step from the nearest is exact to six digits, and
# much quicker than the error function.
_LOW, _HIGH, _STEP = -20.0, 8.0, 1 / 256
_NODES = np.arange(_LOW, _HIGH + _STEP, _STEP)
_TABLE = np.column_stack(
    [log_ndtr(_NODES), np.exp(-(_NODES**2) / 2 - log_ndtr(_NODES)) / np.sqrt(2 * np.pi)]
)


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
        if self.order == "auto":
            responses = with_design_order(responses)
        check_count("For MLDS, the number of stimuli", responses.n_stimuli, 3, MAX_STIMULI)
        data = (
            np.ascontiguousarray(responses.quadruplets(), dtype=np.uintp),
            weights.astype(float).repeat(len(responses.question.inequalities())),
        )
        order = np.arange(responses.n_stimuli) if responses.order is None else responses.order
        fit = _regress(*data, order)
        setback = (np.maximum.accumulate(fit.scale) - fit.scale).max()
        doubtful = self.order == "auto" and setback > 0.1 * np.ptp(fit.scale)
        if doubtful and responses.order is None:  # an ordered design cannot test its order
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
        errors = np.sqrt(lapack.dpotri(fit.factor)[0].diagonal())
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
    factor: np.ndarray
    """The Cholesky factor of the information about all stimuli but the first."""


def _regress(quadruplets: np.ndarray, weights: np.ndarray, order: np.ndarray) -> _Regression:
    """Newton's method. The problem is concave, and needs more digits than the lanes hold."""
    n, rank = len(order), order.argsort()
    scale = np.zeros(n)
    for _ in range(100):
        gradient, information = np.zeros(n), np.zeros((n, n))
        value = _derivatives(scale, quadruplets, weights, rank, _TABLE, gradient, information)
        factor, step, _ = lapack.dposv(information[1:, 1:], gradient[1:])
        scale[1:] += step
        if (gain := step @ gradient[1:] / 2) < 1e-5:
            break
    return _Regression(scale, value + gain, factor)


@kernel
def _derivatives(
    scale: np.ndarray,
    quadruplets: np.ndarray,
    weights: np.ndarray,
    rank: np.ndarray,
    table: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """The log-likelihood. Fills its gradient and, in the upper half, the information."""
    value = 0.0
    for c in range(len(quadruplets)):
        i, j, k, m = quadruplets[c, 0], quadruplets[c, 1], quadruplets[c, 2], quadruplets[c, 3]
        near = 1.0 if rank[i] < rank[j] else -1.0
        far = 1.0 if rank[k] < rank[m] else -1.0
        z = far * (scale[m] - scale[k]) - near * (scale[j] - scale[i])
        z = min(z, _HIGH) if z > _LOW else _LOW
        node = np.uintp((z - _LOW) / _STEP + 0.5)
        rest, log_p, hazard = z - _LOW - node * _STEP, table[node, 0], table[node, 1]
        bend = hazard * (hazard + z - rest)
        value += weights[c] * (log_p + rest * (hazard - 0.5 * rest * bend))
        slope, bend = weights[c] * (hazard - rest * bend), weights[c] * bend
        stimuli, signs = (i, j, k, m), (near, -near, -far, far)
        for a in range(4):
            gradient[stimuli[a]] += signs[a] * slope
            information[stimuli[a], stimuli[a]] += 0.5 * bend
            for b in range(a):
                information[stimuli[a], stimuli[b]] += signs[a] * signs[b] * bend
    for row in range(len(scale)):
        gradient[row] -= _RIDGE * scale[row]
        for column in range(row, len(scale)):
            information[row, column] += information[column, row]
        information[row, row] += _RIDGE
    return value
