"""A scale from pair ratings.

People do not use a rating scale linearly, so the mean rating of a pair is modelled as a smooth
rising function of its distance, and that function is fitted along with the scale.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from tripletlab.errors import InputError, check_count
from tripletlab.scaling.dissimilarities import spectrum
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.seeds import RandomState, generator
from tripletlab.scaling.sufficiency import require_scale

KNOTS = 4
"""Distances at which the slope of the rating function is free."""
_LEAST_SLOPE = 0.15  # a flat stretch would leave the distances on it undetermined
_PERFECT = 1e-3  # a fit that leaves this share of the variance counts as exact


@dataclass(frozen=True, eq=False)
class RatedPairs:
    """The ratings gathered by pair, without those of a stimulus with itself."""

    n_stimuli: int
    pairs: np.ndarray
    """(pairs, 2) stimulus indices, the lower first."""
    means: np.ndarray
    counts: np.ndarray
    squares: np.ndarray
    """The summed squared deviations of each pair's ratings from their mean."""
    step: float
    """The smallest difference between two ratings."""

    @classmethod
    def gather(cls, responses: Responses) -> "RatedPairs":
        if responses.ratings is None:
            raise InputError(f"This needs pair ratings, but the task is {responses.question.name}.")
        if not np.all(np.isfinite(responses.ratings)):
            raise InputError("Some ratings are not numbers. Leave out the unanswered trials.")
        differ = responses.shown[:, 0] != responses.shown[:, 1]
        ratings = responses.ratings[differ]
        pairs, pair, counts = np.unique(
            np.sort(responses.shown[differ]), axis=0, return_inverse=True, return_counts=True
        )
        pair = pair.ravel()
        means = np.bincount(pair, ratings) / counts
        squares = np.bincount(pair, (ratings - means[pair]) ** 2)
        step = np.diff(np.unique(ratings.round(9))).min(initial=np.ptp(responses.ratings))
        return cls(responses.n_stimuli, pairs, means, counts, squares, float(step))

    def matrix(self, values: np.ndarray, missing: float = np.nan) -> np.ndarray:
        """One value a pair as a symmetric matrix with a zero diagonal."""
        matrix = np.full((self.n_stimuli, self.n_stimuli), missing)
        first, second = self.pairs.T
        matrix[first, second] = matrix[second, first] = values
        np.fill_diagonal(matrix, 0)
        return matrix

    def free_parameters(self, dimension: int) -> int:
        """How many numbers a fit in this dimension takes from the ratings."""
        return self.n_stimuli * dimension - dimension * (dimension + 1) // 2 + KNOTS


@dataclass(frozen=True, eq=False)
class RatingFit:
    """A scale and the function that turns its distances into ratings."""

    scale: np.ndarray
    knots: np.ndarray
    slopes: np.ndarray
    """The function's slope at each knot. Between knots the slope changes linearly."""
    offset: float
    squared_error: float
    """Of the pairs' mean ratings, each counted as often as the pair was rated."""

    def predict(self, pairs: np.ndarray) -> np.ndarray:
        """The expected rating of each of (m, 2) pairs."""
        distances = np.linalg.norm(self.scale[pairs[:, 0]] - self.scale[pairs[:, 1]], axis=1)
        return self.offset + _ramps(distances, self.knots) @ self.slopes


def require_ratings(responses: Responses) -> RatedPairs:
    """The rated pairs, provided that they can carry a scale."""
    require_scale(responses)
    rated = RatedPairs.gather(responses)
    if not len(rated.means) or np.ptp(rated.means) == 0:
        raise InputError("All pairs got the same rating, so the ratings hold no scale.")
    return rated


def fit_ratings(
    responses: Responses,
    n_components: int,
    init: RatingFit | np.ndarray | None = None,
    random_state: RandomState = None,
) -> RatingFit:
    """Fit a scale to pair ratings. Pairs may be missing or repeated."""
    check_count("n_components", n_components, 1, max(1, responses.n_stimuli - 1))
    if init is not None:
        start = init.scale if isinstance(init, RatingFit) else init
        return refine(RatedPairs.gather(responses), start)
    return search(require_ratings(responses), n_components, generator(random_state))


