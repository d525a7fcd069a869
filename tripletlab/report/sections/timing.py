"""Whether the stimuli appeared when, and for as long as, they were meant to."""

from typing import Any

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.page import Block, Figure, Table
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, listed

ERRORS = {"onset_error_ms": "onset", "duration_error_ms": "duration"}
COLUMNS = {
    "trial": "Trial",
    "intended_onset": "Intended onset",
    "onset": "Onset",
    "intended_offset": "Intended offset",
    "offset": "Offset",
    "dropped_frames": "Dropped frames",
}


def timing_blocks(results: Results) -> list[Block]:
    timing = results["timing"]
    if not timing:
        return []
    rates = listed(list(dict.fromkeys(f"{rate:.1f} Hz" for rate in timing["frame_rates"])))
    sentences = ["These times come from a simulated clock."] if results["simulated"] else []
    if not timing["synchronised"]:
        sentences.append(f"A timer paced the frames at {rates}, so the times are not the screen's.")
    elif rates:
        sentences.append(f"The display refreshed at {rates}.")
    trials = counted(timing["trials"], "trial")
    if timing["dropped_frames"]:
        share = f" ({timing['dropped_share']:.2%})" if timing["dropped_share"] else ""
        sentences.append(
            f"It dropped {counted(timing['dropped_frames'], 'frame')}{share}, in "
            f"{timing['trials_with_dropped_frames']:,} of {trials}."
        )
    else:
        sentences.append(f"No frame was dropped in {trials}.")
    if timing["trials_cut_short"]:
        sentences.append(
            f"In {counted(timing['trials_cut_short'], 'trial')}, a response or the deadline came "
            "before the intended offset, which is no error."
        )
    sentences += [
        f"{name.capitalize()}s were off by {timing[key]['median']:.1f} ms at the median and "
        f"{timing[key]['worst']:.1f} ms at worst."
        for key, name in ERRORS.items()
        if timing[key]
    ]
    blocks: list[Block] = [" ".join(sentences)]
    if any(timing[key] for key in ERRORS):
        blocks.append(_error_figure(timing))
    if timing["dropped_frames"]:
        blocks.append(_dropped_figure(timing))
    rows = list(zip(*(timing["by_trial"][key] for key in COLUMNS), strict=True))
    caption = "Intended and actual times of every trial, in seconds on the session clock"
    return [*blocks, Table(list(COLUMNS.values()), rows, caption, folded=True)]


def _error_figure(timing: dict[str, Any]) -> Figure:
    trials = timing["by_trial"]["trial"]
    errors = {name: timing["by_trial"][key] for key, name in ERRORS.items() if timing[key]}
    frame = 1000 / min(timing["frame_rates"], default=np.nan)
    y = Axis.numeric("Actual less intended (ms)", *errors.values(), [0, 1.2 * frame])
    chart = Chart(Axis.numeric("Trial", trials, whole=True), y, height=170)
    chart.legend({name: series for series, name in enumerate(errors)})
    if timing["frame_rates"]:
        chart.rule(y=frame, label="one frame")
    for series, values in enumerate(errors.values()):
        chart.points(trials, values, series, small=True)
    worst = max(timing[key]["worst"] for key in ERRORS if timing[key])
    return Figure(
        "timing-errors",
        chart,
        "The largest timing error in each trial.",
        f"Timing errors by trial. The largest is {worst:.1f} ms.",
    )


def _dropped_figure(timing: dict[str, Any]) -> Figure:
    trials, dropped = timing["by_trial"]["trial"], timing["by_trial"]["dropped_frames"]
    y = Axis.numeric("Dropped frames", [0, 1.1 * max(dropped)], margin=0, whole=True)
    chart = Chart(Axis.numeric("Trial", trials, whole=True), y, height=170)
    chart.whiskers(trials, 0, dropped, 1)
    alt = f"Dropped frames by trial. No trial lost more than {max(dropped):,}."
    return Figure("dropped-frames", chart, "Dropped frames in each trial.", alt)
