"""Soft ordinal embedding (Terada and von Luxburg, 2014)."""

from dataclasses import dataclass

from tripletlab.errors import check_number
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class SOE(LossEstimator):
    """Penalises, by its square, the amount by which a far distance fails to exceed a near one.

    It assumes nothing about the observer's noise.

    Parameters
    ----------
    n_components
        The number of dimensions.
    metric
        ``"euclidean"`` or ``"cityblock"``.
    ridge
        Times the sum of squared coordinates, added to the summed loss. By default it is the loss's
        own, none for SOE, but for large data it is estimated from a first short fit.
    n_init
        Starts, of which the best is kept. Large data and torch get one.
    max_iter
        The most steps of the optimiser.
    random_state
        A seed makes the result repeatable.
    backend
        ``"numba"``, ``"torch"``, or ``"auto"`` for torch only with large data and a CUDA GPU.
    device, batch_size
        For torch: where it runs, and the comparisons in one step.
    margin
        By how much the far distance should exceed the near one. It sets only the scale's size.

    Examples
    --------
    >>> import numpy as np, tripletlab as tl
    >>> from tripletlab.scaling.questions import TRIPLET
    >>> shown = np.random.default_rng(0).random((300, 8)).argsort(axis=1)[:, :3]
    >>> responses = tl.AdditiveObserver(np.arange(8), seed=0).respond(TRIPLET, shown)
    >>> scale = tl.SOE(n_components=1, random_state=0).fit(responses).embedding_
    >>> bool(abs(np.corrcoef(scale[:, 0], np.arange(8))[0, 1]) > 0.99)
    True
    """

    margin: float = 0.1

    def _objective(self) -> Objective:
        check_number("margin", self.margin, 1e-3, 1e3)
        return Objective(losses.SOFT_ORDINAL, shape=self.margin, size=self.margin)
