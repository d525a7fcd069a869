"""t-distributed stochastic triplet embedding (van der Maaten and Weinberger, 2012)."""

from dataclasses import dataclass

from tripletlab.errors import check_number
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class TSTE(LossEstimator):
    """STE with a Student-t kernel, whose heavy tails forgive an answer that is far off.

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
    degrees_of_freedom
        Of the kernel. By default one less than the dimensions, and at least one.
    """

    n_init: int = 1
    degrees_of_freedom: float | None = None

    def _objective(self) -> Objective:
        freedom = self.degrees_of_freedom
        if freedom is None:
            freedom = max(self.n_components - 1, 1)
        check_number("degrees_of_freedom", freedom, 1e-3)
        return Objective(losses.STUDENT, shape=freedom, size=2.0, ridge=0.1, tolerance=1e-3)
