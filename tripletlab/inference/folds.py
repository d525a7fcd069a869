"""Cross-validated scales, fitted once for the accuracy test and the quality figures."""

import numpy as np

from tripletlab.inference.ratings import RatedPairs, search
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.scoring import training_masks, trial_accuracy

FOLDS = 10
REPEATS = 10


class CrossValidation:
    """Folds are made of whole trials, because the comparisons of one trial share their noise.

    The repeats of a trial stay together, because the observer may remember the answer.
    """

    def __init__(
        self, responses: Responses, rng: np.random.Generator, repeats: int = REPEATS
    ) -> None:
        self.responses = responses
        self.n_folds = min(FOLDS, responses.n_distinct)
        self._seed = int(rng.integers(2**31))
        self.masks = _masks(responses, repeats, self._seed)
        self._scales: dict[int, np.ndarray] = {}
        self._scores: dict[int, np.ndarray] = {}

    def accuracy(self, dimension: int) -> np.ndarray:
        """(2, fits): each SOE scale's accuracy on its training trials and on its held-out ones."""
        if dimension not in self._scores:
            self._scores[dimension] = self.score(self.scales(dimension))[0]
        return self._scores[dimension]

    def scales(self, dimension: int) -> np.ndarray:
        """(fits, stimuli, dimension): the SOE scale of each set of training trials."""
        if dimension not in self._scales:
            found = fit_scales(self.responses, dimension, self.masks, seed=self._seed)
            self._scales[dimension] = found
        return self._scales[dimension]

    def score(self, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For scales of the first training sets, `accuracy` and each trial's held-out accuracy."""
        hits, masks = trial_accuracy(self.responses, scales), self.masks[: len(scales)]
        by_fit = [hits.mean(axis=1, where=mask) for mask in (masks, ~masks)]
        return np.array(by_fit), hits.mean(axis=0, where=~masks)


def _masks(responses: Responses, repeats: int, seed: int) -> np.ndarray:
    folds = min(FOLDS, responses.n_distinct)
    return training_masks(len(responses), folds, repeats, seed, responses.trial_ids)


def random_weights(responses: Responses, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, trials) weights for a Bayesian bootstrap. The repeats of a trial share theirs."""
    weights = rng.standard_exponential((count, responses.n_distinct), dtype=np.float32)
    return weights.take(responses.trial_ids, axis=1)


def rating_accuracy(
    responses: Responses, dimension: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The share of two unequal ratings that a scale puts in order: in training, and held out."""
    assert responses.ratings is not None
    seed = int(rng.integers(2**31))
    train, held_out = [], np.empty(len(responses))
    for mask in _masks(responses, 1, seed):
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
