"""One fit from one start: for losses that need no more, and for very many comparisons."""

import numpy as np
from scipy import sparse
from tqdm import tqdm

from tripletlab.scaling.kernels import embedding, gram, layout, spectral
from tripletlab.scaling.kernels.lanes import WIDTH
from tripletlab.scaling.kernels.objective import Fits, Objective, Seed
from tripletlab.scaling.kernels.pairs import comparisons
from tripletlab.scaling.responses import Responses

_STEPS = 25  # between updates of the progress bar, which is also when Ctrl-C is heard
_ROUNDS = 10


def is_large(responses: Responses, n_components: int) -> bool:
    """Whether sixteen starts at once would outgrow the processor's cache."""
    n, question = responses.n_stimuli, responses.question
    pairs = min(n * (n - 1) // 2, len(responses) * len(question.pairs))
    return pairs * (n_components + 4) > 2e6 or len(responses) * len(question.inequalities()) > 2e6


def minimise_single(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray,
    seed: Seed = 0,
    init: np.ndarray | None = None,
) -> Fits:
    """As `batch.minimise`, for one row of weights. The lanes share out the comparisons."""
    init, data = _lay_out(responses, n_components, objective, weights, seed, init)
    large = is_large(responses, n_components)
    point, done, value = layout.padded(init.ravel(), np.float32), 0, np.inf
    stretch, hidden = (_STEPS, None) if large else (objective.max_iter, True)
    with tqdm(desc="Fitting", unit=" steps", delay=3, leave=False, disable=hidden) as bar:
        while done < objective.max_iter:
            allowed, before = min(stretch, objective.max_iter - done), value
            point, values, _, steps = embedding.fit_single(
                point,
                init.shape,
                *data,
                objective.for_kernel(),
                float(objective.tolerance),
                allowed,
            )
            done, value = done + steps, float(values[0])
            bar.update(steps)
            if steps < allowed or before - value < objective.tolerance * steps * value:
                break
    scale = point[: init.size].reshape(1, *init.shape).astype(float)
    return Fits(scale - scale.mean(axis=1), np.array([value / data[-1].sum(dtype=float)]), done)


def minimise_projected(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray,
    seed: Seed = 0,
    init: np.ndarray | None = None,
) -> Fits:
    """As `minimise_single` for the logistic loss, by projected steps on the Gram matrix."""
    init, data = _lay_out(responses, n_components, objective, weights, seed, init)
    start = np.ascontiguousarray(init - init.mean(axis=0), dtype=float)
    limits = (float(objective.ridge), float(objective.tolerance), int(objective.max_iter))
    scale, value, steps = gram.fit_projected(start, *data, *limits)
    stress = value / data[-1].sum(dtype=float)
    return Fits((scale - scale.mean(axis=0))[None], np.array([stress]), steps)


def _lay_out(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray,
    seed: Seed,
    init: np.ndarray | None,
) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
    """The start, and the pairs, their places, the comparisons and their weights."""
    pairs, compared = comparisons(responses)
    if init is None:
        shape = (responses.n_stimuli, int(n_components))
        guess = first_guess if is_large(responses, n_components) else _quick_first_guess
        init = objective.size * guess(shape, pairs, compared, weights, seed)
    weights = layout.padded(weights.take(compared[:, 2]), np.float32)
    index, rows = layout.across(compared[:, :2])
    compared = np.column_stack([rows, np.arange(len(rows), dtype=np.uint32)])
    return init, (pairs, index, compared, weights)


def _quick_first_guess(
    shape: tuple[int, int], pairs: np.ndarray, compared: np.ndarray, weights: np.ndarray, seed: Seed
) -> np.ndarray:
    """Of sixteen spectral starts, the first: quicker than `first_guess`, in more memory."""
    start = np.random.default_rng(seed).standard_normal(shape, np.float32)
    guess, lanes = np.repeat(start, WIDTH), np.repeat(weights.astype(np.float32), WIDTH)
    spectral.unfold(guess, shape[1], pairs, compared, lanes, _ROUNDS)
    return guess[::WIDTH].reshape(shape)


def first_guess(
    shape: tuple[int, int], pairs: np.ndarray, compared: np.ndarray, weights: np.ndarray, seed: Seed
) -> np.ndarray:
    """The start that `kernels.spectral` describes, for one scale."""
    weights = weights.take(compared[:, 2])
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
