"""Fit many scales to comparisons, sixteen at a time: folds, resamples and restarts."""

from typing import NamedTuple

import numpy as np

from tripletlab.errors import check_count
from tripletlab.scaling.checks import MAX_COMPONENTS, check_init, check_weights
from tripletlab.scaling.kernels import embedding, layout, spectral
from tripletlab.scaling.kernels.compiling import in_threads
from tripletlab.scaling.kernels.lanes import WIDTH
from tripletlab.scaling.kernels.objective import Fits, Objective, Seed
from tripletlab.scaling.kernels.pairs import comparisons
from tripletlab.scaling.responses import Responses

_ROUNDS = 3  # of the spectral start's iteration
_STRAY = np.array([0, 1, 0.5, 3, 0.3, 9, 0.7, 2, 0.2, 9, 1.5, 9, 0.4, 4, 1, 9], dtype=np.float32)
"""For each attempt at a fit, the noise added to its spectral start. At 9 it is all but random."""
_SHAKES = 3 * np.linspace(0, 1, WIDTH, dtype=np.float32) ** 1.7  # as shares of the scale's size
_MAX_SHAKES = 6
_CONSENSUS = 13  # of sixteen starts, ending at the same stress


def minimise(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray | None = None,
    starts: int | None = None,
    seed: Seed = 0,
    init: np.ndarray | None = None,
) -> Fits:
    """`fitting.fit_scales` for any objective, with the stress that each fit reached."""
    check_count("n_components", n_components, 1, MAX_COMPONENTS)
    weights = check_weights(weights, len(responses))
    fits, shape = len(weights), (responses.n_stimuli, int(n_components))
    if init is not None:
        starts, init = 1, check_init(init, fits, shape)
    elif starts is None:
        starts = WIDTH if fits == 1 else 8 if n_components == 1 else 4
    check_count("starts", starts)
    data = (shape[1], *comparisons(responses))
    packs, rng = layout.packs(fits * starts), np.random.default_rng(seed)
    generators = rng.spawn(len(packs)) if len(packs) > 1 else [rng]

    def fit_pack(number: int) -> tuple[np.ndarray, np.ndarray, int]:
        fit, attempt = np.divmod(packs[number], starts)
        pack = _Pack(*data, layout.to_lanes(weights[fit]), objective, generators[number])
        if init is not None:
            return pack.descend(layout.to_lanes(init[fit]), objective.tolerance)
        found = pack.descend(pack.first_guess(shape[0], attempt), objective.tolerance)
        return pack.shake(*found) if starts % WIDTH == 0 else found

    points, values, steps = zip(*in_threads(fit_pack, range(len(packs))), strict=True)
    reached = np.concatenate(values)[: fits * starts].reshape(fits, starts)
    winners = reached.argmin(axis=1) + starts * np.arange(fits)
    scales = np.concatenate(points)[winners].reshape(fits, *shape).astype(float)
    weight = weights.sum(axis=1, dtype=float) * len(responses.question.inequalities())
    stress = reached.min(axis=1) / np.maximum(weight, 1e-300)
    return Fits(scales - scales.mean(axis=1, keepdims=True), stress, max(steps))


class _Pack(NamedTuple):
    """Sixteen fits at once. Its results are (points by lane, their values, evaluations made)."""

    dims: int
    pairs: np.ndarray
    compared: np.ndarray
    weights: np.ndarray
    objective: Objective
    rng: np.random.Generator

    def first_guess(self, n_stimuli: int, attempt: np.ndarray) -> np.ndarray:
        guess, noise = self.rng.standard_normal((2, n_stimuli * self.dims, WIDTH), np.float32)
        spectral.unfold(guess.ravel(), self.dims, self.pairs, self.compared, self.weights, _ROUNDS)
        stray = _STRAY[attempt % WIDTH]
        return ((guess + stray * noise) * (float(self.objective.size) / np.hypot(1, stray))).ravel()

    def descend(self, start: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray, int]:
        problem = (self.dims, self.pairs, self.compared, self.weights, self.objective.for_kernel())
        limits = (float(tolerance), int(self.objective.max_iter))
        points, values, _, steps = embedding.fit_batch(start, *problem, *limits)
        return layout.from_lanes(points), values, steps

    def shake(
        self, points: np.ndarray, values: np.ndarray, steps: int
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Where starts of one fit ended in different minima, look around the best for a better."""
        patience = 2 if self.dims == 1 else 1  # on a line, stimuli cannot pass round each other
        for _ in range(_MAX_SHAKES):
            lowest, leader = values.min(), points[values.argmin(), :, None]
            if lowest < 1e-8 or (values < 1.002 * lowest).sum() >= _CONSENSUS:
                break
            noise = self.rng.standard_normal((len(leader), WIDTH), np.float32)
            start = leader + leader.std() * _SHAKES * noise
            points, values, more = self.descend(start.ravel(), self.objective.tolerance / 5)
            steps += more
            patience -= values.min() > 0.998 * lowest
            if not patience:
                break
        return points, values, steps
