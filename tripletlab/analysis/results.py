"""Everything that one participant's report shows, as plain JSON values."""

import math
import warnings
from collections import Counter

import numpy as np

from tripletlab.analysis.doubts import find_doubts
from tripletlab.analysis.finding import state_finding
from tripletlab.analysis.methods import state_methods
from tripletlab.analysis.options import Options
from tripletlab.errors import InputError
from tripletlab.inference.attention import chance_limit, reversal, seems_to_guess, undecided
from tripletlab.inference.behaviour import (
    in_order,
    keeps_to_one_answer,
    source_of,
    summarize_behaviour,
    usual_answer,
)
from tripletlab.inference.interpolation import interpolate_scale
from tripletlab.inference.plain import plain
from tripletlab.inference.quality import assess
from tripletlab.inference.stability import Stability, estimate_stability
from tripletlab.inference.timing import openings, summarize_timing
from tripletlab.inference.tracking import summarize_tracking
from tripletlab.inference.violations import metric_violations
from tripletlab.report.sections import Results
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.scoring import trial_accuracy
from tripletlab.scaling.sufficiency import why_no_scale
from tripletlab.storage.recording import Recording

_FROM_A_FIT = (
    "problem",
    "one_answer",
    "dimension",
    "dimension_at_least",
    "dimension_from",
    "trials_for_dimension",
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


def compute_results(recording: Recording, options: Options | None = None) -> Results:
    """Analyse one participant. Data that carry no scale give a ``problem``, not an error."""
    options = options or Options()
    responses = recording.responses
    if responses.ratings is not None and (
        options.estimator or options.dimension_method == "accuracy"
    ):
        raise InputError(
            "Estimators and the accuracy test need comparisons. Leave them out for ratings."
        )
    results = {"participant": recording.participant, **dict.fromkeys(_FROM_A_FIT)}
    results |= _fit(recording, options)
    results |= _describe(recording)
    results["behaviour"] = _behaviour(recording, results, options.seed)
    results["timing"] = summarize_timing(recording)
    results["tracking"] = summarize_tracking(recording)
    results = plain(results | {"options": options})
    doubts = find_doubts(results)
    words = {
        "finding": state_finding(results),
        "warnings": [doubt.warning for doubt in doubts if doubt.warning],
        "doubts": [doubt.label for doubt in doubts],
        "methods": state_methods(results, recording),
    }
    return words | results


def _describe(recording: Recording) -> Results:
    trials, sessions = recording.trials, recording.sessions
    adaptive, left_out = recording.responses.adaptive, Counter(recording.left_out)
    main = trials["kind"] == "main"
    left_out.update(f"{kind} trials" for kind in trials.loc[~main, "kind"])
    left_out["unanswered trials"] += int((main & ~trials["answered"]).sum())
    left_out["damaged journal records"] += sum(s.get("damaged_records", 0) for s in sessions)
    displays = [opening["display"] for _, opening in openings(recording)]
    marks = [display["calibrated"] for display in displays if "calibrated" in display]
    return {
        "experiment": sessions[0]["experiment"] if sessions else None,
        "task": recording.question.name,
        "source": source_of(recording),
        "in_order": in_order(recording),
        "simulated": recording.simulated,
        "calibrated": all(marks) if marks else None,
        "finished": all(session["finished"] for session in sessions) if sessions else None,
        "n_trials": len(recording.responses),
        "n_active_trials": 0 if adaptive is None else int(adaptive.sum()),
        "left_out": dict(+left_out),
        "labels": recording.labels,
        "parameters": {
            str(name): [
                value if isinstance(value, int | float | None) else str(value)
                for value in column.astype(object).where(column.notna(), None).tolist()
            ]
            for name, column in recording.parameters.items()
        },
        "sources": recording.sources,
        "sessions": sessions,
    }


def _fit(recording: Recording, options: Options) -> Results:
    responses = recording.responses
    fixed = 1 if options.estimator == "mlds" else options.dimension
    if problem := why_no_scale(responses, fixed or 1):
        return {"problem": problem}
    usual = usual_answer(recording)
    if usual and not usual["others"]:
        return _one_answer(recording, usual["share"])
    try:
        found = assess(responses, options.max_dim, options.seed, dimension=fixed)
    except InputError as error:
        return {"problem": str(error)}
    tests = {test.method: test for test in (found.default, found.published) if test}
    method = options.dimension_method or found.default.method
    dimension = fixed or tests[method].dimension
    if dimension != found.dimension and not fixed:
        found = assess(responses, options.max_dim, options.seed, dimension=dimension)
    quality, limit = found.quality, chance_limit(responses)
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
    stability = _stability(responses, dimension, options)
    summary, interpolation = stability.to_dict(), interpolate_scale(stability)
    if responses.ratings is not None:
        results["violations"] = metric_violations(responses, random_state=options.seed).to_dict()
    needed = None if fixed else _trials_for_dimension(responses, results["quality"])
    return results | {
        "dimension": dimension,
        "dimension_at_least": not fixed and (tests[method].at_least or needed is not None),
        "trials_for_dimension": needed,
        "dimension_from": "choice" if fixed else method,
        "dimension_tests": {name: test.to_dict() for name, test in tests.items()},
        "scale": {
            "labels": responses.labels,
            "values": stability.scale,
            **(summary["intervals"]["90"] if stability.converged else {"low": None, "high": None}),
            "sd": stability.samples.std(axis=0) if stability.converged else None,
        },
        "stability": summary,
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


def _stability(responses: Responses, dimension: int, options: Options) -> Stability:
    estimator = None
    if options.estimator not in (None, "soe"):  # SOE is built in, and spares importing scikit-learn
        from tripletlab.scaling import estimators

        algorithm = getattr(estimators, str(options.estimator).upper())
        estimator = algorithm(dimension, random_state=options.seed)
    method = options.stability_method or ("bootstrap" if options.estimator else "posterior")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*did not mix")  # the report says so
        return estimate_stability(responses, dimension, method, options.seed, estimator=estimator)


def _behaviour(recording: Recording, results: Results, seed: int) -> Results:
    responses, agreement = recording.responses, None
    if results["scale"] and responses.ratings is None:
        agreement = trial_accuracy(responses, results["scale"]["values"])[0]
    behaviour = summarize_behaviour(recording, agreement)
    if results["one_answer"]:
        return behaviour | {"guessing": False, "reversed_keys": False, "reversal_evidence": None}
    evidence = reversal(responses, behaviour["catch"], seed)
    reversed_keys = evidence not in (None, "possible")
    return behaviour | {
        "guessing": not reversed_keys and seems_to_guess(results["quality"], behaviour["catch"]),
        "reversed_keys": reversed_keys,
        "reversal_evidence": evidence,
    }
