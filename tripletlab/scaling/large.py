"""One fit to very many comparisons, from one start, in memory that grows only with the data."""

import numpy as np
from scipy import sparse
from tqdm import tqdm

from tripletlab.scaling import layout
from tripletlab.scaling.fitting import Fits, Objective, Seed, comparisons
from tripletlab.scaling.kernels import embedding
from tripletlab.scaling.responses import Responses

_STEPS = 25  # between updates of the progress bar, which is also when Ctrl-C is heard
_ROUNDS = 12


def is_large(responses: Responses, n_components: int) -> bool:
    """Whether sixteen starts abreast would outgrow the processor's cache."""
    n, question = responses.n_stimuli, responses.question
    pairs = min(n * (n - 1) // 2, len(responses) * len(question.pairs))
    return pairs * (n_components + 4) > 2e6 or len(responses) * len(question.inequalities()) > 2e6


def minimise_large(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray,
    seed: Seed = 0,
    init: np.ndarray | None = None,
) -> Fits:
    """As `fitting.minimise`, for one row of weights. The lanes share out the comparisons."""
    shape = (responses.n_stimuli, int(n_components))
    pairs, compared = comparisons(responses)
    weights = weights[compared[:, 2]]
    if init is None:
        init = objective.size * first_guess(shape, pairs, compared, weights, seed)
    index, rows = layout.across(compared[:, :2])
    compared = np.column_stack([rows, np.arange(len(rows), dtype=np.uint32)])
    data = (shape, pairs, index, compared, layout.padded(weights, np.float32))
    point, done, value = layout.padded(init.ravel(), np.float32), 0, np.inf
    with tqdm(desc="Fitting", unit=" steps", delay=3, leave=False, disable=None) as bar:
        while done < objective.max_iter:
            allowed, before = min(_STEPS, objective.max_iter - done), value
            point, values, _, steps = embedding.fit_alone(
                point, *data, objective.for_kernel(), float(objective.tolerance), allowed
            )
            done, value = done + steps, float(values[0])
            bar.update(steps)
            if steps < allowed or before - value < objective.tolerance * steps * value:
                break
    scale = point[: init.size].reshape(1, *shape).astype(float)
    return Fits(scale - scale.mean(axis=1), np.array([value / weights.sum(dtype=float)]), done)


def first_guess(
    shape: tuple[int, int], pairs: np.ndarray, compared: np.ndarray, weights: np.ndarray, seed: Seed
) -> np.ndarray:
    """The start that `kernels.spectral` describes, for one scale."""
    near, far = (np.bincount(compared[:, side], weights, len(pairs)) for side in (0, 1))
    scores = ((near - far) / (near + far + 1)).astype(np.float32)
    upper = sparse.csr_array((scores, pairs.T.astype(np.int32)), shape=(shape[0], shape[0]))
    guess = np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)
    strengths = np.zeros(shape[1], dtype=np.float32)
    for _ in range(_ROUNDS if shape[1] < shape[0] else 0):
        image = upper @ guess + upper.T @ guess + 0.3 * strengths * guess
        guess, triangle = np.linalg.qr(image - image.mean(axis=0))
        strengths = np.abs(triangle.diagonal())
    return guess / guess.std()
