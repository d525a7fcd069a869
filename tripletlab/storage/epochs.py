"""Assigns the samples of a stream to trials, replays and intervals."""

import numpy as np
import pandas as pd


def trial_ends(trials: pd.DataFrame) -> pd.Series:
    """When each trial left the screen, or was answered if the session was killed just then."""
    return trials["end"].fillna(trials["onset"] + trials["rt"])


def trial_of(time: np.ndarray, trials: pd.DataFrame) -> np.ndarray:
    """For each time, the row of the trial then on screen, or -1."""
    return _span_of(time, trials["onset"], trial_ends(trials))


def cut(time: np.ndarray, trials: pd.DataFrame, intervals: pd.DataFrame) -> dict[str, np.ndarray]:
    """For each time its ``trial``, ``replay`` and ``interval``; -1 where there is none."""
    spans = intervals.drop_duplicates("onset")  # stimuli shown together share an interval
    row = _span_of(time, spans["onset"], spans["offset"])
    parts = {name: np.append(spans[name], -1)[row] for name in ("replay", "interval")}
    return {"trial": trial_of(time, trials)} | parts


def _span_of(time: np.ndarray, starts: pd.Series, ends: pd.Series) -> np.ndarray:
    latest = np.searchsorted(starts, time, side="right") - 1
    return np.where(time < np.append(ends, -np.inf)[latest], latest, -1)
