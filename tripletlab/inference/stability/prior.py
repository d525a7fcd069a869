"""The prior on a scale in noise units: a Gaussian cloud of unknown size and elongation.

Answers say nothing about where a scale lies or how it is turned. A sampler would waste its steps
on those directions, so springs hold the scale's centre at zero and its rotation near a reference.
"""

import math
from typing import NamedTuple

import numpy as np

from tripletlab.inference.alignment import principal_axes, procrustes, standardize
from tripletlab.scaling.kernels.compiling import part

# The root mean square coordinate is 0.6 for a noisy online observer and 5 for a careful one.
_SMALLEST, _LARGEST = 0.2, 8.0  # its prior is nearly flat between these
_ROUNDNESS = 6.0


class ScalePrior(NamedTuple):
    reference: np.ndarray
    """(n, d), centred and on its principal axes."""
    stiffness: float
    """Of the springs."""
    roundness: float
    """How many stimuli's worth of evidence says that all dimensions are equally long."""


def prior_and_starts(scales: np.ndarray, precision: float) -> tuple[ScalePrior, np.ndarray]:
    """A prior that holds scales like the first of a stack, and the stack turned to suit it.

    ``precision`` is about how much the trials tell of one coordinate.
    """
    reference = np.ascontiguousarray(principal_axes(scales[0]))
    starts = standardize(procrustes(scales, reference)) * max(reference.std(), _SMALLEST)
    prior = ScalePrior(reference, max(precision, 2.0), _ROUNDNESS + reference.shape[1])
    return prior, starts.reshape(len(scales), -1)


@part
def _invert(matrix: np.ndarray) -> float:
    """Invert a positive definite matrix in place, and return its log determinant."""
    log_determinant = 0.0
    for k in range(len(matrix)):
        pivot, matrix[k, k] = matrix[k, k], 1.0
        log_determinant += math.log(pivot)
        for j in range(len(matrix)):
            matrix[k, j] /= pivot
        for i in range(len(matrix)):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(len(matrix)):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant


@part
def add_scale_prior(prior: ScalePrior, position: np.ndarray, gradient: np.ndarray) -> float:
    """The log prior of the scale at the start of ``position``. Adds to ``gradient``."""
    reference, (n, d) = prior.reference, prior.reference.shape
    work = np.zeros((2 * d + 2, d))
    scatter, overlap, centre, lengths = work[:d], work[d : 2 * d], work[-2], work[-1]
    for i in range(n):
        for a in range(d):
            centre[a] += position[i * d + a] / n
            lengths[a] += reference[i, a] ** 2
    for i in range(n):
        for a in range(d):
            for b in range(d):
                here = position[i * d + b] - centre[b]
                scatter[a, b] += (position[i * d + a] - centre[a]) * here
                overlap[a, b] += reference[i, a] * here
    squares = 0.0
    for a in range(d):
        squares += scatter[a, a]

    # Size. `by_squares` gathers the derivative with respect to the sum of squares.
    free, floor = (n - 1) * d - 1, _SMALLEST**2
    total = -free / 2 * math.log(squares + floor) - squares / (2 * n * d * _LARGEST**2)
    by_squares = -free / 2 / (squares + floor) - 1 / (2 * n * d * _LARGEST**2)

    # Elongation: the covariance of the cloud, integrated over an inverse Wishart distribution.
    power, padding = (n + prior.roundness) / 2, prior.roundness / (n * d)
    for a in range(d):
        scatter[a, a] += padding * squares
    total -= power * (_invert(scatter) - d * math.log(squares))
    by_squares += power * d / squares
    for a in range(d):
        by_squares -= power * padding * scatter[a, a]

    for a in range(d):
        total -= prior.stiffness * n * centre[a] ** 2 / 2
        overlap[a, a] = 0.0
        for b in range(a):
            twist, spring = overlap[a, b] - overlap[b, a], prior.stiffness
            spring /= lengths[a] + lengths[b] + 1e-9
            total -= spring * twist**2 / 2
            overlap[a, b], overlap[b, a] = -spring * twist, spring * twist

    for i in range(n):
        for b in range(d):
            pull = 2 * by_squares * (position[i * d + b] - centre[b]) - prior.stiffness * centre[b]
            for a in range(d):
                pull -= 2 * power * (position[i * d + a] - centre[a]) * scatter[a, b]
                pull += reference[i, a] * overlap[a, b]
            gradient[i * d + b] += pull
    return total
