"""A methods paragraph with this participant's true parameters, ready to paste into a paper."""

from importlib.metadata import version
from typing import Any

from tripletlab.report.references import cite, references_in
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, dimensions_text, listed
from tripletlab.scaling.questions import Question

ESTIMATOR_PAPERS = {
    "soe": "terada",
    "ste": "van der maaten",
    "tste": "van der maaten",
    "ckl": "tamuz",
    "gnmds": "agarwal",
    "forte": "jain",
    "mlds": "maloney",
}
_TASKS = {
    "triplet": "chose which of two stimuli was more similar to a reference",
    "odd-one-out": "chose the odd one out of three stimuli",
    "most-central": "chose the most central of three stimuli",
    "quadruplet": "chose the more similar of two pairs of stimuli",
    "pair rating": "rated the similarity of two stimuli",
}
_SELECTIONS = {
    "RandomTrials": "Trials were drawn at random, with positions counterbalanced.",
    "AllTrials": "The trials were drawn from all possible ones, in random order.",
    "ListedTrials": "The trials followed a prepared list.",
}


def state_methods(results: Results, question: Question) -> dict[str, Any]:
    """The paragraph as ``text``, and the ``references`` that it cites."""
    sentences = [_task(results, question)]
    for describe in (_presentation, _display, _protocol):
        # Sessions that were run alike are described once.
        accounts = list(dict.fromkeys(filter(None, map(describe, results["sessions"]))))
        sentences += accounts[:1] + [f"In another session: {other}" for other in accounts[1:]]
    sentences += [*_trials(results), *_analysis(results), *_tracking(results["tracking"])]
    seed = results["options"]["seed"]
    sentences.append(f"The analysis used tripletlab {version('tripletlab')} (random seed {seed}).")
    text = " ".join(sentences)
    return {"text": text, "references": references_in(text)}


def _task(results: Results, question: Question) -> str:
    action = _TASKS.get(question.name) or (
        f"{'ranked' if question.ranked and question.picks > 1 else 'chose'} the {question.picks} "
        f"of {len(question.options)} stimuli most similar to a reference"
    )
    who = "a simulated observer" if results["simulated"] else "the observer"
    prompts = [f"“{s['design']['task']['prompt']}”" for s in results["sessions"]]
    asked = f" ({listed(list(dict.fromkeys(prompts)))})" if prompts else ""
    text = f"On each trial, {who} {action}{asked}. There were {len(results['labels']):,} stimuli."
    task = results["sessions"][0]["design"]["task"] if results["sessions"] else {}
    if task.get("type") == "Triad":
        text += " The reference always lay between the other two in the order of the stimuli."
    if task.get("ordered"):
        text += " The two pairs never overlapped in the order of the stimuli."
    if "levels" in task:
        text += f" Ratings ran from 1 (very different) to {task['levels']} (very similar)."
        text += " All stimuli were shown together beforehand." * task["preview"]
    return text


def _presentation(session: dict[str, Any]) -> str:
    shown = session["design"]["presentation"]
    if shown["duration"] is None:
        return "A trial's stimuli were shown together until the answer."
    if shown["type"] == "Sequential":
        text = f"A trial's stimuli were shown one after another for {shown['duration']:g} s each"
    else:
        text = f"A trial's stimuli were shown together for {shown['duration']:g} s"
    if shown["fade"]:
        text += f", with fades of {shown['fade']:g} s before and after"
    if shown.get("gap"):
        text += f", {shown['gap']:g} s apart"
    return f"{text}."


def _display(session: dict[str, Any]) -> str:
    if session["simulated"]:
        return ""
    asked, found = session["design"]["display"], session["display"]
    rate = f"{found['frame_rate']:.0f} Hz"
    if asked["type"] not in ("Monitor", "Headset"):
        return f"The display ran at {rate}."
    width, height = found["resolution"]
    if asked["type"] == "Headset":
        kind = "desktop preview of a headset" if asked["runtime"] == "desktop" else "headset"
        return f"The display was a {kind}, rendered at {width} × {height} pixels an eye and {rate}."
    text = f"The display was a monitor ({width} × {height} pixels, {rate})"
    if profile := found["profile"]:
        text += f", {profile['width_cm']:g} cm wide and viewed from {profile['distance_cm']:g} cm."
    else:
        text += ", which was not calibrated."
    if asked["units"] == "deg" and asked["stimulus_size"]:
        text += f" Each stimulus fitted a square of {asked['stimulus_size']:g}°."
    else:
        text += f" Each stimulus fitted a square of {found['stimulus_pixels']:g} pixels."
    if found["linearisation"]:
        curve = "measured curve" if found["linearisation"] == "measured" else "assumed sRGB curve"
        text += f" Luminance was linearised with the {curve}."
    return text


