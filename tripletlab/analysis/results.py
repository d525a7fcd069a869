"""Everything that one participant's report shows, as plain JSON values."""

from collections import Counter

from tripletlab.analysis.doubts import find_doubts
from tripletlab.analysis.finding import state_finding
from tripletlab.analysis.fit import fit_results
from tripletlab.analysis.methods import state_methods
from tripletlab.analysis.options import Options
from tripletlab.errors import InputError
from tripletlab.inference.attention import reversal, seems_to_guess
from tripletlab.inference.behaviour import (
    in_order,
    known_answers,
    source_of,
    summarize_behaviour,
)
from tripletlab.inference.plain import plain
from tripletlab.inference.timing import openings, summarize_timing
from tripletlab.inference.tracking import summarize_tracking
from tripletlab.report.sections import Results
from tripletlab.scaling.scoring import trial_accuracy
from tripletlab.storage.recording import Recording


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
    results = {"participant": recording.participant, **fit_results(recording, options)}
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


def _behaviour(recording: Recording, results: Results, seed: int) -> Results:
    responses, agreement = recording.responses, None
    catch = known_answers(recording, "catch")
    evidence = None if results["one_answer"] else reversal(responses, catch, seed)
    reversed_keys = evidence not in (None, "possible")
    if results["scale"] and responses.ratings is None and not reversed_keys:
        agreement = trial_accuracy(responses, results["scale"]["values"])[0]
    explained = reversed_keys or results["one_answer"]
    return summarize_behaviour(recording, agreement) | {
        "guessing": not explained and seems_to_guess(results["quality"], catch),
        "reversed_keys": reversed_keys,
        "reversal_evidence": evidence,
    }
