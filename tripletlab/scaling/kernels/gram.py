"""Projected gradient descent on a Gram matrix of low rank (Jain, Jamieson and Nowak, 2016).

The matrix G is kept as coordinates X with G = X X'. A step moves G against its gradient, and then
keeps its leading positive eigenvalues. They are sought in the span of X and the gradient times X
(Rayleigh-Ritz), so no stimulus-by-stimulus array is needed.
"""

import numpy as np

from tripletlab.scaling.kernels import geometry
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.embedding import compare
from tripletlab.scaling.kernels.lanes import WIDTH, rows, rows_for, total
from tripletlab.scaling.kernels.losses import LOGISTIC

Array = np.ndarray


@kernel
def fit_projected(
    start: Array,
    pairs: Array,
    index: Array,
    compared: Array,
    weights: Array,
    ridge: float,
    tolerance: float,
    max_iter: int,
) -> tuple[Array, float, int]:
    """The coordinates, their penalised logistic loss, and the number of evaluations.

    The comparisons are laid out as for one large scale. ``ridge`` multiplies the trace of G.
    """
    n, dims = start.shape
    metric = np.intp(geometry.EUCLIDEAN)
    distances, slopes = rows(rows_for(len(pairs))), rows(rows_for(len(pairs)))
    laid_out, laid_out_slopes = rows(len(index) // WIDTH), rows(len(index) // WIDTH)
    x = best = start
    basis = gram = gradient = change = np.zeros((0, 0))
    lowest = progress = np.inf
    stride = n / weights.sum()
    for step in range(max_iter):
        geometry.measure_single(x, pairs, metric, distances)
        geometry.gather(distances, index, laid_out)
        loss = compare(laid_out, compared, weights, np.intp(LOGISTIC), 0.0, laid_out_slopes)
        value = total(loss) + ridge * _inner(x, x)
        slopes[:] = 0
        geometry.scatter(laid_out_slopes, index, slopes)
        if step:  # the next stride suits the curvature that the last one met
            bend = 2 * (value - lowest - _inner(gradient, change))
            suited = _inner(change, change) / bend if bend > 0 else 2 * stride
            stride = suited if value < lowest else min(suited, stride / 2)
            progress = 0.6 * min(progress, lowest) + max(lowest - value, 0)
        if value < lowest:
            best, lowest = x, value
            for p in range(len(pairs)):
                slopes[p] /= 2 * distances[p]  # now by squared distance
            both = np.hstack((x, _times_gradient(x, pairs, slopes)))
            basis = np.ascontiguousarray(np.linalg.qr(both)[0])
            inside = basis.T @ x
            gram = inside @ inside.T
            gradient = basis.T @ _times_gradient(basis, pairs, slopes)
            for a in range(len(gradient)):
                gradient[a, a] += ridge
        if progress < tolerance * lowest:
            break
        sizes, directions = np.linalg.eigh(gram - stride * gradient)
        inside = np.zeros((len(sizes), dims))
        for axis in range(min(dims, len(sizes))):
            for a in range(len(sizes)):
                inside[a, axis] = directions[a, -1 - axis] * np.sqrt(max(sizes[-1 - axis], 0))
        x, change = basis @ inside, inside @ inside.T - gram
    return best, lowest, step + 1


@kernel
def _inner(a: Array, b: Array) -> float:
    return a.ravel() @ b.ravel()


@kernel
def _times_gradient(vectors: Array, pairs: Array, slopes: Array) -> Array:
    """The loss's gradient by G, times these vectors. It is the Laplacian of the pairs' slopes."""
    product = np.zeros(vectors.shape)
    for p in range(len(pairs)):
        i, j = pairs[p, 0], pairs[p, 1]
        for a in range(vectors.shape[1]):
            force = slopes[p] * (vectors[i, a] - vectors[j, a])
            product[i, a] += force
            product[j, a] -= force
    return product
