"""Soft ordinal embedding (Terada and von Luxburg, 2014)."""

from dataclasses import dataclass

from tripletlab.errors import check_number
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class SOE(LossEstimator):
    """Penalises, by its square, the amount by which a far distance fails to exceed a near one.

    It assumes nothing about the observer's noise. The ``margin`` sets only the size of the scale.
    """

    margin: float = 0.1

    def _objective(self) -> Objective:
        check_number("margin", self.margin, 1e-3, 1e3)
        return Objective(losses.SOFT_ORDINAL, shape=self.margin, size=self.margin)
