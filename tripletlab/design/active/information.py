"""Kernels for what a trial says about the coordinates, near the posterior mean.

A trial measures the difference between each two of its felt distances, and measures it the better
the more both options contend for a pick. The options' chances are taken from Luce's choice rule,
which follows the Gaussian observer closely enough to rank trials.
"""

from typing import NamedTuple

import numpy as np

from tripletlab.scaling.kernels.compiling import kernel, part

Array = np.ndarray
_SLOPE = 1.6  # of the logistic function that matches the normal distribution at its centre


class Model(NamedTuple):
    """The observer as believed now, and the question."""

    scale: Array
    blur: Array
    """For each stimulus, what its uncertain place adds to a squared distance."""
    exponent: float
    typical: float
    """The root mean square distance."""
    pairs: Array
    sign: float
    """1 if the nearest option is picked, -1 if the farthest."""
    first_pick: int
    """The first pick that the answer reveals: with unordered picks, only the last one counts."""
    picks: int
    slots: Array
    """For each stimulus, its first row in the covariance matrix, or -1."""


@part
def _feel(model: Model, row: Array, felt: Array, slopes: Array) -> None:
    """Each option's felt distance, and its slope by the first stimulus of its pair."""
    scale, blur, pairs = model.scale, model.blur, model.pairs
    for a in range(len(pairs)):
        i, j = row[pairs[a, 0]], row[pairs[a, 1]]
        square = blur[i] + blur[j]
        for k in range(scale.shape[1]):
            slopes[a, k] = scale[i, k] - scale[j, k]
            square += slopes[a, k] ** 2
        power = model.typical * np.exp(0.5 * model.exponent * np.log(square / model.typical**2))
        felt[a] = model.sign * power / model.exponent
        for k in range(scale.shape[1]):
            slopes[a, k] *= power / square


@part
def _contend(model: Model, felt: Array, slope: float, odds: Array, weights: Array) -> float:
    """Fill ``weights[a, b]``, b < a, with the information about that difference.

    Returns the chance that the favourite option is picked first.
    """
    lowest, summed = felt[0], 0.0
    for a in range(len(felt)):
        lowest = min(lowest, felt[a])
    for a in range(len(felt)):
        odds[a] = np.exp(-slope * (felt[a] - lowest)) + 1e-30
        summed += odds[a]
        for b in range(a):
            weights[a, b] = 0
    for pick in range(model.picks):
        left, favourite = 0.0, 0
        for a in range(len(felt)):
            left += odds[a]
            favourite = a if odds[a] > odds[favourite] else favourite
        if pick >= model.first_pick:
            for a in range(len(felt)):
                for b in range(a):
                    weights[a, b] += odds[a] * odds[b] * (_SLOPE / left) ** 2
        odds[favourite] = 0
    return 1 / summed


@kernel
def add_information(model: Model, rows: Array, information: Array) -> None:
    """Add the Fisher information of these trials about the stimuli that have a slot."""
    pairs, slots, count, axes = model.pairs, model.slots, len(model.pairs), model.scale.shape[1]
    felt, odds, slopes = np.empty(count), np.empty(count), np.empty((count, axes))
    weights = np.empty((count, count))
    for t in range(len(rows)):
        row = rows[t]
        _feel(model, row, felt, slopes)
        _contend(model, felt, _SLOPE, odds, weights)
        for a in range(count):
            weights[a, a] = 0
            for b in range(a):
                weights[a, a] += weights[a, b]
                weights[b, b] += weights[a, b]
                weights[a, b] = weights[b, a] = -weights[a, b]
        for a in range(2 * count):  # both ends of each pair
            i = slots[row[pairs[a // 2, a % 2]]]
            for b in range(2 * count if i >= 0 else 0):
                j = slots[row[pairs[b // 2, b % 2]]]
                weight = weights[a // 2, b // 2] * (1 if a % 2 == b % 2 else -1)
                for k in range(axes if j >= 0 else 0):
                    for m in range(axes):
                        information[i + k, j + m] += weight * slopes[a // 2, k] * slopes[b // 2, m]


@kernel
def rate(
    model: Model, covariance: Array, leverage: Array, rows: Array, gains: Array, ease: Array
) -> None:
    """For each trial, the squared error it should remove and the chance of its likeliest pick.

    Measuring the combination g of coordinates removes ``g @ leverage @ g`` per unit of information.
    """
    pairs, slots, count, axes = model.pairs, model.slots, len(model.pairs), model.scale.shape[1]
    felt, odds, slopes = np.empty(count), np.empty(count), np.empty((count, axes))
    weights, doubt = np.empty((count, count)), np.empty((count, count))
    reach = np.empty((count, count))
    for t in range(len(rows)):
        row = rows[t]
        _feel(model, row, felt, slopes)
        for a in range(count):
            i, j = np.uint64(slots[row[pairs[a, 0]]]), np.uint64(slots[row[pairs[a, 1]]])
            for b in range(a + 1):
                p, q = np.uint64(slots[row[pairs[b, 0]]]), np.uint64(slots[row[pairs[b, 1]]])
                v = w = 0.0
                for k in range(np.uint64(axes)):  # unsigned indices need no check for wrapping
                    for m in range(np.uint64(axes)):
                        both = slopes[a, k] * slopes[b, m]
                        v += both * (covariance[i + k, p + m] - covariance[i + k, q + m])
                        v += both * (covariance[j + k, q + m] - covariance[j + k, p + m])
                        w += both * (leverage[i + k, p + m] - leverage[i + k, q + m])
                        w += both * (leverage[j + k, q + m] - leverage[j + k, p + m])
                doubt[a, b], reach[a, b] = v, w
        usual = 0.0
        for a in range(count):
            for b in range(a):
                doubt[a, b] = max(0.0, doubt[a, a] + doubt[b, b] - 2 * doubt[a, b])
                usual += doubt[a, b] * 2 / (count * (count - 1))
        # Doubt about the scale acts on the prediction like more noise in the observer.
        ease[t] = _contend(model, felt, _SLOPE / np.sqrt(1 + 0.4 * usual), odds, weights)
        gains[t] = 0
        for a in range(count):
            for b in range(a):
                removed = reach[a, a] + reach[b, b] - 2 * reach[a, b]
                gains[t] += weights[a, b] * removed / np.sqrt(1 + doubt[a, b])
