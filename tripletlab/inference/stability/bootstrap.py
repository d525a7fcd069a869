"""Point estimates of a scale, and their refits to trials drawn with replacement."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tripletlab.errors import InputError
from tripletlab.inference.orientation import orient
from tripletlab.inference.stability.inputs import progress_bar
from tripletlab.scaling.alignment import standardize
from tripletlab.scaling.fitting import ordinal_scales
from tripletlab.scaling.observer import ObserverModel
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
    """Fits with a scikit-learn estimator, or else by SOE."""

    model: ObserverModel
    n_components: int
    estimator: Any
    rng: np.random.Generator

    @property
    def name(self) -> str:
        if self.estimator is not None:
            return type(self.estimator).__name__
        return "soft ordinal embedding"

    def scale(self) -> np.ndarray:
        """The fit to all trials, standardized and oriented."""
        if self.estimator is not None:
            fitted = self._estimate(self.model.responses)
        else:
            fitted = ordinal_scales(self.model.responses, self.n_components, seed=self.rng)[0]
        return orient(standardize(fitted), self.model.responses.parameters)

    def bootstrap(self, draws: int, progress: bool) -> np.ndarray:
        """(draws, n, d), not aligned. Whole trials are drawn, each with all its repeats."""
        ids, distinct = self.model.responses.trial_ids, self.model.responses.n_distinct

        def refit(count: int) -> np.ndarray:
            drawn = self.rng.multinomial(distinct, np.full(distinct, 1 / distinct), count)
            return self._refit(drawn.take(ids, axis=1))

        try:
            return in_batches(refit, draws, progress)
        except InputError as error:
            raise InputError(
                f"There are too few trials to resample. In one resample: {error}"
            ) from error

    def _refit(self, counts: np.ndarray) -> np.ndarray:
        if self.estimator is None:
            return ordinal_scales(self.model.responses, self.n_components, counts, seed=self.rng)
        return np.array([self.refit(np.repeat(np.arange(len(row)), row)) for row in counts])

    def refit(self, trials: np.ndarray) -> np.ndarray:
        """The estimator's scale for a fold or resample. Its warnings say nothing of the data."""
        with warnings.catch_warnings(action="ignore"):
            return self._estimate(self.model.responses.take(trials))

    def _estimate(self, responses: Responses) -> np.ndarray:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        if "n_components" in estimator.get_params():
            estimator.set_params(n_components=self.n_components)
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=int(self.rng.integers(2**31)))
        return np.asarray(estimator.fit(responses).embedding_, float)
