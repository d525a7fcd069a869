"""The observer model's likelihood and prior. `scaling.likelihood` describes the model."""

from typing import NamedTuple

import numpy as np

from tripletlab.scaling.kernels import geometry
from tripletlab.scaling.kernels.choice import Recipe, answers
from tripletlab.scaling.kernels.compiling import formula, kernel, part
from tripletlab.scaling.kernels.lanes import (
    WIDTH,
    Lanes,
    add,
    at_least,
    at_most,
    every,
    exp,
    load,
    log,
    rows,
    rows_for,
    sqrt,
    store,
    total,
    where,
)
from tripletlab.scaling.kernels.optimiser import VALUE, advance, begin

Array = np.ndarray

N_NOISE = 3
EXPONENT, LAPSE, REPEAT = range(-N_NOISE, 0)
"""The last places of a parameter vector: the exponent, and the logits of the two rates."""
EXPONENT_MEAN, EXPONENT_SD = 0.7, 0.5
LAPSE_ALPHA, LAPSE_BETA = 1.0, 24.0
REPEAT_ALPHA, REPEAT_BETA = 1.0, 3.0
FLOOR = 0.01
"""No distance is felt as less than this share of the typical one, so that its log is finite."""
_BATCH = 128


class Trials(NamedTuple):
    """Trials laid out for one scale: each lane takes every sixteenth."""

    n_stimuli: int
    pairs: Array
    layout: Array
    options: Array
    weights: Array
    earlier: Array
    recipe: Recipe
    metric: int


@formula
def _power_law(ratio: Lanes, exponent: Lanes, per_exponent: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """How a share of the typical distance is felt, with the slopes by share and by exponent."""
    square = ratio * ratio + FLOOR * FLOOR
    logged = 0.5 * log(square)
    t = exponent * logged
    power = exp(t)
    # Near t = 0 the exact forms cancel, and their series take over.
    series = abs(t) < 0.1
    plain = (power - 1) * per_exponent
    value = where(series, logged * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24)))), plain)
    bend = logged * logged * (1 / 2 + t * (1 / 3 + t * (1 / 8 + t * (1 / 30))))
    bend = where(series, bend, (logged * power - plain) * per_exponent)
    return value, power * abs(ratio) / square, bend


