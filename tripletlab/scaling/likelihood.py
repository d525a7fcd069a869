"""The observer model: the probability of each whole answer, for any question.

A distance ``d`` is felt as ``r * ((d / r) ** exponent - 1) / exponent``, where ``r`` is the root
mean square distance between the stimuli. An exponent of 1 is additive noise and 0 is Weber's law.
Each felt distance gets Gaussian noise, and the observer answers by their order, except on a share
``lapse`` of the trials, which are guesses. The difference of two felt distances has unit noise, so
the scale is in units of noise and its size is the observer's sensitivity.

A parameter vector ``theta`` is the flattened scale, the exponent and the logit of the lapse rate.
`log_likelihood` and `log_prior` can be called from other kernels.
"""

import numpy as np

from tripletlab.scaling import layout
from tripletlab.scaling.kernels.choice import recipe_for
from tripletlab.scaling.kernels.posterior import Trials, log_likelihood, log_prior
from tripletlab.scaling.responses import Responses

__all__ = ["Trials", "log_likelihood", "log_prior", "prepare"]


def prepare(responses: Responses, weights: np.ndarray | None = None) -> Trials:
    """The trials as `log_likelihood` takes them. Threads can share the result."""
    (weights,) = layout.check_weights(weights, len(responses))
    pairs, index = layout.distinct_pairs(responses)
    lanes, recipe = layout.padded(weights, np.float32), recipe_for(responses.question)
    return Trials(responses.n_stimuli, pairs, *layout.across(index), lanes, recipe)
