"""How well a scale predicts the answers, and whether the data are too few or too noisy."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from tripletlab.errors import check_count
from tripletlab.inference.alignment import standardize
from tripletlab.inference.dimension import DimensionTests
from tripletlab.inference.dimension.choices import ChoiceModel, Mode
from tripletlab.inference.dimension.information import ChoiceInformation
from tripletlab.inference.dimension.rated import RatingModel
from tripletlab.inference.dimension.result import DimensionEstimate
from tripletlab.inference.folds import CrossValidation, rating_accuracy
from tripletlab.inference.identification import require_identified
from tripletlab.inference.misfit import Misfit, poorly_predicted
from tripletlab.inference.plain import Plain
from tripletlab.inference.stability.bootstrap import Fitter
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.kernels.posterior import EXPONENT, REPEAT
from tripletlab.scaling.observer import draw_answers, fit_observer
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.seeds import RandomState
from tripletlab.scaling.sufficiency import require_scale

LOW_ACCURACY = 0.7
LARGE_GAP = 0.1
_REPEATS = 3  # of the cross-validation


@dataclass(frozen=True)
class Quality(Plain):
    """Accuracies are shares of pairwise comparisons, so chance is 0.5 in every task."""

    dimension: int
    test_accuracy: float
    train_accuracy: float
    train_test_gap: float
    """Near 0 when more trials would hardly change the scale."""
    reweighted: bool
    """Whether the three figures above are those of random trials in place of the adaptive ones."""
    accuracy_as_shown: float
    """The held-out accuracy on the trials that the observer saw."""
    effective_trials: float
    """How many fresh trials these are worth, given how often the observer repeats an answer."""
    too_noisy: bool
    too_few: bool
    trials: int
    recommended_trials: int
    poorly_predicted: tuple[Misfit, ...]
    held_out: np.ndarray | None = field(repr=False, compare=False)
    """(trials,) how well each answer was predicted when held out. None for ratings."""


@dataclass(frozen=True)
class Assessment(Plain):
    """Both dimension tests, and the quality of the scale."""

    dimension: int
    default: DimensionEstimate
    published: DimensionEstimate | None
    """The accuracy test. None for ratings."""
    quality: Quality


def assess(
    data: Responses | ArrayLike,
    max_dim: int | None = None,
    random_state: RandomState = None,
    dimension: int | None = None,
    estimator: Any = None,
) -> Assessment:
    """Run both dimension tests, and judge how well the scale predicts held-out answers.

    Parameters
    ----------
    data : Responses or array_like
        Trials of any task, or rows of triplets or quadruplets.
    max_dim : int, optional
        As for `estimate_dimension`.
    random_state : int or numpy.random.Generator, optional
        A seed makes the result repeatable.
    dimension : int, optional
        Judge a scale of this many dimensions. By default it has those that the default test finds.
    estimator : estimator, optional
        Judge the scale of this estimator, such as ``tl.STE()``, whatever its ``n_components``. By
        default the scale is that of the observer model, which `estimate_stability` samples.

    Returns
    -------
    Assessment
        With the fields ``default``, ``published`` and ``quality``.
    """
    tests = DimensionTests(as_responses(data), max_dim, random_state)
    responses = tests.responses
    if dimension is not None:
        check_count("dimension", dimension, 1, responses.n_stimuli - 1)
        require_scale(responses, dimension)
        require_identified(responses, dimension)
    default = tests.run("likelihood")
    published = tests.run("accuracy") if responses.ratings is None else None
    dimension = dimension or default.dimension
    return Assessment(dimension, default, published, _quality(tests, dimension, estimator))


def _quality(tests: DimensionTests, dimension: int, estimator: Any) -> Quality:
    responses, model, worth = tests.responses, tests.model, 1.0
    reweighted, held_out = False, None
    misfits: tuple[Misfit, ...] = ()
    if isinstance(model, RatingModel):
        train, test = rating_accuracy(responses, dimension, tests.rng)
        as_shown, effective = test, float(responses.n_distinct)
    else:
        observer = model.observer(dimension)
        train, test, held_out = _cross_validate(tests.folds, observer, estimator, tests.rng)
        as_shown, misfits = test, poorly_predicted(responses, observer.theta, tests.rng)
        effective = float(responses.effective_weights(expit(observer.theta[REPEAT])).sum())
        reweighted = responses.adaptive is not None and bool(responses.adaptive.any())
        if reweighted:
            twin = _random_twin(model, dimension, tests.rng)
            folds = CrossValidation(twin, tests.rng, _REPEATS)
            train, test, _ = _cross_validate(folds, observer, estimator, tests.rng)
            worth = len(twin) / len(responses)

    n, question = responses.n_stimuli, responses.question
    # A trial is worth as many triplets as the square root of the comparisons it yields.
    worth *= math.sqrt(max(len(question.inequalities()), 1))
    if isinstance(model, ChoiceModel):
        worth *= effective / len(responses)
    recommended = math.ceil(2 * dimension * n * math.log2(n) / worth)
    return Quality(
        dimension=dimension,
        test_accuracy=float(test),
        train_accuracy=float(train),
        train_test_gap=float(train - test),
        reweighted=reweighted,
        accuracy_as_shown=float(as_shown),
        effective_trials=effective,
        too_noisy=bool(test < LOW_ACCURACY),
        too_few=bool(len(responses) < recommended or train - test > LARGE_GAP),
        trials=len(responses),
        recommended_trials=recommended,
        poorly_predicted=misfits,
        held_out=held_out,
    )


def _cross_validate(
    folds: CrossValidation, observer: Mode, estimator: Any, rng: np.random.Generator
) -> tuple[float, float, np.ndarray]:
    """The mean accuracy in training and held out, and that of each trial when held out."""
    responses, dimension = folds.responses, observer.scale.shape[1]
    masks = folds.masks[: _REPEATS * folds.n_folds]
    starts = folds.scales(dimension)[: len(masks)]
    if estimator is None:
        starts = standardize(starts) * observer.spread
        settings = {"spread": observer.spread, "exponent": observer.theta[EXPONENT]}
        scales = fit_observer(responses, dimension, masks, init=starts, **settings).scales
    else:
        fitter = Fitter(responses, dimension, estimator, rng)
        scales = np.array([fitter.refit(np.flatnonzero(mask)) for mask in masks])
    by_fit, held_out = folds.score(scales)
    return by_fit[0].mean(), by_fit[1].mean(), held_out


def _random_twin(model: ChoiceModel, dimension: int, rng: np.random.Generator) -> Responses:
    """A session of random trials, as informative as the real one, by the fitted observer.

    Adaptive trials are hard on purpose, so the accuracy on them says little about the observer.
    """
    responses, observer = model.responses, model.observer(dimension)
    n, size = responses.n_stimuli, responses.question.size

    def session(trials: int) -> Responses:
        shown = np.array([rng.choice(n, size, replace=size > n) for _ in range(trials)])
        if responses.order is not None:
            roles = [1, 0, 2] if responses.question.has_reference else [0, 1, 2, 3]
            shown = responses.order[np.sort(shown)[:, roles]]
        picked = np.resize(responses.picked, (trials, responses.question.picks))
        unanswered = replace(responses, shown=shown, picked=picked, adaptive=None)
        return draw_answers(unanswered, observer.theta, rng)

    random = ChoiceInformation(session(len(responses)))(observer.scale, observer.theta)
    ratio = np.einsum("iaa->", observer.information) / max(np.einsum("iaa->", random), 1e-12)
    return session(round(len(responses) * np.clip(ratio, 1, 5)))
