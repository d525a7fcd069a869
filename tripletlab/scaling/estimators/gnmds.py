"""Generalised non-metric multidimensional scaling (Agarwal et al., 2007)."""

from dataclasses import dataclass

from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class GNMDS(LossEstimator):
    """Minimises a hinge loss on squared distances, with a margin of one.

    ``ridge`` is the paper's penalty on the trace of the Gram matrix, which is fitted here as a
    product of coordinates.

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
    """

    def _objective(self) -> Objective:
        return Objective(losses.HINGE, size=1.0, ridge=0.05)
