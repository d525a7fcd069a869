"""How closely the display kept to the intended timeline."""

from typing import Any, cast

import numpy as np
import pandas as pd

from tripletlab.results.observer import ErrorSize, Timing, TrialTimes
from tripletlab.results.participant import SessionInfo
from tripletlab.storage.epochs import trial_ends
from tripletlab.storage.recording import Recording


def summarize_timing(recording: Recording) -> Timing | None:
    """Onsets, offsets and dropped frames, overall and by trial. None for tables.

    A trial's errors are those of its worst interval, replays included. An interval that the
    observer cut short has no error of duration.
    """
    if recording.intervals.empty:
        return None
    shown = interval_times(recording)
    onset_error = shown["onset"] - shown["intended_onset"]
    duration_error = (shown["offset"] - shown["intended_offset"] - onset_error)[~shown["cut_short"]]
    by_trial = shown.groupby("trial").agg(
        intended_onset=("intended_onset", "min"),
        onset=("onset", "min"),
        intended_offset=("intended_offset", "max"),
        offset=("offset", "max"),
    )
    for name, error in (("onset_error_ms", onset_error), ("duration_error_ms", duration_error)):
        grouped = (1000 * error).groupby(shown["trial"])
        by_trial[name] = grouped.max().where(grouped.max() >= -grouped.min(), grouped.min())
    frames = missed_frames(recording).loc[by_trial.index]
    by_trial["dropped_frames"] = dropped = frames["missed"]
    due = frames["due"].sum()
    displays = [opening["display"] for _, opening in openings(recording)]
    return {
        "frame_rates": list(map(_refresh_rate, displays)),
        "synchronised": all(display.get("synchronised", True) for display in displays),
        "trials": len(by_trial),
        "dropped_frames": int(dropped.sum()),
        "dropped_share": dropped.sum() / due if due else None,
        "trials_with_dropped_frames": int((dropped > 0).sum()),
        "trials_cut_short": shown.loc[shown["cut_short"], "trial"].nunique(),
        "onset_error_ms": _size(onset_error),
        "duration_error_ms": _size(duration_error),
        "by_trial": cast(
            TrialTimes, {"trial": (by_trial.index + 1).tolist(), **by_trial.to_dict("list")}
        ),
    }


def openings(recording: Recording) -> list[tuple[SessionInfo, dict[str, Any]]]:
    """Each time that a display was opened and showed trials: the session, and that opening."""
    return [
        (session, opening)
        for session in recording.sessions
        for opening in session["openings"]
        if opening["trials"]
    ]


def interval_times(recording: Recording) -> pd.DataFrame:
    """`Recording.intervals`, with one row for stimuli that were on together.

    ``cut_short`` says where an answer, the deadline or a replay came before the intended offset.
    """
    shown = recording.intervals.drop_duplicates(["trial", "replay", "interval"])
    ended = shown["offset"] == recording.trials["end"].to_numpy()[shown["trial"]]
    following = shown.groupby("trial")[["replay", "onset"]].shift(-1)
    replayed = (following["replay"] > shown["replay"]) & (following["onset"] == shown["offset"])
    return shown.assign(cut_short=(ended | replayed) & (shown["offset"] < shown["intended_offset"]))


def missed_frames(recording: Recording) -> pd.DataFrame:
    """For each trial, how many refreshes got no new frame (``missed``), of how many (``due``).

    A trial's own count is of the frames it expected. If a headset was already slow when its rate
    was measured, those were fewer than its refreshes, and the rest are missed too.
    """
    trials, opened = recording.trials, [opening for _, opening in openings(recording)]
    displays = [opening["display"] for opening in opened for _ in range(opening["trials"])]
    expected = refreshes = np.full(len(trials), np.nan)
    if len(displays) == len(trials):  # or else the record of an opening was damaged
        expected = np.array([display["frame_rate"] for display in displays])
        refreshes = np.array([_refresh_rate(display) for display in displays])
    seconds = trial_ends(trials) - trials["onset"]
    missed = trials["dropped_frames"] + np.rint((refreshes - expected) * seconds).fillna(0)
    return pd.DataFrame({"missed": missed.astype(int), "due": refreshes * seconds})


def _refresh_rate(display: dict[str, Any]) -> float:
    return max(display.get("refresh_rate") or 0, display["frame_rate"])


def _size(error: pd.Series) -> ErrorSize | None:
    milliseconds = 1000 * np.abs(error.dropna().to_numpy(float))
    if not len(milliseconds):
        return None  # stimuli that stay until the answer have no intended duration
    return {"median": float(np.median(milliseconds)), "worst": float(milliseconds.max())}
