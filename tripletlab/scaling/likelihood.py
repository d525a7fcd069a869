"""The observer model: the probability of each whole answer, for any question.

A distance ``d`` is felt as ``r * ((d / r) ** exponent - 1) / exponent``, where ``r`` is the root
mean square distance between the stimuli. An exponent of 1 is additive noise and 0 is Weber's law.
Each felt distance gets Gaussian noise, and the observer answers by their order, except on a share
``lapse`` of the trials, which are guesses. The difference of two felt distances has unit noise, so
the scale is in units of noise and its size is the observer's sensitivity.

An observer may remember a trial. A second showing gets the first answer again at the ``repeat``
rate, and a fresh one otherwise. Further showings draw on all earlier answers alike (a Pólya urn),
so the order of the trials does not matter.

In an ordered design, ``d`` is the later stimulus's value less the earlier one's, as in MLDS. A
negative ``d`` is felt as far below no distance as its opposite is above.

A parameter vector ``theta`` is the flattened scale, the exponent, and the logits of the two rates.
`log_likelihood` and `log_prior` can be called from other kernels.
"""

import numpy as np

from tripletlab.scaling import layout
from tripletlab.scaling.kernels.choice import recipe_for
from tripletlab.scaling.kernels.geometry import EUCLIDEAN, SIGNED
from tripletlab.scaling.kernels.lanes import WIDTH
from tripletlab.scaling.kernels.posterior import Trials, log_likelihood, log_prior
from tripletlab.scaling.responses import Responses

__all__ = ["Trials", "log_likelihood", "log_prior", "prepare"]


def prepare(responses: Responses, weights: np.ndarray | None = None) -> Trials:
    """The trials as `log_likelihood` takes them. Threads can share the result."""
    (weights,) = layout.check_weights(weights, len(responses))
    pairs, index = layout.distinct_pairs(responses)
    lanes, recipe = layout.padded(weights, np.float32), recipe_for(responses.question)
    earlier = layout.padded(earlier_showings(responses), np.float32)
    earlier = earlier.reshape(-1, WIDTH, 2).transpose(0, 2, 1).ravel()
    places = layout.across(index)
    return Trials(responses.n_stimuli, pairs, *places, lanes, earlier, recipe, metric_of(responses))


def earlier_showings(responses: Responses) -> np.ndarray:
    """Those of ``responses``, or no rows if no trial is repeated, which spares the kernels work."""
    return responses.earlier_showings[: len(responses) * (responses.n_distinct < len(responses))]


def metric_of(responses: Responses) -> int:
    """How the kernels measure the distances of these trials."""
    return EUCLIDEAN if responses.order is None else SIGNED
