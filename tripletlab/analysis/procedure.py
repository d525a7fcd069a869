"""The first half of the methods paragraph: what the observer saw and did, as it was recorded.

A task, presentation, selection or display of the user's own is named with its settings, and only
what was measured is said of it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tripletlab.inference.timing import interval_times, missed_frames, openings
from tripletlab.report.words import counted, listed, within
from tripletlab.results.participant import SessionInfo
from tripletlab.scaling import questions
from tripletlab.scaling.questions import Question
from tripletlab.storage.recording import Recording

Info = dict[str, Any]
"""A part of an entry of `Recording.sessions`."""

_ACTIONS = {
    questions.TRIPLET: "chose which of two stimuli was more similar to a reference",
    questions.ODD_ONE_OUT: "chose the odd one out of three stimuli",
    questions.MOST_CENTRAL: "chose the most central of three stimuli",
    questions.QUADRUPLET: "chose the more similar of two pairs of stimuli",
    questions.PAIR_RATING: "rated the similarity of two stimuli",
}
_SELECTIONS = {
    "RandomTrials": "Trials were drawn at random, with positions counterbalanced.",
    "AllTrials": "Trials were drawn from all possible ones, in random order.",
    "ListedTrials": "Trials came from a prepared list, in random order.",
}
_PREVIEW_IMPOSSIBLE = {"sound", "lens"}  # these kinds cannot stand side by side
_CLOSE = 0.02  # a duration that is off by no more than this share counts as the intended one
_NOTABLE_LOSS = 0.01  # of the frames


def describe_procedure(recording: Recording, source: str) -> list[str]:
    """Sentences on the task, presentation, display and course of the sessions.

    Parameters
    ----------
    recording : Recording
    source : str
        What kind of data these are, as `tripletlab.inference.behaviour.source_of` says.
    """
    count = len(recording.labels)
    if source == "matrix":
        return [f"The data were a matrix, read as dissimilarities among {count:,} stimuli."]
    sentences = [_task(recording, source), f"There were {count:,} stimuli."]
    if not recording.sessions:
        return sentences
    sessions = dict(enumerate(recording.sessions, start=1))
    number = np.broadcast_to(recording.trials.get("session", 1), len(recording.trials))
    times = interval_times(recording)
    times = times[recording.trials["kind"].to_numpy()[times["trial"]] == "main"]

    presentations = {n: session["design"]["presentation"] for n, session in sessions.items()}
    said_of: dict[str, list[int]] = {}
    for own, session in sessions.items():
        design = session["design"]
        alike = [n for n, other in presentations.items() if other == design["presentation"]]
        for sentence in (
            *_task_settings(design),
            *_presentation(design, times[np.isin(number[times["trial"]], alike)]),
            *_protocol(design),
            *_course(session, recording.trials[number == own]),
        ):
            said_of.setdefault(sentence, []).append(own)
    for sentence, numbers in said_of.items():
        scope = f"In {'session' if len(numbers) == 1 else 'sessions'} {listed(numbers)}"
        sentences.append(sentence if len(numbers) == len(sessions) else within(scope, sentence))
    return [*sentences, *_replays(recording.trials), *_displays(recording)]


def _named(choice: Info) -> str:
    """A choice of the user's own as it would stand in their script."""
    settings = [f"{key}={value!r}" for key, value in choice.items() if key != "type"]
    return f"{choice['type']}({', '.join(settings)})"


def _task(recording: Recording, source: str) -> str:
    who = "the observer"
    if recording.simulated:
        who = "a simulated observer"
    elif source == "pooled":
        who = "one of several observers"
    action = _action(recording.question)
    if not recording.sessions:
        return f"The data came from a table, read as trials in which {who} {action}."
    prompts = dict.fromkeys(f"“{s['design']['task']['prompt']}”" for s in recording.sessions)
    return f"On each trial, {who} {action} ({listed(list(prompts))})."


def _action(question: Question) -> str:
    if question in _ACTIONS:
        return _ACTIONS[question]
    count, picks = len(question.options), question.picks
    verb = "ranked" if question.ranked and picks > 1 else "chose"
    around_reference = question.pairs == tuple((0, place) for place in range(1, count + 1))
    if question.has_reference and around_reference and picks:
        extreme = "least" if question.picks_farthest else "most"
        which = "one" if picks == 1 else picks
        return f"{verb} the {which} of {count} stimuli {extreme} similar to a reference"
    answer = f"{verb} {picks} of {count} options" if picks else "gave a rating"
    return f"was given {question.size} stimuli and {answer}, in the task “{question.name}”"


def _task_settings(design: Info) -> Iterator[str]:
    task = design["task"]
    if task["type"] == "Triad":
        yield "The reference always lay between the other two in the order of the stimuli."
    elif task["type"] == "Quadruplet" and task["ordered"]:
        yield "The two pairs never overlapped in the order of the stimuli."
    elif task["type"] == "PairRating":
        yield f"Ratings ran from 1 (very different) to {task['levels']} (very similar)."
        if task["preview"] and not _PREVIEW_IMPOSSIBLE & set(design["stimuli"]["kinds"]):
            yield "All stimuli were shown beforehand."


