"""An ioHub tracker's samples, on the session clock and in pixels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tripletlab.devices.monitor.clocks import clock_offset
from tripletlab.errors import DeviceError


def gaze_rows(events: Sequence[Sequence], names: Sequence[str]) -> dict[str, np.ndarray]:
    """For each eye, rows of time, valid, x, y and pupil size.

    Parameters
    ----------
    events
        ioHub's sample events of one kind, as lists.
    names
        The names of their fields.
    """
    from psychopy.iohub.constants import EyeTrackerConstants

    def column(name: str) -> np.ndarray:
        place = names.index(name)
        return np.array([event[place] for event in events], dtype=float)

    status = column("status")
    if "left_gaze_x" in names:  # a status of 20 means no left eye, 2 no right eye, 22 neither
        eyes = {
            "left": ("left_", np.isin(status, (0, 2))),
            "right": ("right_", np.isin(status, (0, 20))),
        }
    elif "gaze_x" in names:
        sides = {EyeTrackerConstants.LEFT_EYE: "left", EyeTrackerConstants.RIGHT_EYE: "right"}
        eyes = {sides.get(column("eye")[0], "combined"): ("", status == 0)}
    else:
        return {}
    rows = {}
    for eye, (prefix, seen) in eyes.items():
        values = np.column_stack(
            [column(prefix + n) for n in ("gaze_x", "gaze_y", "pupil_measure1")]
        )
        valid = seen & np.isfinite(values[:, :2]).all(axis=1)
        values[~valid] = np.nan  # ioHub puts 0 there, which is the middle of the screen
        rows[eye] = np.column_stack([column("time"), valid, values])
    return rows


def fetch_samples(tracker: Any, now: Callable[[], float], height: float) -> dict[str, np.ndarray]:
    """Each eye's new rows, as `GazeRecorder` takes them.

    Parameters
    ----------
    tracker
        ioHub's view of a tracker that reports in screen heights.
    now
        Reads the session clock.
    height
        The screen's height in pixels.
    """
    from psychopy.iohub.constants import EventConstants
    from psychopy.iohub.devices import Computer, DeviceEvent

    events = tracker.getEvents(asType="list")
    if events is None:
        raise DeviceError("ioHub does not answer.")
    offset = clock_offset(now, Computer.getTime)
    kind = DeviceEvent.EVENT_TYPE_ID_INDEX
    samples = [e for e in events if EventConstants.getName(e[kind]).endswith("_SAMPLE")]
    if not samples:
        return {}
    eyes = gaze_rows(samples, EventConstants.getClass(samples[0][kind]).CLASS_ATTRIBUTE_NAMES)
    for rows in eyes.values():
        rows[:, 0] += offset
        rows[:, 2:4] *= height
    return eyes
