"""Fit scales to comparisons, many at a time: folds, resamples and restarts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tripletlab.errors import InputError, check_choice, check_count
from tripletlab.scaling import layout
from tripletlab.scaling.kernels import embedding, losses, spectral
from tripletlab.scaling.kernels.compiling import in_threads
from tripletlab.scaling.kernels.lanes import WIDTH
from tripletlab.scaling.responses import Responses

METRICS = ("euclidean", "cityblock")
MAX_COMPONENTS = 1000
Seed = int | np.random.Generator | np.random.SeedSequence | None
ROUNDS = 6
JITTER = np.linspace(0.0, 1.0, WIDTH)


@dataclass(frozen=True)
class Objective:
    """What a fit minimises. The default is soft ordinal embedding."""

    loss: int = losses.SOFT_ORDINAL
    shape: float = 0.1
    """The loss's own setting."""
    size: float = 0.1
    """About how large coordinates come out, for the start."""
    ridge: float = 0.0
    """Times the sum of squared coordinates, added to the summed loss."""
    metric: str = "euclidean"
    tolerance: float = 1e-4
    max_iter: int = 1000

    def for_kernel(self) -> embedding.Objective:
        check_choice("metric", self.metric, METRICS)
        return self.loss, float(self.shape), float(self.ridge), self.metric == "cityblock"


class Fits(NamedTuple):
    scales: np.ndarray
    """(fits, stimuli, dimensions), centred."""
    stress: np.ndarray
    """(fits,) the objective divided by the weight of all comparisons."""
    n_iter: int


def fit_scales(
    responses: Responses,
    n_components: int,
    weights: np.ndarray | None = None,
    *,
    starts: int | None = None,
    seed: Seed = 0,
    init: np.ndarray | None = None,
    metric: str = "euclidean",
) -> np.ndarray:
    """Soft ordinal embeddings, (fits, stimuli, dimensions), one for each row of trial weights.

    Each is the best of ``starts`` starts made from its own trials alone, so a held-out trial has no
    influence on it. With ``init``, one scale or one for each fit, they start there instead.
    """
    objective = Objective(metric=metric)
    return minimise(responses, n_components, objective, weights, starts, seed, init).scales


def minimise(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray | None = None,
    starts: int | None = None,
    seed: Seed = 0,
    init: np.ndarray | None = None,
) -> Fits:
    """`fit_scales` for any objective, with the stress that each fit reached."""
    check_count("n_components", n_components, 1, MAX_COMPONENTS)
    weights = layout.check_weights(weights, len(responses))
    fits, shape = len(weights), (responses.n_stimuli, int(n_components))
    if init is not None:
        starts, init = 1, check_init(init, fits, shape)
    elif starts is None:
        starts = WIDTH if fits == 1 else 8 if n_components == 1 else 4
    check_count("starts", starts)
    pairs, compared = comparisons(responses)
    data = (shape[1], pairs, compared)
    packs = layout.packs(fits * starts)
    settings = (objective.for_kernel(), float(objective.tolerance), int(objective.max_iter))
    entropy = np.random.default_rng(seed).integers(2**63)

    def fit_pack(number: int) -> tuple[np.ndarray, np.ndarray, int]:
        fit, attempt = np.divmod(packs[number], starts)
        lanes = layout.abreast(weights[fit])
        if init is None:
            rng = np.random.default_rng([entropy, number])
            start = objective.size * _first_guess(shape, data, lanes, attempt, rng)
        else:
            start = layout.abreast(init[fit])
        best, values, _, steps = embedding.fit_abreast(start, *data, lanes, *settings)
        return layout.by_lane(best), values, steps

    points, values, steps = zip(*in_threads(fit_pack, range(len(packs))), strict=True)
    reached = np.concatenate(values)[: fits * starts].reshape(fits, starts)
    winners = reached.argmin(axis=1) + starts * np.arange(fits)
    scales = np.concatenate(points)[winners].reshape(fits, *shape).astype(float)
    weight = weights.sum(axis=1, dtype=float) * len(responses.question.inequalities())
    stress = reached.min(axis=1) / np.maximum(weight, 1e-300)
    return Fits(scales - scales.mean(axis=1, keepdims=True), stress, max(steps))


def comparisons(responses: Responses) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs, and for each comparison its (near pair, far pair, trial)."""
    pairs, index = layout.distinct_pairs(responses)
    places = responses.question.inequalities()
    compared = np.empty((len(index), len(places), 3), dtype=np.uint32)
    compared[..., :2] = index[:, places]
    compared[..., 2] = np.arange(len(index))[:, None]
    return pairs, compared.reshape(-1, 3)


def check_init(init: np.ndarray, fits: int, shape: tuple[int, int]) -> np.ndarray:
    init = np.asarray(init, dtype=float)
    if init.shape not in (shape, (1, *shape), (fits, *shape)) or not np.isfinite(init).all():
        raise InputError(
            f"init must hold finite coordinates of the shape {shape}, "
            f"a row for each stimulus, but has the shape {init.shape}."
        )
    return np.broadcast_to(init, (fits, *shape))


def _first_guess(
    shape: tuple[int, int],
    data: tuple[int, np.ndarray, np.ndarray],
    weights: np.ndarray,
    attempt: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Spectral starts. Later attempts at the same fit stray further from theirs."""
    guess, noise = rng.standard_normal((2, shape[0] * shape[1], WIDTH), dtype=np.float32)
    spectral.unfold(guess.ravel(), *data, weights, ROUNDS)
    stray = JITTER[attempt % WIDTH].astype(np.float32)
    return ((guess + stray * noise) / np.hypot(1, stray)).ravel()
