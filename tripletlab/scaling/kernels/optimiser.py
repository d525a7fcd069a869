"""L-BFGS (Liu and Nocedal, 1989) for sixteen problems at once, or for one across all lanes.

The caller keeps the loop, so that one compiled optimiser serves every objective::

    search = begin(start, tolerance, together)
    for step in range(max_iter):
        value = objective(search.point, search.gradient)
        if not advance(search, value, step):
            break
    # the answer is search.best

Lanes keep in step: each evaluates once a round. One whose trial point was no better shortens its
step while the others move on, and still learns the curvature that the trial revealed.
"""

from typing import NamedTuple

import numpy as np

from tripletlab.scaling.kernels.compiling import part
from tripletlab.scaling.kernels.lanes import (
    WIDTH,
    Lanes,
    add,
    at_least,
    at_most,
    every,
    load,
    rows,
    sqrt,
    store,
    total,
    where,
)

MEMORY = 5
# The rows of Search.notes. From CURVATURE and from SHARE on, there is one for each memory.
VALUE, PROGRESS, STRIDE, REACH, CURVATURE, SHARE = 0, 1, 2, 3, 4, 4 + MEMORY


class Search(NamedTuple):
    point: np.ndarray
    """Where to evaluate next."""
    gradient: np.ndarray
    """Zeros, to which the caller adds the gradient at that point."""
    best: np.ndarray
    best_gradient: np.ndarray
    moves: np.ndarray
    changes: np.ndarray
    """The last moves, and the change of gradient that each brought."""
    notes: np.ndarray
    tolerance: float
    """A lane stops once its recent progress is below this share of its value."""
    together: bool
    """Whether all lanes are one problem."""


@part
def begin(start: np.ndarray, tolerance: float, together: bool) -> Search:
    size = len(start) // WIDTH
    point, best = rows(size), rows(size)
    for i in range(size):
        store(point, i, load(start, i))
        store(best, i, load(start, i))
    moves, changes = rows(MEMORY * size), rows(MEMORY * size)
    notes = rows(np.intp(SHARE + MEMORY))
    return Search(point, rows(size), best, rows(size), moves, changes, notes, tolerance, together)


@part
def _dot(a: np.ndarray, at: int, b: np.ndarray, bt: int, size: int, together: bool) -> Lanes:
    even = odd = every(0)
    for i in range(size // 2):
        even += load(a, at + 2 * i) * load(b, bt + 2 * i)
        odd += load(a, at + 2 * i + 1) * load(b, bt + 2 * i + 1)
    if size % 2:
        even += load(a, at + size - 1) * load(b, bt + size - 1)
    return every(total(even + odd)) if together else even + odd


@part
def advance(search: Search, value: Lanes, step: int) -> bool:
    """Take in the value and gradient at ``search.point`` and move it. False when all are done."""
    point, gradient, best, best_gradient, moves, changes, notes, tolerance, together = search
    size, top = len(point) // WIDTH, np.intp(0)
    if step == 0:
        store(notes, VALUE, value + abs(value) * 0.01 + 1e-10)
        store(notes, PROGRESS, np.inf)
    before, progress = load(notes, VALUE), load(notes, PROGRESS)
    better = (value < before) & (progress > 0)
    newest = step % MEMORY * size
    sane = value < before * 1e3 + 1e3  # a wild or NaN trial teaches nothing
    for i in range(size):
        store(moves, newest + i, load(point, i) - load(best, i))
        store(changes, newest + i, where(sane, load(gradient, i) - load(best_gradient, i), 0))
        store(best, i, where(better, load(point, i), load(best, i)))
        store(best_gradient, i, where(better, load(gradient, i), load(best_gradient, i)))
        store(point, i, load(best_gradient, i))
        store(gradient, i, 0)

    value = where(better, value, before)
    if step > 0:
        progress = where(better, 0.4 * progress + before - value, 0.7 * progress)
    else:
        progress = before - value
    progress = where(progress > tolerance * abs(value) + 1e-12, progress, 0)
    store(notes, VALUE, value)
    store(notes, PROGRESS, progress)
    if not total(progress) > 0:
        return False

    bend = _dot(moves, newest, changes, newest, size, together)
    change = _dot(changes, newest, changes, newest, size, together)
    convex = (bend > 1e-30) & (change > 1e-30)
    store(notes, CURVATURE + step % MEMORY, where(convex, 1 / bend, 0))
    if step > 0:
        reach = where(convex, bend / change, load(notes, REACH) * where(better, 3, 1))
    else:  # the first move is a tenth of the start's size
        steepness = _dot(point, top, point, top, size, together) + 1e-20
        reach = 0.1 * sqrt((_dot(best, top, best, top, size, together) + 1e-6) / steepness)
    stride = load(notes, STRIDE)
    stride = where(better, at_most(at_least(4 * stride, 0.25 if step else 1.0), 1), 0.3 * stride)
    store(notes, REACH, reach)
    store(notes, STRIDE, stride)

    # The two-loop recursion turns the gradient, copied into point, into the Newton step.
    known = min(step, MEMORY)
    for age in range(known):
        slot = (step - age) % MEMORY
        share = load(notes, CURVATURE + slot) * _dot(moves, slot * size, point, top, size, together)
        store(notes, SHARE + slot, share)
        for i in range(size):
            add(point, i, -share * load(changes, slot * size + i))
    for i in range(size):
        store(point, i, reach * load(point, i))
    for age in range(known - 1, -1, -1):
        slot = (step - age) % MEMORY
        back = _dot(changes, slot * size, point, top, size, together)
        share = load(notes, SHARE + slot) - load(notes, CURVATURE + slot) * back
        for i in range(size):
            add(point, i, share * load(moves, slot * size + i))
    for i in range(size):
        store(point, i, load(best, i) - where(progress > 0, stride * load(point, i), 0))
    return True
