"""Stochastic triplet embedding (van der Maaten and Weinberger, 2012)."""

from dataclasses import dataclass

from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective


@dataclass(eq=False, repr=False, kw_only=True)
class STE(LossEstimator):
    """Maximises the likelihood of answers whose log odds are the difference of squared distances.

    Noise is taken to matter less between distant stimuli.
    """

    n_init: int = 1

    def _objective(self) -> Objective:
        return Objective(losses.LOGISTIC, size=1.0, ridge=0.05, tolerance=1e-3)