def search(
    rated: RatedPairs, dimension: int, rng: np.random.Generator, turns: int = 3
) -> RatingFit:
    """The best of several starts, most of them squeezed down from one dimension more."""
    classical = _classical_scale(rated, dimension + 1)
    roomy = refine(rated, classical).scale
    roomy = roomy - roomy.mean(axis=0)
    roomy = roomy @ np.linalg.svd(roomy, full_matrices=False)[2].T
    starts = [classical[:, :dimension], roomy[:, :dimension]]
    starts += [roomy @ rng.normal(size=(roomy.shape[1], dimension)) for _ in range(turns)]
    return min((refine(rated, start) for start in starts), key=lambda fit: fit.squared_error)


def _classical_scale(rated: RatedPairs, dimension: int) -> np.ndarray:
    """Classical scaling, with the shortest path through rated pairs for an unrated pair."""
    from scipy.sparse.csgraph import shortest_path

    known = rated.matrix(rated.means - rated.means.min() + 0.1 * np.ptp(rated.means) + 1e-6)
    paths = shortest_path(np.nan_to_num(known))
    paths[np.isinf(paths)] = np.nanmean(known)
    return spectrum(np.where(np.isnan(known), paths, known))[1][:, :dimension]


def _ramps(distances: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """For each knot, the function whose slope is 1 there and 0 at the other knots."""
    widths = np.diff(knots)[:, None]
    inside = np.clip(distances - knots[:-1, None], 0, widths)  # long rows are much the quicker
    rising = inside**2 / (2 * widths)
    ramps = np.zeros((len(knots), len(distances)))
    ramps[:-1] = inside - rising
    ramps[1:] += rising
    ramps[-1] += np.maximum(distances - knots[-1], 0)
    return ramps.T


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def refine(rated: RatedPairs, start: np.ndarray) -> RatingFit:
    """Descend from a scale by least squares, solving for the rating function at every step."""
    from scipy.optimize import minimize, nnls
    from scipy.sparse import csr_array

    count, weights = len(rated.pairs), rated.counts / rated.counts.sum()
    differences = csr_array(
        (np.tile([1.0, -1.0], count), rated.pairs.ravel(), np.arange(0, 2 * count + 1, 2)),
        shape=(count, rated.n_stimuli),
    )
    spread_back = differences.T.tocsr()
    mean, root = weights @ rated.means, np.sqrt(weights)
    variance = weights @ (rated.means - mean) ** 2 + 1e-12
    distances = np.linalg.norm(differences @ start, axis=1)
    size = np.sqrt(variance) / (distances.std() + 1e-12)  # a slope of about 1
    knots = np.linspace(0, size * np.quantile(distances, 0.95) + 1e-12, KNOTS)

    def fit_function(scale: np.ndarray) -> tuple[RatingFit, float, np.ndarray]:
        offsets = differences @ scale
        distances = np.sqrt(np.einsum("pd,pd->p", offsets, offsets) + 1e-12)
        ramps = _ramps(distances, knots)
        centre = weights @ ramps
        ramps -= centre
        rest = rated.means - mean - _LEAST_SLOPE * ramps.sum(axis=1)
        slopes = _LEAST_SLOPE + nnls(ramps * root[:, None], rest * root)[0]
        errors = mean + ramps @ slopes - rated.means
        pull = 2 * weights * errors * np.interp(distances, knots, slopes) / distances / variance
        fit = RatingFit(scale, knots, slopes, mean - centre @ slopes, 0.0)
        return fit, weights @ errors**2 / variance, spread_back @ (pull[:, None] * offsets)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        _, unexplained, gradient = fit_function(flat.reshape(start.shape))
        return unexplained, gradient.ravel()

    options = {"maxiter": 200, "ftol": 1e-5, "gtol": 0}
    with _blas().limit(limits=1):  # NumPy's and SciPy's threads would only wait for each other
        found = minimize(
            objective, size * start.ravel(), jac=True, method="L-BFGS-B", options=options
        ).x
    fit, unexplained, _ = fit_function(found.reshape(start.shape))
    return replace(fit, squared_error=(unexplained + _PERFECT) * variance * rated.counts.sum())
