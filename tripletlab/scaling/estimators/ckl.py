"""Crowd kernel learning (Tamuz, Liu, Belongie, Shamir and Kalai, 2011)."""

from dataclasses import dataclass

from tripletlab.errors import check_number
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class CKL(LossEstimator):
    """Maximises the likelihood of answers given with probability (far² + μ) / (near² + far² + 2μ).

    The ratio makes the noise Weber-like.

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
    mu
        The squared distance at which the noise levels off.
    """

    n_init: int = 1
    mu: float = 0.1

    def _objective(self) -> Objective:
        check_number("mu", self.mu, 1e-6, 1e6)
        return Objective(
            losses.CROWD_KERNEL, shape=self.mu, size=3 * self.mu**0.5, ridge=0.1, tolerance=1e-3
        )