@part
def _feel(distances: Array, typical: Lanes, exponent: Lanes, felt: Array, by: Array) -> None:
    """Felt distances. ``by`` gets two rows a pair: the slopes by distance and by exponent."""
    per_typical, per_exponent = 1 / typical, 1 / where(abs(exponent) > 1e-6, exponent, 1)
    nothing, _, bend_of_nothing = _power_law(every(0), exponent, per_exponent)
    for p in range(len(distances) // WIDTH):
        ratio = load(distances, p) * per_typical
        value, stretch, bend = _power_law(ratio, exponent, per_exponent)
        store(felt, p, typical * where(ratio < 0, 2 * nothing - value, value))
        store(by, 2 * p, stretch)
        store(by, 2 * p + 1, typical * where(ratio < 0, 2 * bend_of_nothing - bend, bend))


@part
def _unfeel(distances: Array, felt: Array, by: Array, slopes: Array) -> tuple[Lanes, Lanes]:
    """Turn slopes by felt distance into slopes by distance.

    Returns the slopes by the log of the typical distance and by the exponent.
    """
    by_size = by_exponent = every(0)
    for p in range(len(distances) // WIDTH):
        slope, stretch = load(slopes, p), load(by, 2 * p)
        by_size += slope * (load(felt, p) - stretch * load(distances, p))
        by_exponent += slope * load(by, 2 * p + 1)
        store(slopes, p, slope * stretch)
    return by_size, by_exponent


@formula
def _rate(logit: Lanes) -> Lanes:
    return 1 / (1 + exp(-at_most(at_least(logit, -25), 12)))


@part
def _beta_prior(logit: Lanes, alpha: float, beta: float) -> tuple[Lanes, Lanes]:
    """The log density of the logit of a rate, and its slope."""
    log_complement = -at_least(logit, 0) - log(1 + exp(-abs(logit)))
    return alpha * logit + (alpha + beta) * log_complement, alpha - (alpha + beta) * _rate(logit)


@part
def _noise_prior(exponent: Lanes, lapse: Lanes, repeat: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The log density of the exponent and the two logits, and its three slopes."""
    z = (exponent - EXPONENT_MEAN) * (1 / EXPONENT_SD)
    of_lapse, by_lapse = _beta_prior(lapse, LAPSE_ALPHA, LAPSE_BETA)
    of_repeat, by_repeat = _beta_prior(repeat, REPEAT_ALPHA, REPEAT_BETA)
    return of_lapse + of_repeat - 0.5 * z * z, z * (-1 / EXPONENT_SD), by_lapse, by_repeat


@kernel
def log_prior(theta: Array, spread: float, gradient: Array) -> float:
    """The log prior up to a constant. *Adds* its gradient to ``gradient``.

    Each coordinate is normal with the standard deviation ``spread``, which may be infinite.
    """
    prior, by_exponent, by_lapse, by_repeat = _noise_prior(
        every(theta[EXPONENT]), every(theta[LAPSE]), every(theta[REPEAT])
    )
    gradient[EXPONENT] += total(by_exponent) / WIDTH
    gradient[LAPSE] += total(by_lapse) / WIDTH
    gradient[REPEAT] += total(by_repeat) / WIDTH
    value, precision = total(prior) / WIDTH, 1 / (spread * spread)
    for i in range(len(theta) - N_NOISE):
        value -= 0.5 * precision * theta[i] * theta[i]
        gradient[i] -= precision * theta[i]
    return value


@kernel
def log_likelihood(theta: Array, trials: Trials, gradient: Array) -> float:
    """The weighted log-likelihood of one parameter vector. *Overwrites* ``gradient``."""
    n, pairs, layout, index, weights, earlier, recipe, metric = trials
    dims, size = (len(theta) - N_NOISE) // n, rows_for(len(pairs))
    x, by_x = np.empty((n, dims), np.float32), np.empty((n, dims), np.float32)
    squares = 1e-12
    for axis in range(dims):
        mean = 0.0
        for i in range(n):
            mean += theta[i * dims + axis] / n
        for i in range(n):
            centred = theta[i * dims + axis] - mean
            x[i, axis], by_x[i, axis] = centred, 0
            squares += centred * centred

    distances, felt, slopes, by = rows(size), rows(size), rows(size), rows(2 * size)
    laid_out, laid_out_slopes, each = rows(index.size), rows(index.size), rows(len(index))
    lapse, odds = _rate(every(theta[LAPSE])), exp(every(theta[REPEAT]))
    geometry.measure_alone(x, pairs, metric, distances)
    _feel(distances, every(np.sqrt(2 * squares / (n - 1))), every(theta[EXPONENT]), felt, by)
    geometry.gather(felt, layout, laid_out)
    by_lapse, by_odds = answers(
        laid_out, index, weights, earlier, recipe, lapse, odds, each, laid_out_slopes
    )
    geometry.scatter(laid_out_slopes, layout, slopes)
    by_size, by_exponent = _unfeel(distances, felt, by, slopes)
    geometry.pull_alone(x, pairs, metric, distances, slopes, by_x)

    outwards = total(by_size) / squares
    for i in range(n):
        for axis in range(dims):
            gradient[i * dims + axis] = by_x[i, axis] + outwards * x[i, axis]
    gradient[EXPONENT] = total(by_exponent)
    gradient[LAPSE] = total(by_lapse * lapse * (1 - lapse))
    gradient[REPEAT] = total(by_odds * odds)
    value = 0.0
    for t in range(len(each)):
        value += np.float64(weights[t]) * each[t]
    return value


@kernel
def fit_abreast(
    start: Array,
    dims: int,
    pairs: Array,
    index: Array,
    weights: Array,
    earlier: Array,
    recipe: Recipe,
    metric: int,
    settings: Array,
    tolerance: float,
    max_iter: int,
) -> tuple[Array, Array, Array]:
    """Climb to sixteen posterior modes.

    ``settings`` has seven rows: the coordinates' prior precision, then the start and the unit of
    each noise parameter. The last rows of ``start`` count in those units, so a unit of zero fixes
    its parameter. Returns the best points, minus their log posterior, and each trial's log
    probability at the point evaluated last.
    """
    size = len(start) // WIDTH - N_NOISE
    n, precision = size // dims, load(settings, 0)
    distances, felt, slopes = rows(len(pairs)), rows(len(pairs)), rows(len(pairs))
    by, each, centred = rows(2 * len(pairs)), rows(len(index)), rows(size)
    search = begin(start, tolerance, np.bool_(False))
    x, gradient = search.point, search.gradient
    for step in range(max_iter):
        exponent = load(settings, 1) + load(settings, 2) * load(x, size)
        logit = load(settings, 3) + load(settings, 4) * load(x, size + 1)
        repeat = load(settings, 5) + load(settings, 6) * load(x, size + 2)
        lapse, odds, squares = _rate(logit), exp(repeat), every(1e-12)
        for axis in range(dims):
            summed = every(0)
            for i in range(axis, size, dims):
                summed += load(x, i)
            for i in range(axis, size, dims):
                store(centred, i, load(x, i) - summed * (1 / n))
                squares += load(centred, i) * load(centred, i)

        geometry.measure(x, dims, pairs, metric, distances)
        _feel(distances, sqrt(squares * (2 / (n - 1))), exponent, felt, by)
        by_lapse, by_odds = answers(
            felt, index, weights, earlier, recipe, lapse, odds, each, slopes
        )
        by_size, by_exponent = _unfeel(distances, felt, by, slopes)
        geometry.pull(x, dims, pairs, metric, distances, slopes, gradient)

        value, prior_by_exponent, prior_by_logit, prior_by_repeat = _noise_prior(
            exponent, logit, repeat
        )
        for first in range(0, len(index), _BATCH):
            batch = every(0)
            for t in range(first, min(first + _BATCH, len(index))):
                batch += load(weights, t) * load(each, t)
            value += batch
        value -= 0.5 * precision * squares
        inwards = precision - by_size / squares
        for i in range(size):
            store(gradient, i, inwards * load(centred, i) - load(gradient, i))
        by_logit = by_lapse * lapse * (1 - lapse) + prior_by_logit
        add(gradient, size, -load(settings, 2) * (by_exponent + prior_by_exponent))
        add(gradient, size + 1, -load(settings, 4) * by_logit)
        add(gradient, size + 2, -load(settings, 6) * (by_odds * odds + prior_by_repeat))
        if not advance(search, -value, step):
            break
    return search.best, search.notes[VALUE * WIDTH : (VALUE + 1) * WIDTH], each
