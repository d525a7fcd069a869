"""Point estimates of a scale, and their refits to trials drawn with replacement."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tripletlab.errors import InputError
from tripletlab.inference.alignment import standardize
from tripletlab.inference.orientation import orient
from tripletlab.inference.ratings import fit_ratings
from tripletlab.inference.stability.inputs import progress_bar
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.responses import Responses

_BATCH = 64


def in_batches(fit: Callable[[int], np.ndarray], draws: int, progress: bool) -> np.ndarray:
    """Gather ``draws`` scales from a function that fits a given number of them."""
    scales = []
    with progress_bar(progress, total=draws, unit="fit") as bar:
        for done in range(0, draws, _BATCH):
            scales.append(fit(min(_BATCH, draws - done)))
            bar.update(len(scales[-1]))
    return np.concatenate(scales)


@dataclass(frozen=True)
class Fitter:
    """Fits with a scikit-learn estimator, or else by SOE (for ratings, by least squares)."""

    responses: Responses
    n_components: int
    estimator: Any
    rng: np.random.Generator

    @property
    def name(self) -> str:
        if self.estimator is not None:
            return type(self.estimator).__name__
        return "soft ordinal embedding" if self.responses.ratings is None else "least squares"

    def scale(self) -> np.ndarray:
        """The fit to all trials, standardized and oriented."""
        if self.estimator is not None:
            fitted = self._estimate(self.responses)
        elif self.responses.ratings is None:
            fitted = fit_scales(self.responses, self.n_components, seed=self.rng)[0]
        else:
            fitted = fit_ratings(self.responses, self.n_components, random_state=self.rng).scale
        return orient(standardize(fitted), self.responses.parameters)

    def bootstrap(self, scale: np.ndarray, draws: int, progress: bool) -> np.ndarray:
        """(draws, n, d), not aligned. Whole trials are drawn: their comparisons are dependent."""
        trials = len(self.responses)

        def refit(count: int) -> np.ndarray:
            return self._refit(self.rng.integers(trials, size=(count, trials)), scale)

        try:
            return in_batches(refit, draws, progress)
        except InputError as error:
            raise InputError(
                f"There are too few trials to resample. In one resample: {error}"
            ) from error

    def _refit(self, drawn: np.ndarray, scale: np.ndarray) -> np.ndarray:
        resamples = map(self.responses.take, drawn)
        if self.estimator is not None:
            return np.array([self._estimate(resample) for resample in resamples])
        if self.responses.ratings is not None:
            return np.array([fit_ratings(r, self.n_components, scale).scale for r in resamples])
        counts = np.array([np.bincount(row, minlength=len(row)) for row in drawn])
        return fit_scales(self.responses, self.n_components, counts, seed=self.rng)

    def _estimate(self, responses: Responses) -> np.ndarray:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=int(self.rng.integers(2**31)))
        return np.asarray(estimator.fit(responses).embedding_, float)
