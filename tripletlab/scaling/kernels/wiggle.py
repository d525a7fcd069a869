"""The log densities of the wiggle model, for a whole scale and for one stimulus of it."""

import math
from typing import NamedTuple

import numpy as np

from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.kernels.lanes import WIDTH, add, every, load, rows, rows_for, total

_TINY = np.float32(1e-14)  # stimuli in one place must not divide by zero


class WiggleModel(NamedTuple):
    """Distances are kept in the upper half of a square table, sixteen columns at a time."""

    centre: np.ndarray
    """(n, d)"""
    widths: np.ndarray
    comparisons: np.ndarray
    """(m, 2): the places of the near and the far pair in the table."""

    @classmethod
    def of(cls, centre: np.ndarray, widths: np.ndarray, pairs: np.ndarray) -> "WiggleModel":
        """For (m, 2, 2) near and far ``pairs``, each with its lower stimulus first."""
        places = pairs[..., 0] * rows_for(len(centre)) * WIDTH + pairs[..., 1]
        return cls(np.ascontiguousarray(centre), widths, np.ascontiguousarray(places, np.uint32))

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


class OneStimulusModel(NamedTuple):
    """One stimulus moves in a box, by ``reach * tanh(position)``, while all others stay fixed."""

    partners: np.ndarray
    """(m, 2, d): for the near and the far pair, where its other stimulus lies from the centre."""
    fixed: np.ndarray
    """(m, 2): the squared length of a pair that does not move, and -1 for one that does."""
    reach: float
    cityblock: bool

    @part
    def log_density(self, position: np.ndarray, gradient: np.ndarray) -> float:
        partners, fixed, reach, cityblock = self
        d, density = len(position), 0.0
        here, pull, squares = np.empty(d, np.float32), np.zeros(d, np.float32), np.empty(2)
        for k in range(d):
            here[k] = reach * math.tanh(position[k])
        for c in range(len(fixed)):
            for side in range(2):
                summed = _TINY
                for k in range(d if fixed[c, side] < 0 else 0):
                    gap = here[k] - partners[c, side, k]
                    summed += abs(gap) if cityblock else gap * gap
                square = summed * summed if cityblock else summed
                squares[side] = square if fixed[c, side] < 0 else fixed[c, side] + _TINY
            both = squares[0] + squares[1]
            density += math.log(squares[1] / both)
            for side in range(2):
                slope = 2 * (side / squares[1] - 1 / both)
                force = np.float32(slope * math.sqrt(squares[side]) if cityblock else slope)
                for k in range(d if fixed[c, side] < 0 else 0):
                    gap = here[k] - partners[c, side, k]
                    pull[k] += (force if gap > 0 else -force) if cityblock else force * gap
        for k in range(d):
            share = math.tanh(position[k])
            density += math.log(1 - share**2 + 1e-300)
            gradient[k] = pull[k] * reach * (1 - share**2) - 2 * share
        return density