def _presentation(design: Info, times: pd.DataFrame) -> Iterator[str]:
    """``times`` are the `interval_times` of the main trials that were presented in this way."""
    shown, kind = design["presentation"], design["presentation"]["type"]
    verb = "played" if design["stimuli"]["kinds"] == ["sound"] else "shown"
    seconds = (times["offset"] - times["onset"]).dropna()
    if seconds.empty:
        return
    if kind not in ("Simultaneous", "Sequential"):
        yield (
            f"A trial's stimuli were presented by {_named(shown)}, and each presentation lasted "
            f"{seconds.median():.3g} s at the median."
        )
        return
    duration, fade = shown["duration"], shown["fade"]
    if duration is None:
        faded = f", after fading in over {fade:g} s" if fade else ""
        yield f"A trial's stimuli were shown together until the trial ended{faded}."
        return

    cut_short = times["cut_short"][seconds.index]
    whole = seconds[~cut_short]
    as_intended = whole.empty or abs(whole.median() / (duration + 2 * fade) - 1) <= _CLOSE
    text = f"A trial's stimuli were {verb if as_intended else f'meant to be {verb}'}"
    if kind == "Sequential":
        text += f" one after another for {duration:g} s each"
    else:
        text += f" together for {'up to ' if cut_short.any() else ''}{duration:g} s"
    if fade:
        text += f", with fades of {fade:g} s before and after"
    if shown.get("gap"):
        text += f", {shown['gap']:g} s apart"
    yield f"{text}."
    if not as_intended:
        yield (
            f"A whole presentation{', with its fades,' if fade else ''} in fact lasted "
            f"{whole.median():.3g} s at the median."
        )
    if cut_short.any():
        yield (
            f"A response{' or the deadline' if design['protocol']['deadline'] else ''} ended "
            f"{cut_short.sum():,} of the {counted(len(seconds), 'presentation')} sooner, after "
            f"{seconds[cut_short].median():.3g} s at the median."
        )


def _protocol(design: Info) -> Iterator[str]:
    protocol, selection = design["protocol"], design["trials"]
    if protocol["fixation"]:
        yield f"Each trial began with {protocol['fixation']:g} s of fixation."
    if protocol["deadline"]:
        yield f"Answers were due within {protocol['deadline']:g} s."
    if protocol["replay"]:
        yield "The observer could have a trial replayed."
    if selection["type"] in _SELECTIONS:
        yield _SELECTIONS[selection["type"]]
    elif selection["type"] != "ActiveTrials":  # those are counted with the trials analysed
        yield f"Trials were chosen by {_named(selection)}."


def _course(session: SessionInfo, trials: pd.DataFrame) -> Iterator[str]:
    main, selection = trials[trials["kind"] == "main"], session["design"]["trials"]
    blocks = trials.loc[trials["kind"] != "practice", "block"].nunique()
    if blocks > 1:
        yield f"The trials were run in {blocks} blocks."
    resumed = sum(opening["trials"] > 0 for opening in session["openings"]) - 1
    if resumed > 0:
        how_often = "once" if resumed == 1 else f"{resumed} times"
        yield f"Testing was interrupted and resumed {how_often}."
    done, planned = len(main), selection["n"]
    if done >= planned:
        return
    if not session["finished"]:
        yield f"Testing was stopped after {done:,} of the {planned:,} main trials planned."
    elif selection["type"] == "ActiveTrials" and selection["precision"]:
        yield (
            f"Testing ended after {done:,} of at most {planned:,} main trials, when the running "
            f"estimate reached a precision of {selection['precision']:g}."
        )
    else:
        yield f"The record holds {done:,} of at most {planned:,} main trials."


def _replays(trials: pd.DataFrame) -> Iterator[str]:
    if replayed := int(((trials["kind"] == "main") & (trials["replays"] > 0)).sum()):
        yield f"The observer replayed {counted(replayed, 'main trial')}."


def _displays(recording: Recording) -> Iterator[str]:
    """Every opening of every session, since a session can be resumed on another screen."""
    trials_with: dict[str, int] = {}
    for session, opening in openings(recording):
        if not session["simulated"]:
            for sentence in _display(session["design"], opening["display"]):
                trials_with[sentence] = trials_with.get(sentence, 0) + opening["trials"]
    total = len(recording.trials)
    for sentence, count in trials_with.items():
        scope = f"In {count:,} of the {total:,} trials"
        yield sentence if count == total else within(scope, sentence)
    missed, due = missed_frames(recording).sum()
    if trials_with and due and missed / due > _NOTABLE_LOSS:
        yield f"Of the display's refreshes during trials, {missed / due:.0%} got no new frame."


def _display(design: Info, found: Info) -> Iterator[str]:
    asked = design["display"]
    rate = f"{found.get('refresh_rate') or found['frame_rate']:.0f} Hz"
    if asked["type"] == "Monitor":
        yield from _monitor(design, found, rate)
    elif asked["type"] == "Headset":
        kind = "desktop preview of a headset" if asked["runtime"] == "desktop" else "headset"
        width, height = found["resolution"]
        yield f"The display was a {rate} {kind}, rendered at {width} × {height} pixels an eye."
    else:
        yield f"The display was {_named(asked)}, at {rate}."


def _monitor(design: Info, found: Info, rate: str) -> Iterator[str]:
    asked, (width, height) = design["display"], found["resolution"]
    if not found.get("synchronised", True):
        rate = f"paced by a timer at {rate}"
    text = f"The display was a monitor ({width} × {height} pixels, {rate})"
    if profile := found["profile"]:
        width_cm, distance_cm = profile["width_cm"], profile["distance_cm"]
        yield f"{text}, {width_cm:g} cm wide and viewed from {distance_cm:g} cm."
    else:
        yield f"{text}, which was not calibrated."
    if design["stimuli"]["kinds"] == ["sound"]:
        return
    if asked["units"] == "deg" and asked["stimulus_size"]:
        yield f"Each stimulus fitted a square of {asked['stimulus_size']:g}°."
    else:
        yield f"Each stimulus fitted a square of {found['stimulus_pixels']:g} pixels."
    if found["linearisation"]:
        curve = "measured curve" if found["linearisation"] == "measured" else "assumed sRGB curve"
        yield f"Luminance was linearised with the {curve}."
