"""Minimise a loss over comparisons: sixteen scales at once, or a single large one."""

import numpy as np

from tripletlab.scaling.kernels import geometry
from tripletlab.scaling.kernels.compiling import kernel, part
from tripletlab.scaling.kernels.lanes import (
    WIDTH,
    Lanes,
    add,
    every,
    load,
    rows,
    rows_for,
    total,
)
from tripletlab.scaling.kernels.losses import cost_of
from tripletlab.scaling.kernels.optimiser import VALUE, advance, begin

Array = np.ndarray
Objective = tuple[int, float, float, int]
"""The loss, its shape, the ridge penalty, and the metric."""
_BATCH = 256  # summing in batches keeps float32 totals exact enough to steer by


@part
def compare(
    distances: Array, compared: Array, weights: Array, loss: int, shape: float, slopes: Array
) -> Lanes:
    """The summed cost. Each row of ``compared`` names a near pair, a far pair and a weight."""
    value, setting = every(0), every(shape)
    for first in range(0, len(compared), _BATCH):
        batch = every(0)
        for c in range(np.uintp(first), np.uintp(min(first + _BATCH, len(compared)))):
            near, far, weight = compared[c, 0], compared[c, 1], load(weights, compared[c, 2])
            a, b = load(distances, near), load(distances, far)
            cost, near_slope, far_slope = cost_of(loss, a, b, setting)
            batch += weight * cost
            add(slopes, near, weight * near_slope)
            add(slopes, far, weight * far_slope)
        value += batch
    return value


@part
def _penalise(x: Array, ridge: float, gradient: Array) -> Lanes:
    value = every(0)
    for i in range(len(x) // WIDTH if ridge else 0):
        value += ridge * load(x, i) * load(x, i)
        add(gradient, i, 2 * ridge * load(x, i))
    return value


@kernel
def fit_batch(
    start: Array,
    dims: int,
    pairs: Array,
    compared: Array,
    weights: Array,
    objective: Objective,
    tolerance: float,
    max_iter: int,
) -> tuple[Array, Array, Array, int]:
    """The best points, the values and gradients there, and the number of evaluations."""
    loss, shape, ridge, metric = objective
    distances, slopes = rows(len(pairs)), rows(len(pairs))
    search = begin(start, tolerance, np.bool_(False))
    x, gradient = search.point, search.gradient
    for step in range(max_iter):
        geometry.measure(x, dims, pairs, metric, distances)
        value = compare(distances, compared, weights, loss, shape, slopes)
        geometry.pull(x, dims, pairs, metric, distances, slopes, gradient)
        if not advance(search, value + _penalise(x, ridge, gradient), step):
            break
    return (
        search.best,
        search.notes[VALUE * WIDTH : (VALUE + 1) * WIDTH],
        search.best_gradient,
        step + 1,
    )


@kernel
def fit_single(
    start: Array,
    shape_of_scale: tuple[int, int],
    pairs: Array,
    index: Array,
    compared: Array,
    weights: Array,
    objective: Objective,
    tolerance: float,
    max_iter: int,
) -> tuple[Array, Array, Array, int]:
    """As `fit_batch`, for one scale. ``index`` lays its pairs out for ``compared``."""
    loss, shape, ridge, metric = objective
    distances, slopes = rows(rows_for(len(pairs))), rows(rows_for(len(pairs)))
    laid_out, laid_out_slopes = rows(len(index) // WIDTH), rows(len(index) // WIDTH)
    search = begin(start, tolerance, np.bool_(True))
    size = shape_of_scale[0] * shape_of_scale[1]
    x = search.point[:size].reshape(shape_of_scale)
    gradient = search.gradient[:size].reshape(shape_of_scale)
    for step in range(max_iter):
        geometry.measure_single(x, pairs, metric, distances)
        geometry.gather(distances, index, laid_out)
        value = compare(laid_out, compared, weights, loss, shape, laid_out_slopes)
        geometry.scatter(laid_out_slopes, index, slopes)
        geometry.pull_single(x, pairs, metric, distances, slopes, gradient)
        value += _penalise(search.point, ridge, search.gradient)
        if not advance(search, every(total(value)), step):
            break
    return (
        search.best,
        search.notes[VALUE * WIDTH : (VALUE + 1) * WIDTH],
        search.best_gradient,
        step + 1,
    )
