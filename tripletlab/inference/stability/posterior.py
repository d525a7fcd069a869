"""The posterior of a scale under the task's own likelihood, with the observer's noise unknown.

A position of the chains is a parameter vector of `tripletlab.scaling.model`.
"""

import numpy as np

from tripletlab.inference.folds import random_weights
from tripletlab.inference.stability.chains import CHAINS, Chains
from tripletlab.scaling.alignment import principal_axes, procrustes, standardize
from tripletlab.scaling.kernels.parameters import LAPSE, REPEAT
from tripletlab.scaling.kernels.posterior import Posterior
from tripletlab.scaling.kernels.prior import SMALLEST, ScalePrior
from tripletlab.scaling.observer import ObserverModel

_SEARCHES = 16
_QUICKLY: dict = {"tolerance": 1e-4, "max_iter": 100}


def posterior_chains(model: ObserverModel, n_components: int, rng: np.random.Generator) -> Chains:
    """Chains that start far apart, so that R-hat can tell if they fail to meet.

    One starts at the best mode found and the others at fits to reweighted trials.
    """
    responses, weights = model.responses, random_weights(model.responses, _SEARCHES, rng)
    weights[0] = 1
    apart = model.fit(n_components, weights, spread=2.0, seed=rng, starts=1, **_QUICKLY)
    modes = model.fit(n_components, np.ones_like(weights), spread=2.0, init=apart.theta, **_QUICKLY)
    best, *others = np.argsort(-modes.log_posterior)[:CHAINS]
    reference = principal_axes(modes.scales[best])
    scales = standardize(procrustes(np.r_[[reference], apart.scales[others]], reference))
    scales *= max(reference.std(), SMALLEST)
    nuisance = modes.nuisance[best]
    starts = np.column_stack([scales.reshape(CHAINS, -1), np.tile(nuisance, (CHAINS, 1))])

    measurements = len(responses) * max(len(responses.question.pairs) - 1, 1)
    precision = max(0.4 * measurements / reference.size, 2.0)  # about that of one coordinate
    widths = np.r_[np.full(reference.size, precision**-0.5), np.full(len(nuisance), 0.1)]
    widths[[LAPSE, REPEAT]] = 0.7
    prior = ScalePrior.cloud(model.correlation, reference, precision)
    return Chains(Posterior(model.trials, prior), starts, widths, reference.shape, rng)


def reweighted_modes(
    model: ObserverModel, n_components: int, spread: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, n, d): the weighted likelihood bootstrap (Newton and Raftery, 1994).

    Each fit gives every trial a random weight and starts afresh, so the fits spread over all the
    modes that the answers allow. ``spread`` is the prior standard deviation of a coordinate.
    """
    weights = random_weights(model.responses, count, rng)
    return model.fit(n_components, weights, spread=spread, seed=rng, starts=2, **_QUICKLY).scales
