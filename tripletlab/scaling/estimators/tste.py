"""t-distributed stochastic triplet embedding (van der Maaten and Weinberger, 2012)."""

from dataclasses import dataclass

from tripletlab.errors import check_number
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class TSTE(LossEstimator):
    """STE with a Student-t kernel, whose heavy tails forgive an answer that is far off.

    ``degrees_of_freedom`` is by default one less than the dimensions, and at least one.
    """

    n_init: int = 1
    degrees_of_freedom: float | None = None

    def _objective(self) -> Objective:
        freedom = self.degrees_of_freedom
        if freedom is None:
            freedom = max(self.n_components - 1, 1)
        check_number("degrees_of_freedom", freedom, 1e-3)
        return Objective(losses.STUDENT, shape=freedom, size=2.0, ridge=0.1, tolerance=1e-3)
