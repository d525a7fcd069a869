"""The observer model's parameters: their places in one vector, their names and their priors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

N_NOISE = 3
EXPONENT, LAPSE, REPEAT = range(-N_NOISE, 0)
EXPONENT_MEAN, EXPONENT_SD = 0.7, 0.5
LAPSE_ALPHA, LAPSE_BETA = 1.0, 24.0
REPEAT_ALPHA, REPEAT_BETA = 1.0, 3.0
MIDDLE_CRITERION_SD = 2.0
FLOOR = 0.01
"""No distance is felt as less than this share of the typical one, so that its log is finite."""


@dataclass(frozen=True, eq=False)
class Parameters:
    """Names the parts of a parameter vector, or of each in a stack.

    Parameters
    ----------
    theta : numpy.ndarray
        The flattened scale, any criteria, the exponent, and the logits of the two rates.
    shape : tuple of int
        The scale's stimuli and dimensions.
    """

    theta: np.ndarray
    shape: tuple[int, int]

    @property
    def scales(self) -> np.ndarray:
        """(..., stimuli, dimensions), in units of noise."""
        coordinates = self.theta[..., : self.shape[0] * self.shape[1]]
        return coordinates.reshape(*self.theta.shape[:-1], *self.shape)

    @property
    def nuisance(self) -> np.ndarray:
        """All that is not the scale."""
        return self.theta[..., self.shape[0] * self.shape[1] :]

    @property
    def criteria(self) -> np.ndarray:
        """For graded answers, the middle criterion and the log of each step between knots."""
        return self.nuisance[..., :-N_NOISE]

    @property
    def exponent(self) -> np.ndarray:
        """Of felt distance: 1 is additive noise, and 0 is Weber's law."""
        return self.theta[..., EXPONENT]

    @property
    def lapse(self) -> np.ndarray:
        """The share of trials that are guesses."""
        return expit(self.theta[..., LAPSE])

    @property
    def repeat(self) -> np.ndarray:
        """The chance that a trial's second showing gets the first answer from memory."""
        return expit(self.theta[..., REPEAT])
