"""The part of one participant's results that comes from fitting a scale."""

import math
import warnings
from typing import Any

import numpy as np

from tripletlab.analysis.options import Options
from tripletlab.errors import InputError
from tripletlab.inference.attention import chance_limit, undecided
from tripletlab.inference.behaviour import (
    in_order,
    keeps_to_one_answer,
    source_of,
    usual_answer,
)
from tripletlab.inference.interpolation import interpolate_scale
from tripletlab.inference.quality import assess
from tripletlab.inference.stability import Stability, estimate_stability
from tripletlab.inference.violations import metric_violations
from tripletlab.report.sections import Results
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.sufficiency import why_no_scale
from tripletlab.storage.recording import Recording

_FROM_A_FIT = (
    "problem",
    "one_answer",
    "dimension",
    "dimension_at_least",
    "dimension_from",
    "trials_for_dimension",
    "design_assumption",
    "test_accuracy",
    "train_accuracy",
    "train_test_gap",
    "scale",
    "dimension_tests",
    "quality",
    "stability",
    "interpolation",
    "violations",
)


def fit_results(recording: Recording, options: Options) -> Results:
    """The scale, its dimension and its quality, or else the ``problem``. The rest is None."""
    return dict.fromkeys(_FROM_A_FIT) | _fit(recording, options)


def _fit(recording: Recording, options: Options) -> Results:
    responses = recording.responses
    fixed = 1 if options.estimator == "mlds" else options.dimension
    if problem := why_no_scale(responses, fixed or 1):
        return {"problem": problem}
    usual = usual_answer(recording)
    if usual and not usual["others"]:
        return _one_answer(recording, usual["share"])
    estimator = _estimator(responses, options)
    try:
        found = assess(
            responses, options.max_dim, options.seed, dimension=fixed, estimator=estimator
        )
    except InputError as error:
        return {"problem": str(error)}
    tests = {test.method: test for test in (found.default, found.published) if test}
    method = options.dimension_method or found.default.method
    dimension = fixed or tests[method].dimension
    if dimension != found.dimension and not fixed:
        found = assess(responses, options.max_dim, options.seed, dimension, estimator)
    quality = found.quality
    limit = chance_limit(responses, quality.effective_trials)
    if usual and keeps_to_one_answer(recording, quality.accuracy_as_shown):
        return _one_answer(recording, usual["share"])
    results: Results = {
        "test_accuracy": quality.test_accuracy,
        "train_accuracy": quality.train_accuracy,
        "train_test_gap": quality.train_test_gap,
        "quality": quality.to_dict() | {"chance_limit": limit},
    }
    if undecided(results["quality"]):
        return results | {"problem": _too_few(recording, results["quality"])}
    stability, notes = _stability(responses, dimension, options)
    summary, interpolation = stability.to_dict(), interpolate_scale(stability)
    if responses.ratings is not None:
        results["violations"] = metric_violations(responses, random_state=options.seed).to_dict()
    source = "choice" if fixed else method
    if found.default.assumed:
        source, results["design_assumption"] = "design", found.default.description
    tested = source == method
    needed = _trials_for_dimension(responses, results["quality"]) if tested else None
    return results | {
        "dimension": dimension,
        "dimension_at_least": tested and (tests[method].at_least or needed is not None),
        "trials_for_dimension": needed,
        "dimension_from": source,
        "dimension_tests": {
            name: test.to_dict() for name, test in tests.items() if not test.assumed
        },
        "scale": {
            "labels": responses.labels,
            "values": stability.scale,
            **(summary["intervals"]["90"] if stability.converged else {"low": None, "high": None}),
            "sd": stability.samples.std(axis=0) if stability.converged else None,
        },
        "stability": summary | {"estimator_notes": notes},
        "interpolation": interpolation and interpolation.to_dict(),
    }


def _one_answer(recording: Recording, share: float) -> Results:
    what = "key" if recording.question.picks else "rating"
    how_often = "throughout" if share == 1 else f"in {math.floor(100 * share)}% of the answers"
    text = f"There is one {what} {how_often}, so a scale would say nothing of the stimuli."
    if recording.sessions:
        text += " Check that the task was understood, and that every key works."
    elif recording.question.picks:
        text += (
            " Check --answer and --codes. If the table is sorted so that one column always holds "
            "the stimulus that was picked, give that column as --answer."
        )
    return {"problem": text, "one_answer": True}


def _too_few(recording: Recording, quality: Results) -> str:
    count, noun = quality["trials"], "entries" if source_of(recording) == "matrix" else "trials"
    text = (
        f"There are too few {noun} to tell these answers from guessing: a scale fitted to the "
        f"{count:,} has a held-out accuracy of {quality['test_accuracy']:.0%}, and guessing can "
        f"reach {min(quality['chance_limit'], 1):.0%}."
    )
    if in_order(recording):
        text += f" Collect {max(quality['recommended_trials'], 2 * count):,} or more."
    return text


def _trials_for_dimension(responses: Responses, quality: Results) -> int | None:
    """The trials it takes to show one more dimension, if these are fewer.

    For triplets that is 2 (d + 1) n ln n, the fewest at which the tests were validated.
    """
    n, dimension = responses.n_stimuli, quality["dimension"]
    if dimension == n - 1:
        return None  # n points span no more
    if responses.ratings is not None:
        pairs = np.unique(np.sort(responses.shown, axis=1), axis=0)
        if np.count_nonzero(pairs[:, 0] != pairs[:, 1]) == math.comb(n, 2):
            return None
    needed = math.ceil(quality["recommended_trials"] * math.log(2) * (dimension + 1) / dimension)
    return needed if len(responses) < needed else None


def _estimator(responses: Responses, options: Options) -> Any:
    """What fits the scale that is shown, or None for the observer model and for ratings."""
    by_default = options.estimator is None and options.stability_method in (None, "posterior")
    if by_default or responses.ratings is not None:
        return None
    from tripletlab.scaling import estimators  # scikit-learn is slow to import

    return getattr(estimators, (options.estimator or "soe").upper())(random_state=options.seed)


def _stability(
    responses: Responses, dimension: int, options: Options
) -> tuple[Stability, list[str]]:
    """The scale with its uncertainty, and whatever its estimator warned of."""
    estimator = None
    if options.estimator not in (None, "soe"):  # SOE is built in, and resamples faster that way
        estimator = _estimator(responses, options).set_params(n_components=dimension)
    method = options.stability_method or ("bootstrap" if options.estimator else "posterior")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = estimate_stability(responses, dimension, method, options.seed, estimator=estimator)
    notes = dict.fromkeys(str(each.message) for each in caught if each.category is UserWarning)
    return found, [note for note in notes if note not in found.notes]
