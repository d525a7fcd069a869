"""Scales fitted to trials drawn with replacement (Künstle's dissertation, 4.3.1)."""

import numpy as np
from tqdm import tqdm

from tripletlab.inference.ratings import fit_ratings
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.responses import Responses

_BATCH = 64


def point_estimate(responses: Responses, n_components: int, rng: np.random.Generator) -> np.ndarray:
    """The soft ordinal embedding, or for ratings their least-squares scale."""
    if responses.ratings is not None:
        return fit_ratings(responses, n_components, random_state=rng).scale
    return fit_scales(responses, n_components, seed=rng)[0]


def bootstrap_scales(
    responses: Responses, scale: np.ndarray, draws: int, rng: np.random.Generator, progress: bool
) -> np.ndarray:
    """(draws, n, d), not aligned. Whole trials are drawn, as their comparisons are dependent."""
    trials, n_components = len(responses), scale.shape[1]
    scales: list[np.ndarray] = []
    with tqdm(desc="Resampling", total=draws, disable=not progress, delay=2, leave=False) as bar:
        for done in range(0, draws, _BATCH):
            drawn = rng.integers(trials, size=(min(_BATCH, draws - done), trials))
            if responses.ratings is None:
                counts = np.array([np.bincount(row, minlength=trials) for row in drawn])
                scales.extend(fit_scales(responses, n_components, counts, seed=rng))
            else:
                fits = (fit_ratings(responses.take(row), n_components, scale) for row in drawn)
                scales.extend(fit.scale for fit in fits)
            bar.update(len(drawn))
    return np.array(scales)
