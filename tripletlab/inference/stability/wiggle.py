"""The wiggle model (Künstle's dissertation, 4.3.2): how far can a given scale move and still fit?

The likelihood is that of CKL (Tamuz et al., 2011). The prior of each coordinate is a Student t
distribution with d degrees of freedom, centred on the given scale.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tripletlab.errors import InputError
from tripletlab.inference.stability.chains import CHAINS, Chains
from tripletlab.scaling.fitting import comparisons
from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.responses import Responses

NEAR_ZERO = 1e-30
"""Added to squared distances, so that stimuli in one place do not divide by zero."""
_NARROWEST = 0.01  # of the scale's size: estimators put some stimuli in exactly the same place


class WiggleModel(NamedTuple):
    """Positions hold the scale dimension by dimension, (d, n), which the loops read fastest."""

    centre: np.ndarray
    widths: np.ndarray
    pairs: np.ndarray
    """(2, pairs): the stimuli of each distinct pair."""
    comparisons: np.ndarray
    """(2, m): the near and the far pair."""

    @part
    def log_density(self, position: np.ndarray, gradient: np.ndarray) -> float:
        n = len(self.widths)
        d = len(position) // n
        first, second = self.pairs[0], self.pairs[1]
        squares, slopes = np.full(len(first), NEAR_ZERO), np.zeros(len(first))
        offsets = np.empty((d, len(first)))
        for k in range(d):
            values = position[k * n : (k + 1) * n]
            for p in range(len(first)):
                offsets[k, p] = values[first[p]] - values[second[p]]
                squares[p] += offsets[k, p] ** 2

        total, product = 0.0, 1.0  # one logarithm serves hundreds of factors
        for c in range(self.comparisons.shape[1]):
            near, far = self.comparisons[0, c], self.comparisons[1, c]
            inverse = 1 / (squares[far] * (squares[near] + squares[far]))
            slopes[near] -= squares[far] * inverse
            slopes[far] += squares[near] * inverse
            product *= squares[far] ** 2 * inverse
            if product < 1e-200:
                total, product = total + math.log(product), 1.0
        total += math.log(product)

        for k in range(d):
            pulls = gradient[k * n : (k + 1) * n]
            for i in range(n):
                away, room = position[k * n + i] - self.centre[k * n + i], d * self.widths[i] ** 2
                total -= (d + 1) / 2 * math.log(room + away**2)
                pulls[i] = -(d + 1) * away / (room + away**2)
            for p in range(len(first)):
                pull = 2 * slopes[p] * offsets[k, p]
                pulls[first[p]] += pull
                pulls[second[p]] -= pull
        return total


def given_scale(scale: Any, responses: Responses) -> np.ndarray:
    """A user's scale, or a fitted estimator's, as a checked (n, d) array."""
    try:
        values = np.array(getattr(scale, "embedding_", scale), float)
    except (TypeError, ValueError):
        raise InputError(
            f"scale must be an array of numbers or a fitted estimator, but got {scale!r}."
        ) from None
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or len(values) != responses.n_stimuli:
        raise InputError(
            f"scale needs a row for each of the {responses.n_stimuli} stimuli, but its shape is "
            f"{values.shape}."
        )
    if not np.isfinite(values).all() or not np.ptp(values, axis=0).any():
        raise InputError("scale must hold finite numbers that differ between stimuli.")
    return values


def neighbour_widths(scale: np.ndarray, neighbours: int) -> np.ndarray:
    """Half the distance from each stimulus to its ``neighbours``-th nearest."""
    distances = (np.linalg.norm(scale - point, axis=1) for point in scale)
    widths = np.array([np.partition(row, neighbours)[neighbours] for row in distances]) / 2
    return np.maximum(widths, _NARROWEST * np.sqrt(scale.var(axis=0).mean()))


def wiggle_chains(
    responses: Responses, scale: np.ndarray, widths: np.ndarray, rng: np.random.Generator
) -> Chains:
    """Chains that start near the scale. ``widths`` holds the prior's width for each stimulus."""
    pairs, compared = comparisons(responses)
    model = WiggleModel(scale.T.flatten(), widths, pairs.T.copy(), compared[:, :2].T.copy())
    guesses = np.tile(np.minimum(widths, 0.2 * scale.std(axis=0).max()), scale.shape[1])
    starts = model.centre + 0.5 * guesses * rng.normal(size=(CHAINS, scale.size))
    return Chains(model, starts, guesses, scale.shape, rng)
