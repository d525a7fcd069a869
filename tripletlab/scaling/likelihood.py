"""The likelihood and prior of `scaling.model` with their gradients, for your own numba kernels."""

import numpy as np

from tripletlab.scaling.checks import check_weights
from tripletlab.scaling.kernels.likelihood import Trials, lay_out, log_likelihood
from tripletlab.scaling.kernels.prior import ScalePrior, log_prior
from tripletlab.scaling.responses import Responses

__all__ = ["ScalePrior", "Trials", "log_likelihood", "log_prior", "prepare"]


def prepare(responses: Responses, weights: np.ndarray | None = None) -> Trials:
    """The trials as `log_likelihood` takes them. Threads can share the result.

    Parameters
    ----------
    responses : Responses
        Of any task. A rating of a stimulus against itself gets no weight.
    weights : numpy.ndarray, optional
        One for each trial.
    """
    return lay_out(responses, check_weights(weights, len(responses))[0] * responses.informative)
