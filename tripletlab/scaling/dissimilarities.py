"""Matrices of dissimilarities, and the spectrum from which classical scaling reads a scale."""

import numpy as np
from numpy.typing import ArrayLike

from tripletlab.errors import InputError, check_count


def check_matrix(dissimilarities: ArrayLike, max_stimuli: int = 10_000) -> np.ndarray:
    """The dissimilarities as a symmetric array, or an error that says what is wrong with them."""
    try:
        matrix = np.asarray(dissimilarities, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"dissimilarities must be a square matrix of numbers: {error}") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"dissimilarities must be an (n, n) matrix, but got shape {matrix.shape}.")
    check_count("The number of stimuli", len(matrix), 3, max_stimuli)
    if not np.all(np.isfinite(matrix)) or matrix.min() < -1e-9 * matrix.max():
        raise InputError(
            "dissimilarities must be finite and not negative. If some pairs were never rated, "
            "analyse the session's Responses instead of a matrix."
        )
    rounding = 1e-6 * matrix.max()
    if np.diag(matrix).max() > rounding:
        raise InputError(
            "The diagonal of dissimilarities must be zero. Turn similarities s from 0 to 1 into "
            "1 - s, then call numpy.fill_diagonal(matrix, 0)."
        )
    if np.abs(matrix - matrix.T).max() > rounding:
        raise InputError(
            "dissimilarities must be symmetric. Average the two orders with (matrix + matrix.T) "
            "/ 2, or use matrix + matrix.T if only one half is filled in."
        )
    return (matrix + matrix.T) / 2


def pseudo_gram(squared: np.ndarray) -> np.ndarray:
    """Centre squared dissimilarities by row and by column: C = -QDQ / 2."""
    means = squared.mean(axis=0)
    return -0.5 * (squared - means - means[:, None] + means.mean())


def spectrum(dissimilarities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, descending, and each stimulus's coordinate along each eigenvector."""
    values, vectors = np.linalg.eigh(pseudo_gram(dissimilarities**2))
    values, vectors = values[::-1], vectors[:, ::-1]
    largest = np.take_along_axis(vectors, np.abs(vectors).argmax(axis=0)[None], axis=0)
    return values, vectors * np.sign(largest) * np.sqrt(np.abs(values))
