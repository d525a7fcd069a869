"""The prior that an ordered (MLDS) design brings with it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tripletlab.scaling.priors.base import Prior


@dataclass(frozen=True, eq=False)
class Steps(Prior):
    """The steps from each stimulus to the next vary independently about a common size.

    Such a design measures the scale's overall rise less well than its bends. Were the stimuli taken
    to be independent, the prior would flatten that rise until the scale turned back.

    Parameters
    ----------
    order : numpy.ndarray
        The stimuli from first to last.
    """

    order: np.ndarray
    description = "the steps from stimulus to stimulus varied independently about a common size"

    def covariance(self, labels: tuple[str, ...], parameters: pd.DataFrame) -> np.ndarray:
        """That of a random walk with a drift."""
        places = self.order.argsort() + 1.0
        return np.minimum.outer(places, places) + np.outer(places, places)