def _protocol(session: dict[str, Any]) -> str:
    protocol = session["design"]["protocol"]
    parts = []
    if protocol["fixation"]:
        parts.append(f"Each trial began with {protocol['fixation']:g} s of fixation.")
    if protocol["deadline"]:
        parts.append(f"Answers were due within {protocol['deadline']:g} s.")
    if protocol["replay"]:
        parts.append("The observer could have a trial replayed.")
    if protocol["blocks"] > 1:
        parts.append(f"A session had {protocol['blocks']} blocks.")
    parts.append(_SELECTIONS.get(session["design"]["trials"]["type"], ""))
    return " ".join(filter(None, parts))


def _trials(results: Results) -> list[str]:
    sessions, left_out = len(results["sessions"]), results["left_out"]
    text = f"The analysis took {counted(results['n_trials'], 'answered trial')}"
    text += f" from {sessions} sessions" * (sessions > 1)
    if active := results["n_active_trials"]:
        text += f", of which {active:,} were chosen adaptively from the earlier answers"
    omitted = [
        counted(count, f"{kind} trial")
        for kind in ("practice", "catch", "unanswered")
        if (count := left_out.get(f"{kind} trials"))
    ]
    return [text + f"; it left out {listed(omitted)}" * bool(omitted) + "."]


def _cited(sentence: str, *papers: str) -> str:
    if sentence.endswith(")."):  # one pair of brackets, not two in a row
        return f"{sentence[:-2]}; {cite(*papers)[1:]}."
    return f"{sentence.removesuffix('.')} {cite(*papers)}."


def _analysis(results: Results) -> list[str]:
    if results["problem"]:
        return ["These trials did not support a scale."]
    sentences = []
    for method, test in results["dimension_tests"].items():
        papers = ("kuenstle", "terada", "nadeau", "holm") if method == "accuracy" else ("mackay",)
        found = dimensions_text(test["dimension"], test["at_least"])
        sentences += [_cited(test["description"], *papers), f"This {method} test gave {found}."]
    source = results["dimension_from"]
    reason = "as the experimenter chose" if source == "choice" else f"following the {source} test"
    sentences.append(f"The number of dimensions was set to {results['dimension']}, {reason}.")
    stability = results["stability"]
    estimator = ESTIMATOR_PAPERS[results["options"]["estimator"] or "soe"]
    sources = {
        "posterior": ("hoffman", "gower"),
        "wiggle": (estimator, "dissertation", "tamuz", "hoffman"),
        "bootstrap": (estimator, "gower"),
    }[stability["method"]]
    if results["violations"] or stability["abandoned"]:  # no ordinal estimator took part
        sources = tuple(paper for paper in sources if paper != estimator)
    sentences.append(_cited(stability["description"], *dict.fromkeys(sources)))
    sentences.append(
        f"Cross-validated accuracy was {results['test_accuracy']:.1%}, and the train-test gap "
        f"{100 * results['train_test_gap']:z.1f} percentage points {cite('dissertation')}."
    )
    if results["interpolation"]:
        sentences.append(
            f"The scale was interpolated over {listed(results['interpolation']['parameters'])} by "
            "a heteroscedastic Gaussian process."
        )
    if results["violations"]:
        sentences.append(
            "Metric violations were read from the spectrum of the pseudo-Gram matrix of the mean "
            f"ratings {cite('laub')}."
        )
    return sentences


def _tracking(tracking: dict[str, Any] | None) -> list[str]:
    sentences = []
    if tracking and tracking["head"]:
        sentences.append(
            "Head speeds were computed from yaw, pitch and roll (y-x-z angles) and averaged by "
            f"trial {cite('sauer')}."
        )
    if tracking and tracking["dwell"]:
        sentences.append("Dwell time was the time per showing that valid gaze lay on a stimulus.")
    if tracking and tracking["gaze"]:
        sentences.append(
            f"Gaze density was estimated with a kernel of {tracking['gaze']['bandwidth']:g}° "
            "bandwidth, and summarised by the solid angle that held 95% of it."
        )
    return sentences
