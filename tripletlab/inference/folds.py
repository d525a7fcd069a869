"""Cross-validated scales, fitted once for the accuracy test and the quality figures."""

import numpy as np

from tripletlab.inference.ratings import RatedPairs, search
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.scoring import training_masks, trial_accuracy

FOLDS = 10
REPEATS = 10


class CrossValidation:
    """Folds are made of whole trials, because the comparisons of one trial share their noise."""

    def __init__(
        self, responses: Responses, rng: np.random.Generator, repeats: int = REPEATS
    ) -> None:
        self.responses = responses
        self.n_folds = min(FOLDS, len(responses))
        self._seed = int(rng.integers(2**31))
        self._masks = training_masks(len(responses), self.n_folds, repeats, self._seed)
        self._scores: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def accuracy(self, dimension: int) -> np.ndarray:
        """(2, fits): each SOE scale's accuracy on its training trials and on its held-out ones."""
        return self._score(dimension)[0]

    def held_out(self, dimension: int) -> np.ndarray:
        """(trials,): each trial's accuracy under the scales that were not given it."""
        return self._score(dimension)[1]

    def _score(self, dimension: int) -> tuple[np.ndarray, np.ndarray]:
        if dimension not in self._scores:
            scales = fit_scales(self.responses, dimension, self._masks, seed=self._seed)
            hits = trial_accuracy(self.responses, scales)
            by_fit = [hits.mean(axis=1, where=mask) for mask in (self._masks, ~self._masks)]
            self._scores[dimension] = np.array(by_fit), hits.mean(axis=0, where=~self._masks)
        return self._scores[dimension]


def rating_accuracy(
    responses: Responses, dimension: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The share of two unequal ratings that a scale puts in order: in training, and held out."""
    assert responses.ratings is not None
    seed = int(rng.integers(2**31))
    train, held_out = [], np.empty(len(responses))
    for mask in training_masks(len(responses), min(FOLDS, len(responses)), 1, seed):
        fit = search(RatedPairs.gather(responses.take(mask)), dimension, rng, turns=0)
        predicted = fit.predict(responses.shown)
        held_out[~mask] = predicted[~mask]
        train.append(_concordance(responses.ratings[mask], predicted[mask], rng))
    return float(np.mean(train)), _concordance(responses.ratings, held_out, rng)


def _concordance(ratings: np.ndarray, predicted: np.ndarray, rng: np.random.Generator) -> float:
    first, second = rng.integers(len(ratings), size=(2, 100_000))
    rated = np.sign(ratings[first] - ratings[second])
    agreement = rated @ np.sign(predicted[first] - predicted[second])
    return float(1 + agreement / max(np.count_nonzero(rated), 1)) / 2
