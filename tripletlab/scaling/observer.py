"""Fit the observer model of `likelihood`, and predict answers with it."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from tripletlab.errors import InputError, check_count, check_number
from tripletlab.scaling import layout
from tripletlab.scaling.fitting import MAX_COMPONENTS, Seed, check_init, fit_scales
from tripletlab.scaling.kernels import posterior
from tripletlab.scaling.kernels.choice import recipe_for
from tripletlab.scaling.kernels.compiling import in_threads
from tripletlab.scaling.kernels.lanes import WIDTH
from tripletlab.scaling.kernels.posterior import EXPONENT, LAPSE, N_NOISE, REPEAT
from tripletlab.scaling.likelihood import earlier_showings, metric_of
from tripletlab.scaling.questions import Question
from tripletlab.scaling.responses import Responses, repeat_answers

MAX_ANSWERS = 50_000
_START_DISTANCE = 3.0  # between typical stimuli, in units of noise
_START_LAPSE, _START_REPEAT = 0.03, 0.25


@dataclass(frozen=True)
class ObserverFits:
    """Posterior modes, one for each row of weights."""

    theta: np.ndarray
    """(fits, stimuli * dimensions + 3)"""
    log_posterior: np.ndarray
    n_stimuli: int

    @property
    def scales(self) -> np.ndarray:
        return self.theta[:, :-N_NOISE].reshape(len(self.theta), self.n_stimuli, -1)

    @property
    def exponent(self) -> np.ndarray:
        return self.theta[:, EXPONENT]

    @property
    def lapse(self) -> np.ndarray:
        return expit(self.theta[:, LAPSE])

    @property
    def repeat(self) -> np.ndarray:
        return expit(self.theta[:, REPEAT])


def fit_observer(
    responses: Responses,
    n_components: int,
    weights: np.ndarray | None = None,
    *,
    spread: float | np.ndarray = 3.0,
    exponent: float | None = None,
    lapse: float | None = None,
    init: np.ndarray | None = None,
    seed: Seed = 0,
    starts: int | None = None,
    tolerance: float = 1e-5,
    max_iter: int = 500,
) -> ObserverFits:
    """The most probable scale and noise for each row of trial weights.

    ``spread`` is the prior standard deviation of a coordinate, for all fits or for each. The
    ``exponent`` and ``lapse`` are learnt unless given. ``init`` holds scales in units of noise, or
    whole parameter vectors; without it, each fit starts at the soft ordinal embedding of its own
    trials, the best of ``starts``.
    """
    check_count("n_components", n_components, 1, MAX_COMPONENTS)
    check_count("max_iter", max_iter)
    weights = layout.check_weights(weights, len(responses))
    fits, n = len(weights), responses.n_stimuli
    if not np.all(np.asarray(spread) > 0):
        raise InputError(f"spread must be above 0, but got {spread!r}.")
    if init is None:
        init = fit_scales(responses, n_components, weights, starts=starts, seed=seed)
        typical = np.sqrt(2 * init.var(axis=1, ddof=1).sum(axis=1))
        init *= _START_DISTANCE / np.maximum(typical, 1e-12)[:, None, None]

    # In these units the noise parameters are about as stiff as a coordinate.
    settings = np.empty((fits, 7))
    settings[:, 0] = 1 / np.square(spread)
    settings[:, 5:] = logit(_START_REPEAT), 1
    settings[:, 1:5] = posterior.EXPONENT_MEAN, (n * n_components) ** -0.5, logit(_START_LAPSE), 1
    init = np.asarray(init)
    if init.ndim < 3 and init.shape[-1] == n * n_components + N_NOISE:
        settings[:, 1::2] = init[..., -N_NOISE:]
        init = init[..., :-N_NOISE].reshape(-1, n, n_components)
    if exponent is not None:
        check_number("exponent", exponent, -1, 3)
        settings[:, 1:3] = exponent, 0
    if lapse is not None:
        check_number("lapse", lapse, 0, 0.99)
        settings[:, 3:5] = logit(max(lapse, 1e-6)), 0
    scales = check_init(init, fits, (n, n_components)).reshape(fits, -1)
    theta, value, _ = _climb(responses, scales, weights, settings, tolerance, max_iter)
    theta[:, -N_NOISE:] = settings[:, 1::2] + settings[:, 2::2] * theta[:, -N_NOISE:]
    return ObserverFits(theta, -value, n)


def trial_log_likelihoods(responses: Responses, thetas: np.ndarray) -> np.ndarray:
    """(parameter vectors, trials): the log probability of each answer."""
    thetas = np.atleast_2d(thetas)
    settings = np.zeros((len(thetas), 7))
    settings[:, 1::2] = thetas[:, -N_NOISE:]
    weights = np.broadcast_to(np.float32(0), (len(thetas), len(responses)))
    return _climb(responses, thetas[:, :-N_NOISE], weights, settings, 0.0, 1)[2].astype(float)


def possible_answers(question: Question) -> np.ndarray:
    """(answers, picks): every answer that the question allows."""
    if -recipe_for(question).log_chance > np.log(MAX_ANSWERS):
        raise InputError(
            f"A {question.name} trial has more than {MAX_ANSWERS:,} possible answers, too many to "
            "list. Show or rank fewer stimuli."
        )
    arrange = itertools.permutations if question.ranked else itertools.combinations
    return np.array(list(arrange(range(len(question.pairs)), question.picks)))


def answer_probabilities(
    question: Question, shown: np.ndarray, thetas: np.ndarray, n_stimuli: int
) -> np.ndarray:
    """(parameter vectors, trials, answers), in the order of `possible_answers`."""
    answers = possible_answers(question)
    shown, picked = np.repeat(shown, len(answers), axis=0), np.tile(answers, (len(shown), 1))
    imagined = Responses(question, shown, picked, ("",) * n_stimuli)
    forgetful = np.array(thetas, dtype=float, ndmin=2)
    forgetful[:, REPEAT] = -np.inf
    p = np.exp(trial_log_likelihoods(imagined, forgetful))
    p = p.reshape(len(p), -1, len(answers))
    return p / (p @ np.ones(len(answers)))[..., None]


def draw_answers(responses: Responses, theta: np.ndarray, rng: np.random.Generator) -> Responses:
    """The same trials, answered by the observer that ``theta`` describes."""
    question, scale = responses.question, theta[:-N_NOISE].reshape(responses.n_stimuli, -1)
    first, second = (responses.shown[:, side] for side in np.array(question.pairs).T)
    typical = np.sqrt(2 * scale.var(axis=0, ddof=1).sum())
    ratios = np.linalg.norm(scale[first] - scale[second], axis=-1) / typical
    logged, exponent = np.log(np.hypot(ratios, posterior.FLOOR)), theta[EXPONENT]
    felt = typical * (np.expm1(exponent * logged) / exponent if exponent else logged)
    felt[rng.logistic(size=len(felt)) < theta[LAPSE]] = 0  # a lapse leaves only the noise
    fresh = replace(responses, picked=question.answer(felt + rng.normal(0, 0.5**0.5, felt.shape)))
    odds = fresh.earlier_showings[:, 0] * np.exp(theta[REPEAT])
    return repeat_answers(fresh, odds / (1 + odds), rng)


def _climb(
    responses: Responses,
    scales: np.ndarray,
    weights: np.ndarray,
    settings: np.ndarray,
    tolerance: float,
    max_iter: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What `posterior.fit_abreast` returns, with a row for each of any number of fits."""
    dims, left_over = divmod(scales.shape[1], responses.n_stimuli)
    if left_over or not dims:
        raise InputError(
            f"{scales.shape[1]} coordinates are no scale of {responses.n_stimuli} stimuli."
        )
    data, earlier = layout.distinct_pairs(responses), earlier_showings(responses)
    model = (
        np.repeat(earlier.astype(np.float32), WIDTH),
        recipe_for(responses.question),
        metric_of(responses),
    )

    def climb_pack(fit: np.ndarray) -> list[np.ndarray]:
        start = layout.abreast(np.column_stack([scales[fit], np.zeros((WIDTH, N_NOISE))]))
        lanes, chosen = layout.abreast(weights[fit]), layout.abreast(settings[fit])
        found = posterior.fit_abreast(
            start, dims, *data, lanes, *model, chosen, float(tolerance), int(max_iter)
        )
        return [layout.by_lane(rows) for rows in found]

    found = zip(*in_threads(climb_pack, layout.packs(len(scales))), strict=True)
    theta, value, each = (np.concatenate(parts)[: len(scales)] for parts in found)
    return theta.astype(float), value[:, 0].astype(float), each
