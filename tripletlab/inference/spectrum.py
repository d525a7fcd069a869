"""The pseudo-Gram matrix of dissimilarities, whose negative eigenvalues no Euclidean scale has."""

import numpy as np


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
