"""How large a metric violation the disagreement among repeated ratings explains."""

import math

import numpy as np
from scipy.special import stdtr, stdtrit

from tripletlab.inference.ratings import RatedPairs
from tripletlab.scaling.dissimilarities import pseudo_gram

ALPHA = 0.025
"""For the spectrum and for the triangles, so 5% together."""
LEAST_REPEATS = 10
_REPEATS_IN_A_BAND = 40


def _repeats(rated: RatedPairs) -> int:
    return int((rated.counts - 1).sum())


def standard_errors(rated: RatedPairs) -> np.ndarray | None:
    """The standard error of each pair's mean rating, or None with too few repeats.

    A pair's own few ratings say little about its noise, and noise differs along the rating scale,
    so the variance is pooled over bands of pairs with a similar mean.
    """
    if _repeats(rated) < LEAST_REPEATS:
        return None
    bands = int(np.clip(_repeats(rated) // _REPEATS_IN_A_BAND, 1, 5))
    repeated = np.flatnonzero(rated.counts > 1)
    parts = np.array_split(repeated[np.argsort(rated.means[repeated])], min(bands, len(repeated)))
    levels = [rated.means[part].mean() for part in parts]
    variances = [rated.squares[part].sum() / (rated.counts[part] - 1).sum() for part in parts]
    variance = np.interp(rated.means, levels, variances)
    # Ratings at the ends of the scale agree because they are cut off, not because they are exact.
    variance = np.maximum(variance, rated.squares.sum() / _repeats(rated) / 2)
    # Where repeats agree, they share an error of rounding that does not average out.
    rounding = rated.step**2 / 12 * np.mean(rated.squares[repeated] < rated.step**2 / 4)
    return np.sqrt(variance / rated.counts + rounding)


def eigenvalue_test(
    matrix: np.ndarray, rated: RatedPairs, errors: np.ndarray, rng: np.random.Generator
) -> tuple[float, float]:
    """The noise floor of the smallest eigenvalue, and that eigenvalue's p-value.

    The observed pseudo-Gram matrix is the true one plus that of the noise. If the true one has no
    negative eigenvalue, the sum has none below the noise's smallest (Weyl's inequality), whatever
    the true dimension. So it is enough to simulate the noise.
    """
    count = len(matrix)
    # A filled-in pair is taken to be as uncertain as the least certain rated one.
    spread = 2 * matrix * rated.matrix(errors, missing=errors.max())
    smallest = np.empty(199 if count <= 200 else 39)
    for draw in range(len(smallest)):
        noise = np.triu(rng.normal(size=matrix.shape)) * spread
        misjudged = np.sqrt(_repeats(rated) / rng.chisquare(_repeats(rated)))
        smallest[draw] = misjudged * np.linalg.eigvalsh(pseudo_gram(noise + noise.T))[0]
    values = np.linalg.eigvalsh(pseudo_gram(matrix**2))
    smallest = np.minimum(np.sort(smallest), -1e-9 * values[-1])  # rounding is noise too
    floor = smallest[round(ALPHA * (len(smallest) + 1)) - 1]
    return float(floor), float((1 + np.sum(smallest <= values[0])) / (1 + len(smallest)))


def triangle_limit(rated: RatedPairs) -> float:
    """The standard errors by which noise violates any triangle with a chance of at most `ALPHA`."""
    return float(-stdtrit(_repeats(rated), ALPHA / math.comb(rated.n_stimuli, 3)))


def triangle_p_value(rated: RatedPairs, errors: np.ndarray, triangles: np.ndarray) -> float:
    """That of the clearest of these (i, j, via) triangles, corrected for all that there are."""
    i, j, via = triangles.T
    means, variances = rated.matrix(rated.means), rated.matrix(errors**2)
    excess = means[i, j] - means[i, via] - means[via, j]
    z = excess / np.sqrt(variances[i, j] + variances[i, via] + variances[via, j] + 1e-24)
    tail = stdtr(_repeats(rated), -z.max(initial=0))
    return min(1.0, float(math.comb(rated.n_stimuli, 3) * tail))
