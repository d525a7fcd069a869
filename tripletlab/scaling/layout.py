"""Arrange trials and scales as the kernels read them."""

import numpy as np

from tripletlab.errors import InputError
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.lanes import WIDTH, rows_for
from tripletlab.scaling.responses import Responses


def require_comparisons(responses: Responses) -> None:
    if not responses.question.picks:
        raise InputError(
            "These trials are ratings of pairs, not comparisons. Average them into a matrix of "
            "dissimilarities and fit that with Torgerson."
        )


def distinct_pairs(responses: Responses) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that occur, (pairs, 2), and each option's pair, (trials, options), nearest first.

    Pairs run along the diagonals of the distance matrix, so that neighbours in the list share no
    stimulus and the processor can work on several at once. In an ordered design, each pair is in
    that order.
    """
    require_comparisons(responses)
    n, question = responses.n_stimuli, responses.question
    shown = np.require(responses.shown, np.intp, ["C", "W"])
    if shown.min(initial=0) < 0 or shown.max(initial=0) >= n:
        raise InputError(f"A stimulus index is out of range: {n} stimuli run from 0 to {n - 1}.")
    order = question.sort_options(responses.picked)
    keys = np.empty(order.shape, dtype=np.int64)
    _name_pairs(shown, np.ascontiguousarray(order), np.array(question.pairs), n, keys)
    if n * n <= 8 * keys.size:  # a table is then faster than sorting, and no larger than the data
        seen, table = np.zeros(n * n, dtype=bool), np.empty(n * n, dtype=np.uint32)
        seen[keys] = True
        distinct = np.flatnonzero(seen)
        table[distinct] = np.arange(len(distinct))
        index: np.ndarray = table.take(keys)
    else:
        distinct, index = np.unique(keys, return_inverse=True)
    pairs = np.empty((len(distinct), 2), dtype=np.uint32)
    offset = distinct // n
    pairs[:, 0] = distinct - offset * n
    pairs[:, 1] = pairs[:, 0] + offset
    if responses.order is not None:
        pairs = responses.order[np.sort(responses.order.argsort()[pairs])].astype(np.uint32)
    return pairs, np.ascontiguousarray(index, dtype=np.uint32).reshape(keys.shape)


@kernel
def _name_pairs(
    shown: np.ndarray, order: np.ndarray, positions: np.ndarray, n: int, keys: np.ndarray
) -> None:
    for trial in range(len(order)):
        for place in range(order.shape[1]):
            option = order[trial, place]
            a, b = shown[trial, positions[option, 0]], shown[trial, positions[option, 1]]
            keys[trial, place] = abs(a - b) * n + min(a, b)


def check_weights(weights: np.ndarray | None, n_trials: int) -> np.ndarray:
    """Trial weights as (fits, trials)."""
    if weights is None:
        return np.ones((1, n_trials), dtype=np.float32)
    weights = np.atleast_2d(weights)
    if weights.ndim != 2 or weights.shape[1] != n_trials:
        raise InputError(
            f"weights must have one entry for each of the {n_trials:,} trials, "
            f"but has the shape {weights.shape}."
        )
    if weights.dtype.kind not in "biuf" or not (
        weights.min(initial=0) >= 0 and weights.max(initial=0) < np.inf
    ):
        raise InputError("weights must be finite numbers, and not negative.")
    return weights


def packs(count: int) -> np.ndarray:
    """Split jobs into (packs, lanes). The last job fills the lanes that are left over."""
    return np.minimum(np.arange(rows_for(count) * WIDTH), count - 1).reshape(-1, WIDTH)


def abreast(arrays: np.ndarray) -> np.ndarray:
    """Sixteen arrays, one to a lane, as rows that each lie within one cache line."""
    memory = np.empty(arrays.size + WIDTH, dtype=np.float32)
    skip = -(memory.ctypes.data // 4) % WIDTH
    flat = memory[skip : skip + arrays.size]
    flat.reshape(-1, WIDTH)[:] = arrays.reshape(WIDTH, -1).T
    return flat


def by_lane(flat: np.ndarray) -> np.ndarray:
    """The way back from `abreast`, as (lanes, rows)."""
    return flat.reshape(-1, WIDTH).T


def padded(values: np.ndarray, dtype: type) -> np.ndarray:
    """A copy with zeros added until the first axis fills whole rows."""
    full = np.zeros((rows_for(len(values)) * WIDTH, *values.shape[1:]), dtype=dtype)
    full[: len(values)] = values
    return full


def across(index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For one scale, put sixteen trials side by side.

    Returns the pair that goes in each place of the rows, and the row of each option of each group.
    """
    options = index.shape[1]
    layout = padded(index, np.uint32).reshape(-1, WIDTH, options).transpose(0, 2, 1).ravel()
    return layout, np.arange(len(layout) // WIDTH, dtype=np.uint32).reshape(-1, options)
