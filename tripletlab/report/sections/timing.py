"""Whether the stimuli appeared when, and for as long as, they were meant to."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from tripletlab.plots.drawing import GREY, NAVY, dots, include, key, rule, title
from tripletlab.report.figures import Figure
from tripletlab.report.page import Block, Table
from tripletlab.report.words import counted, listed
from tripletlab.results.observer import Timing
from tripletlab.results.participant import Results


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
    errors = {"Onsets": timing["onset_error_ms"], "Durations": timing["duration_error_ms"]}
    sizes = [
        f"{name} were off by {error['median']:.1f} ms at the median and {error['worst']:.1f} ms at "
        "worst."
        for name, error in errors.items()
        if error
    ]
    blocks: list[Block] = [" ".join(sentences + sizes)]
    times = timing["by_trial"]
    if sizes:
        draw, caption = partial(_errors, timing), "The largest timing error in each trial."
        blocks.append(Figure("timing-errors", draw, caption, " ".join(sizes), (3.4, 1.8)))
    if timing["dropped_frames"]:
        draw, caption = partial(_dropped, timing), "Dropped frames in each trial."
        alt = f"{caption} No trial lost more than {max(times['dropped_frames']):,}."
        blocks.append(Figure("dropped-frames", draw, caption, alt, (3.4, 1.8)))
    columns: dict[str, Sequence[object]] = {
        "Trial": times["trial"],
        "Intended onset": times["intended_onset"],
        "Onset": times["onset"],
        "Intended offset": times["intended_offset"],
        "Offset": times["offset"],
        "Dropped frames": times["dropped_frames"],
    }
    rows = list(zip(*columns.values(), strict=True))
    caption = "Intended and actual times of every trial, in seconds on the session clock"
    return [*blocks, Table(list(columns), rows, caption, folded=True)]


def _errors(timing: Timing, ax: Axes) -> None:
    times = timing["by_trial"]
    onsets, durations = np.array([times["onset_error_ms"], times["duration_error_ms"]], dtype=float)
    if timing["onset_error_ms"]:
        dots(ax, times["trial"], onsets, small=True, label="onset")
    if timing["duration_error_ms"]:
        dots(ax, times["trial"], durations, small=True, color=GREY, marker="s", label="duration")
    if timing["frame_rates"]:
        rule(ax, 1000 / min(timing["frame_rates"]), "one frame")
    include(ax, 0)
    title(ax.xaxis, "Trial", whole=True)
    title(ax.yaxis, "Actual less intended (ms)")
    key(ax)


def _dropped(timing: Timing, ax: Axes) -> None:
    ax.vlines(timing["by_trial"]["trial"], 0, timing["by_trial"]["dropped_frames"], NAVY)
    title(ax.xaxis, "Trial", whole=True)
    title(ax.yaxis, "Dropped frames", whole=True)
