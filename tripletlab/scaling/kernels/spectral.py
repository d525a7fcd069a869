"""A first guess at the scale, which spares the optimiser most folded local minima.

A pair that is mostly called far is probably far apart. Classical scaling of that score, by a few
rounds of subspace iteration over the pairs that were shown, needs no stimulus-by-stimulus array.
"""

import numpy as np

from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.lanes import WIDTH, add, every, load, rows, sqrt, store

Array = np.ndarray


@kernel
def unfold(x: Array, dims: int, pairs: Array, compared: Array, weights: Array, rounds: int) -> None:
    """Turn sixteen random scales at once into first guesses with coordinates of about one."""
    size = len(x) // WIDTH
    scores, counts, image, strengths = rows(len(pairs)), rows(len(pairs)), rows(size), rows(dims)
    for c in range(len(compared)):
        near, far, weight = compared[c, 0], compared[c, 1], load(weights, compared[c, 2])
        add(scores, near, weight)
        add(scores, far, -weight)
        add(counts, near, weight)
        add(counts, far, weight)
    for p in range(len(pairs)):
        store(scores, p, load(scores, p) / (load(counts, p) + 1))

    n_stimuli = size // dims
    for _ in range(rounds):
        for i in range(size):  # the shift keeps negative eigenvalues from winning
            store(image, i, (0.3 * load(strengths, i % dims) + 1e-3) * load(x, i))
        for p in range(len(pairs)):
            i, j, score = pairs[p, 0] * dims, pairs[p, 1] * dims, load(scores, p)
            for axis in range(dims):
                add(image, i + axis, score * load(x, j + axis))
                add(image, j + axis, score * load(x, i + axis))
        for axis in range(dims):  # centre, then Gram-Schmidt
            for earlier in range(-1, axis):
                overlap = every(0)
                for i in range(0, size, dims):
                    other = load(x, i + earlier) if earlier >= 0 else every(1)
                    overlap += load(image, i + axis) * other
                for i in range(0, size, dims):
                    other = load(x, i + earlier) if earlier >= 0 else every(1)
                    add(image, i + axis, overlap * other * (-1 / n_stimuli))
            power = every(1e-20)
            for i in range(axis, size, dims):
                power += load(image, i) * load(image, i)
            strength = sqrt(power / n_stimuli)
            store(strengths, axis, strength)
            for i in range(axis, size, dims):
                store(x, i, load(image, i) / strength)
