"""Point estimates of a scale, and their refits to trials drawn with replacement."""

import warnings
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
        """(draws, n, d), not aligned. Whole trials are drawn, each with all its repeats."""
        ids, distinct = self.responses.trial_ids, self.responses.n_distinct

        def refit(count: int) -> np.ndarray:
            drawn = self.rng.multinomial(distinct, np.full(distinct, 1 / distinct), count)
            return self._refit(drawn.take(ids, axis=1), scale)

        try:
            return in_batches(refit, draws, progress)
        except InputError as error:
            raise InputError(
                f"There are too few trials to resample. In one resample: {error}"
            ) from error

    def _refit(self, counts: np.ndarray, scale: np.ndarray) -> np.ndarray:
        resamples = (np.repeat(np.arange(len(row)), row) for row in counts)
        if self.estimator is not None:
            return np.array([self.refit(trials) for trials in resamples])
        if self.responses.ratings is not None:
            taken = map(self.responses.take, resamples)
            return np.array([fit_ratings(r, self.n_components, scale).scale for r in taken])
        return fit_scales(self.responses, self.n_components, counts, seed=self.rng)

    def refit(self, trials: np.ndarray) -> np.ndarray:
        """The estimator's scale for a fold or resample. Its warnings say nothing of the data."""
        with warnings.catch_warnings(action="ignore"):
            return self._estimate(self.responses.take(trials))

    def _estimate(self, responses: Responses) -> np.ndarray:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        if "n_components" in estimator.get_params():
            estimator.set_params(n_components=self.n_components)
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=int(self.rng.integers(2**31)))
        return np.asarray(estimator.fit(responses).embedding_, float)
