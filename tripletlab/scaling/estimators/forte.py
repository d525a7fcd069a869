"""Fast ordinal triplet embedding (Jain, Jamieson and Nowak, 2016)."""

from dataclasses import dataclass

import numpy as np

from tripletlab.errors import InputError
from tripletlab.scaling.estimators.base import LossEstimator
from tripletlab.scaling.kernels import losses, single
from tripletlab.scaling.kernels.objective import Fits, Objective
from tripletlab.scaling.responses import Responses


@dataclass(eq=False, repr=False, kw_only=True)
class FORTE(LossEstimator):
    """Minimises a logistic loss over Gram matrices by projected gradient descent.

    Each step is projected back to a matrix of rank ``n_components``. ``ridge`` penalises the
    matrix's nuclear norm.
    """

    n_init: int = 1

    def _objective(self) -> Objective:
        if self.metric != "euclidean" or self._wants_torch(large=False):
            raise InputError(
                "FORTE fits a Gram matrix on the CPU, so it takes no other metric, backend or "
                "device. STE has the same loss and takes them all."
            )
        return Objective(losses.LOGISTIC, size=1.0, ridge=0.05, tolerance=1e-3)

    def _minimise(
        self,
        responses: Responses,
        objective: Objective,
        weights: np.ndarray,
        rng: np.random.Generator,
        init: np.ndarray | None,
    ) -> Fits:
        problem = (responses, self.n_components, objective, weights, rng, init)
        starts = self.n_init if init is None else 1
        fits = (single.minimise_projected(*problem) for _ in range(starts))
        return min(fits, key=lambda fit: fit.stress[0])
