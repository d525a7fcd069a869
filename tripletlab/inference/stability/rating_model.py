"""The posterior of a scale from pair ratings.

Distances are felt, and lapses happen, as in `tripletlab.scaling.likelihood`. The rating is the
interval between unknown thresholds in which the noisy felt distance falls. On a fine rating scale
the thresholds are linear between a few knots. A position is the scale, a middle threshold, the
logarithms of the steps from knot to knot, the exponent and the logits of the two rates.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tripletlab.inference.alignment import standardize
from tripletlab.inference.ratings import fit_ratings
from tripletlab.inference.stability.chains import CHAINS, Chains
from tripletlab.inference.stability.prior import ScalePrior, add_scale_prior, prior_and_starts
from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.kernels.posterior import EXPONENT, FLOOR, LAPSE, REPEAT
from tripletlab.scaling.likelihood import log_prior
from tripletlab.scaling.responses import Responses

_MAX_LEVELS = 50  # finer ratings are grouped into this many, equally often used
_MAX_KNOTS = 6
_OPEN_END = 1e3


@part
def _normal(z: float) -> tuple[float, float]:
    """The distribution and density of one distance's noise (after Page, 1977)."""
    if abs(z) > 4:
        return 1.0 if z > 0 else 0.0, 0.0
    p = 1 / (1 + math.exp(-z * (2.2593 + 0.19959 * z * z)))
    return p, p * (1 - p) * (2.2593 + 3 * 0.19959 * z * z)


class RatingModel(NamedTuple):
    cells: np.ndarray
    """Rows of (stimulus, stimulus, level, earlier ratings of the pair, those at this level)."""
    ramps: np.ndarray
    """(steps, thresholds): how much of each step leads from the middle to each threshold."""
    prior: ScalePrior

    @part
    def log_density(self, position: np.ndarray, gradient: np.ndarray) -> float:
        n, d = self.prior.reference.shape
        size, exponent = (
            n * d,
            math.copysign(max(abs(position[EXPONENT]), 1e-5), position[EXPONENT]),
        )
        levels, lapse = self.ramps.shape[1] + 1, 1 / (1 + math.exp(-position[LAPSE]))
        odds = math.exp(position[REPEAT])
        squares = total = by_typical = 0.0
        for i in range(len(position)):
            gradient[i] = 0.0
            squares += position[i] ** 2 if i < size else 0.0
        typical = math.sqrt(2 * squares / (n - 1))

        # Thresholds count in typical distances, which keeps them independent of the noise.
        cuts, by_cuts = np.zeros(levels + 1), np.zeros(levels + 1)
        cuts[0], cuts[levels] = -_OPEN_END, _OPEN_END
        for k in range(1, levels):
            cuts[k] = position[size]
        for s in range(len(self.ramps)):
            step = math.exp(position[size + 1 + s])
            for k in range(1, levels):
                cuts[k] += step * self.ramps[s, k - 1]

        for c in range(len(self.cells)):
            i, j, level = self.cells[c, 0] * d, self.cells[c, 1] * d, self.cells[c, 2]
            square = 0.0
            for k in range(d):
                square += ((position[i + k] - position[j + k]) / typical) ** 2
            logged = 0.5 * math.log(square + FLOOR**2)
            power = math.exp(exponent * logged)
            felt = (power - 1) / exponent
            low, high = typical * (cuts[level] - felt), typical * (cuts[level + 1] - felt)
            (under_low, at_low), (under_high, at_high) = _normal(low), _normal(high)
            attentive = under_high - under_low
            p = attentive + lapse * (1 / levels - attentive)
            showings, same = self.cells[c, 3], self.cells[c, 4]
            p += odds * same
            total += math.log(p / (1 + odds * showings))
            gradient[REPEAT] += odds * (same / p - showings / (1 + odds * showings))

            weight = (1 - lapse) / p
            by_low, by_high = -weight * at_low, weight * at_high
            by_cuts[level] += typical * by_low
            by_cuts[level + 1] += typical * by_high
            by_felt = -typical * (by_low + by_high)
            stretch = by_felt * power / (square + FLOOR**2)
            by_typical += by_low * low + by_high * high - stretch * square
            gradient[EXPONENT] += by_felt * (logged * power - felt) / exponent
            gradient[LAPSE] += weight * lapse * (1 / levels - attentive)
            for k in range(d):
                pull = stretch * (position[i + k] - position[j + k]) / typical**2
                gradient[i + k] += pull
                gradient[j + k] -= pull

        for i in range(size):
            gradient[i] += by_typical * position[i] / squares
        total -= position[size] ** 2 / 8
        gradient[size] = -position[size] / 4
        for k in range(1, levels):
            gradient[size] += by_cuts[k]
        for s in range(len(self.ramps)):  # each step has an exponential prior
            step, by_step = math.exp(position[size + 1 + s]), -1.0
            for k in range(1, levels):
                by_step += by_cuts[k] * self.ramps[s, k - 1]
            total += position[size + 1 + s] - step
            gradient[size + 1 + s] = 1 + by_step * step
        total += log_prior(position, np.inf, gradient)
        return total + add_scale_prior(self.prior, position, gradient)


def rating_chains(responses: Responses, n_components: int, rng: np.random.Generator) -> Chains:
    """Chains that start scattered around the least-squares fit."""
    fitted = standardize(fit_ratings(responses, n_components, random_state=rng).scale)
    rated = responses.take(responses.shown[:, 0] != responses.shown[:, 1])
    ratings = np.asarray(rated.ratings)
    used = np.unique(ratings)
    bounds = (used[:-1] + used[1:]) / 2
    if len(used) > _MAX_LEVELS:
        even = np.quantile(ratings, np.arange(1, _MAX_LEVELS) / _MAX_LEVELS)
        bounds = np.unique(bounds[np.searchsorted(bounds, even).clip(max=len(bounds) - 1)])
    knots = np.unique(np.quantile(bounds, np.linspace(0, 1, _MAX_KNOTS), method="nearest"))
    ramps = np.clip((bounds - knots[:-1, None]) / np.diff(knots)[:, None], 0, 1)
    middle = len(knots) // 2
    ramps[:middle] -= 1
    rows = np.column_stack([np.sort(rated.shown), np.searchsorted(bounds, ratings)])
    earlier = replace(rated, ratings=rows[:, 2]).earlier_showings

    scales = fitted + 0.1 * rng.normal(size=(CHAINS, *fitted.shape))
    prior, starts = prior_and_starts(2 * scales, len(rated) / fitted.size)
    distances = np.linalg.norm(fitted[rows[:, 0]] - fitted[rows[:, 1]], axis=1)
    below = (ratings <= knots[:, None]).mean(axis=1)
    cuts = np.quantile(distances, below) / np.sqrt(2 * n_components) - 1
    noise = [cuts[middle], *np.log(np.diff(cuts) + 0.01), 1.0, -4.0, -1.5]
    widths = [*[prior.stiffness**-0.5] * fitted.size, *[0.05] * (len(knots) + 1), 0.7, 0.7]
    model = RatingModel(np.column_stack([rows, earlier]).astype(np.intp), ramps, prior)
    starts = np.column_stack([starts, np.tile(noise, (CHAINS, 1))])
    return Chains(model, starts, np.array(widths), fitted.shape, rng)
