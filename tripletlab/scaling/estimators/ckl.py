"""Crowd kernel learning (Tamuz, Liu, Belongie, Shamir and Kalai, 2011)."""

from dataclasses import dataclass

from tripletlab.errors import check_number
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class CKL(LossEstimator):
    """Maximises the likelihood of answers given with probability (far² + μ) / (near² + far² + 2μ).

    The ratio makes the noise Weber-like. ``mu`` is the squared distance at which it levels off.
    """

    n_init: int = 1
    mu: float = 0.1

    def _objective(self) -> Objective:
        check_number("mu", self.mu, 1e-6, 1e6)
        return Objective(
            losses.CROWD_KERNEL, shape=self.mu, size=3 * self.mu**0.5, ridge=0.1, tolerance=1e-3
        )
