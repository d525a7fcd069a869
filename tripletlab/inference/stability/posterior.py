"""The posterior of a scale under the task's own likelihood, with the observer's noise unknown.

A position is a parameter vector of `tripletlab.scaling.likelihood`: the scale in units of noise,
the exponent of felt distance and the logits of the lapse and repeat rates.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from tripletlab.inference.folds import random_weights
from tripletlab.inference.stability.chains import CHAINS, Chains
from tripletlab.inference.stability.prior import ScalePrior, add_scale_prior, prior_and_starts
from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.kernels.posterior import N_NOISE
from tripletlab.scaling.likelihood import Trials, log_likelihood, log_prior, prepare
from tripletlab.scaling.observer import fit_observer
from tripletlab.scaling.responses import Responses

_SEARCHES = 16
_fit = partial(fit_observer, tolerance=1e-4, max_iter=100)


class ChoiceModel(NamedTuple):
    trials: Trials
    prior: ScalePrior

    @part
    def log_density(self, position: np.ndarray, gradient: np.ndarray) -> float:
        total = log_likelihood(position, self.trials, gradient)
        total += log_prior(position, np.inf, gradient)
        return total + add_scale_prior(self.prior, position, gradient)


def choice_chains(responses: Responses, n_components: int, rng: np.random.Generator) -> Chains:
    """Chains that start far apart, so that R-hat can tell if they fail to meet.

    One starts at the best mode found and the others at fits to resampled trials.
    """
    weights = random_weights(responses, _SEARCHES, rng)
    weights[0] = 1
    apart = _fit(responses, n_components, weights, spread=2.0, seed=rng, starts=1)
    modes = _fit(responses, n_components, np.ones_like(weights), spread=2.0, init=apart.theta)
    order = np.argsort(-modes.log_posterior)
    thetas = np.vstack([modes.theta[order[0]], apart.theta[order[1:CHAINS]]])
    scales = thetas[:, :-N_NOISE].reshape(CHAINS, responses.n_stimuli, n_components)

    precision = 0.4 * len(responses) * (len(responses.question.pairs) - 1) / scales[0].size
    prior, starts = prior_and_starts(scales, precision)
    widths = np.append(np.full(scales[0].size, prior.stiffness**-0.5), [0.1, 0.7, 0.7])
    starts = np.column_stack([starts, np.tile(thetas[0, -N_NOISE:], (CHAINS, 1))])
    return Chains(ChoiceModel(prepare(responses), prior), starts, widths, scales[0].shape, rng)


def reweighted_modes(
    responses: Responses, n_components: int, spread: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n, d): the weighted likelihood bootstrap (Newton and Raftery, 1994).

    Each fit gives every trial a random weight and starts afresh, so the fits spread over all the
    modes that the answers allow. ``spread`` is the prior standard deviation of a coordinate.
    """
    weights = random_weights(responses, count, rng)
    return _fit(responses, n_components, weights, spread=spread, seed=rng, starts=2).scales
