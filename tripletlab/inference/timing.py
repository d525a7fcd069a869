"""How closely the display kept to the intended timeline."""

from typing import Any

import numpy as np
import pandas as pd

from tripletlab.storage.recording import Recording


def summarize_timing(recording: Recording) -> dict[str, Any] | None:
    """Onsets, offsets and dropped frames, overall and by trial. None for tables.

    A trial's errors are those of its worst interval, replays included.
    """
    if recording.intervals.empty:
        return None
    shown = recording.intervals.drop_duplicates(["trial", "replay", "interval"])
    onset_error = shown["onset"] - shown["intended_onset"]
    duration_error = shown["offset"] - shown["intended_offset"] - onset_error
    by_trial = shown.groupby("trial").agg(
        intended_onset=("intended_onset", "min"),
        onset=("onset", "min"),
        intended_offset=("intended_offset", "max"),
        offset=("offset", "max"),
        dropped_frames=("dropped_frames", "sum"),
    )
    if "dropped_frames" in recording.trials:  # this count includes the gaps and the answer screen
        by_trial["dropped_frames"] = recording.trials["dropped_frames"].to_numpy()[by_trial.index]
    for name, error in (("onset_error_ms", onset_error), ("duration_error_ms", duration_error)):
        grouped = (1000 * error).groupby(shown["trial"])
        by_trial[name] = grouped.max().where(grouped.max() >= -grouped.min(), grouped.min())
    dropped = by_trial["dropped_frames"].fillna(0).astype(int)
    by_trial["dropped_frames"] = dropped
    rates = [session["display"].get("frame_rate") for session in recording.sessions]
    return {
        "frame_rates": [rate for rate in rates if rate],
        "synchronised": all(s["display"].get("synchronised", True) for s in recording.sessions),
        "trials": len(by_trial),
        "dropped_frames": int(dropped.sum()),
        "trials_with_dropped_frames": int((dropped > 0).sum()),
        "onset_error_ms": _size(onset_error),
        "duration_error_ms": _size(duration_error),
        "by_trial": {"trial": (by_trial.index + 1).tolist(), **by_trial.to_dict("list")},
    }


def _size(error: pd.Series) -> dict[str, float] | None:
    milliseconds = 1000 * np.abs(error.dropna().to_numpy(float))
    if not len(milliseconds):
        return None  # stimuli that stay until the answer have no intended duration
    return {"median": float(np.median(milliseconds)), "worst": float(milliseconds.max())}
