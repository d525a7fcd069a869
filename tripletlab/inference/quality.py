"""How well a scale predicts the answers, and whether the data are too few or too noisy."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from tripletlab.errors import check_count
from tripletlab.inference.dimension import DimensionTests
from tripletlab.inference.dimension.choices import ChoiceModel
from tripletlab.inference.dimension.information import ChoiceInformation
from tripletlab.inference.dimension.rated import RatingModel
from tripletlab.inference.dimension.result import DimensionEstimate
from tripletlab.inference.folds import CrossValidation, rating_accuracy
from tripletlab.inference.misfit import Misfit, poorly_predicted
from tripletlab.inference.plain import Plain
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.observer import draw_answers
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.seeds import RandomState
from tripletlab.scaling.sufficiency import require_scale

LOW_ACCURACY = 0.7
LARGE_GAP = 0.1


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
) -> Assessment:
    """Run both tests, and judge the scale in ``dimension`` or else in the one the default finds."""
    responses = as_responses(data)
    tests = DimensionTests(responses, max_dim, random_state)
    if dimension is not None:
        check_count("dimension", dimension, 1, responses.n_stimuli - 1)
        require_scale(responses, dimension)
    default = tests.run("likelihood")
    published = tests.run("accuracy") if responses.ratings is None else None
    dimension = dimension or default.dimension
    return Assessment(dimension, default, published, _quality(tests, dimension))


def _quality(tests: DimensionTests, dimension: int) -> Quality:
    responses, model, worth = tests.responses, tests.model, 1.0
    reweighted, held_out = False, None
    misfits: tuple[Misfit, ...] = ()
    if isinstance(model, RatingModel):
        train, test = rating_accuracy(responses, dimension, tests.rng)
        as_shown = test
    else:
        train, test = tests.folds.accuracy(dimension).mean(axis=1)
        as_shown, held_out = test, tests.folds.held_out(dimension)
        misfits = poorly_predicted(responses, model.observer(dimension).theta, tests.rng)
        reweighted = responses.adaptive is not None and bool(responses.adaptive.any())
        if reweighted:
            twin = _random_twin(model, dimension, tests.rng)
            train, test = CrossValidation(twin, tests.rng, 2).accuracy(dimension).mean(axis=1)
            worth = len(twin) / len(responses)

    n, question = responses.n_stimuli, responses.question
    # A trial is worth as many triplets as the square root of the comparisons it yields.
    worth *= math.sqrt(max(len(question.inequalities()), 1))
    recommended = math.ceil(2 * dimension * n * math.log2(n) / worth)
    return Quality(
        dimension=dimension,
        test_accuracy=float(test),
        train_accuracy=float(train),
        train_test_gap=float(train - test),
        reweighted=reweighted,
        accuracy_as_shown=float(as_shown),
        too_noisy=bool(test < LOW_ACCURACY),
        too_few=bool(len(responses) < recommended or train - test > LARGE_GAP),
        trials=len(responses),
        recommended_trials=recommended,
        poorly_predicted=misfits,
        held_out=held_out,
    )


def _random_twin(model: ChoiceModel, dimension: int, rng: np.random.Generator) -> Responses:
    """A session of random trials, as informative as the real one, by the fitted observer.

    Adaptive trials are hard on purpose, so the accuracy on them says little about the observer.
    """
    responses, observer = model.responses, model.observer(dimension)
    n, size = responses.n_stimuli, responses.question.size

    def session(trials: int) -> Responses:
        shown = np.array([rng.choice(n, size, replace=size > n) for _ in range(trials)])
        unanswered = replace(responses, shown=shown, adaptive=None)
        return draw_answers(unanswered, observer.theta, rng)

    random = ChoiceInformation(session(len(responses)))(observer.scale, observer.theta[-2])
    ratio = np.einsum("iaa->", observer.information) / max(np.einsum("iaa->", random), 1e-12)
    return session(round(len(responses) * np.clip(ratio, 1, 5)))
