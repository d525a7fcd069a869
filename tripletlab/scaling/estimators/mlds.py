"""Maximum-likelihood difference scaling (Maloney and Yang, 2003)."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from tripletlab.errors import check_choice, check_count
from tripletlab.scaling.estimators.base import ScaleEstimator, read_trials
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.kernels.probit import TABLE, derivatives
from tripletlab.scaling.ordered import with_design_order
from tripletlab.scaling.seeds import RandomState

MAX_STIMULI = 2000


@dataclass(eq=False, repr=False)
class MLDS(ScaleEstimator):
    """A probit regression of the answers on differences along a one-dimensional scale.

    The first stimulus is at 0 and the decision noise is 1. Give a triad as a triplet with its
    middle stimulus as the anchor. After `fit`, there are also ``standard_errors_``,
    ``log_likelihood_`` and ``order_``.

    Parameters
    ----------
    n_components
        Always 1.
    order
        The model needs the stimuli in order along the scale. ``"given"`` takes that of their
        indices or labels. So does ``"auto"``, unless the answers clearly show another; it then
        warns.
    random_state
        Not used: the fit has no random part.
    """

    n_components: int = 1
    _: KW_ONLY
    order: str = "auto"
    random_state: RandomState = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        check_count("n_components", self.n_components, 1, 1)
        check_choice("order", self.order, ("auto", "given"))
        responses, weights = read_trials(X, y, sample_weight, 1)
        check_count("For MLDS, the number of stimuli", responses.n_stimuli, 3, MAX_STIMULI)
        data = (
            np.ascontiguousarray(responses.quadruplets(), dtype=np.uintp),
            weights.astype(float).repeat(len(responses.question.inequalities())),
        )
        order = np.arange(responses.n_stimuli) if responses.order is None else responses.order
        fit = _regress(*data, order)
        setback = (np.maximum.accumulate(fit.scale) - fit.scale).max()
        doubtful = self.order == "auto" and setback > 0.1 * np.ptp(fit.scale)
        if doubtful and (assumed := with_design_order(responses).order) is not None:
            order, fit = assumed, _regress(*data, assumed)  # an ordered design cannot test it
        elif doubtful:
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
        value = derivatives(scale, quadruplets, weights, rank, TABLE, gradient, information)
        factor, step, _ = lapack.dposv(information[1:, 1:], gradient[1:])
        scale[1:] += step
        if (gain := step @ gradient[1:] / 2) < 1e-5:
            break
    return _Regression(scale, value + gain, factor)
