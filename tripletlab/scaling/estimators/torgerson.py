"""Classical multidimensional scaling (Torgerson, 1952)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tripletlab.errors import InputError, check_count
from tripletlab.scaling.dissimilarities import check_matrix, spectrum


@dataclass(eq=False, repr=False)
class Torgerson(BaseEstimator):
    """The scale whose inner products best match a matrix of dissimilarities, not squared.

    After `fit`, ``eigenvalues_`` holds the whole spectrum, descending.

    Parameters
    ----------
    n_components
        The number of dimensions.
    """

    n_components: int = 2

    def fit(self, X: Any, y: None = None) -> Self:
        matrix = check_matrix(X)
        check_count("n_components", self.n_components, 1, len(matrix) - 1)
        values, coordinates = spectrum(matrix)
        usable = int((values > 1e-10 * abs(values).max()).sum())
        if usable < self.n_components:
            raise InputError(
                f"n_components is {self.n_components}, but these dissimilarities span only "
                f"{usable} Euclidean dimensions."
            )
        self.embedding_ = coordinates[:, : self.n_components]
        self.eigenvalues_, self._mean_squares = values, (matrix**2).mean(axis=0)
        return self

    def fit_transform(self, X: Any, y: None = None) -> np.ndarray:
        return self.fit(X).embedding_

    def transform(self, X: Any) -> np.ndarray:
        """Place new stimuli, given a row each of dissimilarities to the fitted ones."""
        check_is_fitted(self)
        rows = np.asarray(X, dtype=float)
        if rows.ndim != 2 or rows.shape[1] != len(self.embedding_) or not np.isfinite(rows).all():
            raise InputError(
                f"Each row must hold finite dissimilarities to the {len(self.embedding_)} fitted "
                f"stimuli, but the shape is {rows.shape}."
            )
        products = (self._mean_squares - rows**2) / 2
        return products @ self.embedding_ / self.eigenvalues_[: self.n_components]

    def score(self, X: Any, y: None = None) -> float:
        """One minus the squared error of the distances, as a share of their sum of squares."""
        distances = np.linalg.norm(self.transform(X)[:, None] - self.embedding_, axis=-1)
        return float(1 - np.square(distances - X).sum() / np.square(np.asarray(X)).sum())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True  # so that folds split rows and columns
        return tags
