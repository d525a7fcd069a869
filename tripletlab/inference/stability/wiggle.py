"""The wiggle model (Künstle's dissertation, 4.3.2): how far can a given scale move and still fit?

The likelihood is that of CKL (Tamuz et al., 2011). The prior of each coordinate is a Student t
distribution with d degrees of freedom, centred on the given scale.
"""

import math
from typing import NamedTuple

import numpy as np

from tripletlab.inference.stability.chains import CHAINS, Chains
from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.kernels.lanes import WIDTH, add, every, load, rows, rows_for, total
from tripletlab.scaling.responses import Responses

MAX_STIMULI = 3000
_TINY = np.float32(1e-14)  # stimuli in one place must not divide by zero
_NARROWEST = 0.01  # of the scale's size: estimators put some stimuli in exactly the same place


class WiggleModel(NamedTuple):
    """Distances are kept in the upper half of a square table, sixteen columns at a time."""

    centre: np.ndarray
    """(n, d)"""
    widths: np.ndarray
    comparisons: np.ndarray
    """(m, 2): the places of the near and the far pair in the table."""

    @part
    def log_density(self, position: np.ndarray, gradient: np.ndarray) -> float:
        centre, widths, comparisons = self
        n, d = centre.shape
        blocks = rows_for(n)
        x, pulls = rows(d * blocks), rows(d * blocks)
        squares, slopes = rows(n * blocks), rows(n * blocks)
        for k in range(d):
            for i in range(n):
                x[k * blocks * WIDTH + i] = position[i * d + k]
            for i in range(n):
                here = every(position[i * d + k])
                for block in range(i // WIDTH, blocks):
                    offset = here - load(x, k * blocks + block)
                    add(squares, i * blocks + block, offset * offset)

        density, product = 0.0, 1.0  # one logarithm serves hundreds of factors
        for c in range(len(comparisons)):
            near_place, far_place = comparisons[c, 0], comparisons[c, 1]
            near, far = squares[near_place], squares[far_place] + _TINY
            inverse = np.float32(1) / (far * (near + far))
            slopes[near_place] -= far * inverse
            slopes[far_place] += near * inverse
            product *= far * far * inverse
            if product < 1e-200:
                density, product = density + math.log(product), 1.0
        density, product = density + math.log(product), 1.0

        for k in range(d):
            for i in range(n):
                here, pull = every(position[i * d + k]), every(0)
                for block in range(i // WIDTH, blocks):
                    force = load(slopes, i * blocks + block) * (here - load(x, k * blocks + block))
                    pull += force
                    add(pulls, k * blocks + block, force)
                gradient[i * d + k] = 2 * total(pull)
            for i in range(n):
                away, room = position[i * d + k] - centre[i, k], d * widths[i] ** 2
                gradient[i * d + k] -= 2 * pulls[k * blocks * WIDTH + i]
                gradient[i * d + k] -= (d + 1) * away / (room + away**2)
                product *= 1 + away**2 / room
                if product > 1e200:
                    density, product = density - (d + 1) / 2 * math.log(product), 1.0
        return density - (d + 1) / 2 * math.log(product)


def neighbour_widths(scale: np.ndarray, neighbours: int) -> np.ndarray:
    """Half the distance from each stimulus to its ``neighbours``-th nearest."""
    distances = (np.linalg.norm(scale - point, axis=1) for point in scale)
    widths = np.array([np.partition(row, neighbours)[neighbours] for row in distances]) / 2
    return np.maximum(widths, _NARROWEST * np.sqrt(scale.var(axis=0).mean()))


def wiggle_chains(
    responses: Responses, scale: np.ndarray, widths: np.ndarray, rng: np.random.Generator
) -> Chains:
    """Chains that start near a standardized scale. ``widths`` is the prior's, by stimulus."""
    pairs = np.sort(responses.quadruplets().reshape(-1, 2, 2))
    places = pairs[..., 0] * rows_for(len(scale)) * WIDTH + pairs[..., 1]
    places = places[pairs[:, 1, 0] != pairs[:, 1, 1]]  # under CKL, no far pair is one stimulus
    model = WiggleModel(
        np.ascontiguousarray(scale), widths, np.ascontiguousarray(places, np.uint32)
    )
    guesses = np.repeat(np.minimum(widths, 0.2), scale.shape[1])
    starts = scale.ravel() + 0.5 * guesses * rng.normal(size=(CHAINS, scale.size))
    return Chains(model, starts, guesses, scale.shape, rng, floats=False)
