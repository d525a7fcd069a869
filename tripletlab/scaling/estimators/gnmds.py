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
    """

    def _objective(self) -> Objective:
        return Objective(losses.HINGE, size=1.0, ridge=0.05)
