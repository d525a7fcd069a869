"""What a fit to comparisons minimises, and what it reaches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tripletlab.errors import check_choice
from tripletlab.scaling.kernels import geometry, losses

METRICS = {
    "euclidean": geometry.EUCLIDEAN,
    "cityblock": geometry.CITYBLOCK,
    "signed": geometry.SIGNED,
}
Seed = int | np.random.Generator | np.random.SeedSequence | None


@dataclass(frozen=True)
class Objective:
    """What a fit minimises. The default is soft ordinal embedding."""

    loss: int = losses.SOFT_ORDINAL
    shape: float = 0.1
    """The loss's own setting."""
    size: float = 0.1
    """About how large coordinates come out, for the start."""
    ridge: float = 0.0
    """Times the sum of squared coordinates, added to the summed loss."""
    metric: str = "euclidean"
    tolerance: float = 1e-4
    max_iter: int = 1000

    def for_kernel(self) -> tuple[int, float, float, int]:
        check_choice("metric", self.metric, METRICS)
        return self.loss, float(self.shape), float(self.ridge), METRICS[self.metric]


class Fits(NamedTuple):
    scales: np.ndarray
    """(fits, stimuli, dimensions), centred."""
    stress: np.ndarray
    """(fits,) the objective divided by the weight of all comparisons."""
    n_iter: int
