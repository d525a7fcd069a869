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
