"""Continuous recordings such as head pose and gaze."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class StreamInfo:
    """Describes a stream. Each sample is a row: time, valid (0 or 1), then ``columns``."""

    name: str
    columns: tuple[str, ...]
    units: tuple[str, ...]
    """One per column."""
    frame: str
    """The coordinate frame, in words."""
    rate: float
    """Nominal samples per second."""


@dataclass(frozen=True, eq=False)
class Stream:
    info: StreamInfo
    time: np.ndarray
    """Seconds on the session clock."""
    valid: np.ndarray
    values: np.ndarray
    """(samples, columns)"""

    def columns(self, *names: str) -> np.ndarray:
        return self.values[:, [self.info.columns.index(name) for name in names]]

    def between(self, start: float, stop: float) -> "Stream":
        part = slice(*np.searchsorted(self.time, [start, stop]))
        return Stream(self.info, self.time[part], self.valid[part], self.values[part])


def head_stream(rate: float) -> StreamInfo:
    """Head position and orientation."""
    return StreamInfo(
        "head",
        ("x", "y", "z", "qx", "qy", "qz", "qw"),
        ("m",) * 3 + ("1",) * 4,
        "room: right-handed, +x right, +y up, -z forward",
        rate,
    )


def headset_gaze_stream(eye: str, rate: float) -> StreamInfo:
    """The gaze of the ``left``, ``right`` or ``combined`` eye, as a unit vector."""
    frame = "head: right-handed, +x right, +y up, -z forward"
    return StreamInfo(f"gaze_{eye}", ("x", "y", "z"), ("1",) * 3, frame, rate)


def scene_gaze_stream(rate: float) -> StreamInfo:
    """Where the combined gaze meets the scene, allowing for the lens."""
    return StreamInfo("gaze_scene", ("x", "y", "z"), ("m",) * 3, head_stream(rate).frame, rate)


def screen_gaze_stream(eye: str, rate: float) -> StreamInfo:
    """Where the ``left``, ``right`` or ``combined`` eye looks on a monitor."""
    frame = "screen: origin at the centre, +x right, +y up"
    return StreamInfo(f"gaze_{eye}", ("x", "y", "pupil"), ("px", "px", "arbitrary"), frame, rate)
