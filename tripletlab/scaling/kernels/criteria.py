"""The probability of a graded answer: that a noisy sum of felt distances lies between criteria."""

import numpy as np

from tripletlab.scaling.kernels.choice import normal, remember
from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.kernels.lanes import Lanes, add, every, exp, load, log, store, where

Array = np.ndarray
_OPEN_END = 1e3


@part
def place_criteria(nuisance: Array, ramps: Array, typical: Lanes, felt: Array, first: int) -> None:
    """Write the criteria, open ends included, to the rows of ``felt`` from ``first`` on.

    They count in typical distances, which keeps them independent of the noise.
    """
    count = ramps.shape[1]
    store(felt, first, -_OPEN_END)
    store(felt, first + count + 1, _OPEN_END)
    for k in range(count):
        store(felt, first + 1 + k, typical * load(nuisance, 0))
    for s in range(len(ramps)):
        step = typical * exp(load(nuisance, 1 + s))
        for k in range(count):
            add(felt, first + 1 + k, step * ramps[s, k])


@part
def pull_criteria(
    nuisance: Array, ramps: Array, typical: Lanes, felt: Array, first: int, slopes: Array, by: Array
) -> Lanes:
    """The way back from `place_criteria`. Returns the slope by the log of the typical distance."""
    count, by_size = ramps.shape[1], every(0)
    for s in range(len(ramps)):
        step = typical * exp(load(nuisance, 1 + s))
        for k in range(count):
            add(by, 1 + s, load(slopes, first + 1 + k) * step * ramps[s, k])
    for row in range(first + 1, first + 1 + count):
        add(by, 0, typical * load(slopes, row))
        by_size += load(slopes, row) * load(felt, row)
    for row in range(first, first + count + 2):
        store(slopes, row, 0)
    return by_size


@part
def grade(
    felt: Array,
    index: Array,
    weights: Array,
    earlier: Array,
    contrast: Array,
    chance: float,
    lapse: Lanes,
    odds: Lanes,
    each: Array,
    slopes: Array,
) -> tuple[Lanes, Lanes]:
    """As `choice.choose`. The last two columns of ``index`` name the criteria around the answer."""
    count, variance = len(contrast), 0.0
    for o in range(count):
        variance += contrast[o] ** 2 / 2
    per_noise = every(1 / np.sqrt(variance))
    lapse_slope = odds_slope = every(0)
    for t in range(len(index)):
        value, weight = every(0), load(weights, t)
        for o in range(count):
            value += contrast[o] * load(felt, index[t, o])
        low, high = load(felt, index[t, count]) - value, load(felt, index[t, count + 1]) - value
        # The upper tail is mirrored to the lower, where single precision has digits to spare.
        side = where(low + high > 0, -per_noise, per_noise)
        to_low, low_hazard = normal(low * side)
        to_high, high_hazard = normal(high * side)
        attentive = abs(to_high - to_low)
        p, per_fresh, by_odds = remember(attentive + lapse * (chance - attentive), earlier, t, odds)
        store(each, t, log(p))
        odds_slope += weight * by_odds
        lapse_slope += weight * per_fresh * (chance - attentive)
        weight = weight * per_fresh * (1 - lapse) * per_noise
        by_low, by_high = -weight * to_low * low_hazard, weight * to_high * high_hazard
        add(slopes, index[t, count], by_low)
        add(slopes, index[t, count + 1], by_high)
        for o in range(count):
            add(slopes, index[t, o], -contrast[o] * (by_low + by_high))
    return lapse_slope, odds_slope
