"""An ioHub tracker's samples, put on the session clock and into the session's streams."""

import json
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from tripletlab.devices.display import Setup
from tripletlab.devices.monitor.clocks import clock_offset
from tripletlab.errors import DeviceError
from tripletlab.storage.streams import screen_gaze_stream

POLL = 0.05
"""Seconds between fetches of samples."""
PATIENCE = 5.0
"""Seconds without a sample, valid or not, after which the tracker counts as lost."""


def gaze_rows(events: Sequence[Sequence], names: Sequence[str]) -> dict[str, np.ndarray]:
    """For each eye, rows of time, valid, x, y and pupil from ioHub events with these fields."""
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


class GazeRecorder:
    """Fetches samples on a thread of its own, the only one that talks to ioHub meanwhile."""

    def __init__(self, tracker: Any, setup: Setup, height: float, about: dict[str, Any]) -> None:
        self._tracker, self._setup, self._height, self._about = tracker, setup, height, about
        self._rate = (tracker.getConfiguration().get("runtime_settings") or {}).get("sampling_rate")
        self._flowing, self._closing = threading.Event(), threading.Event()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        tracker.setRecordingState(True)
        self._thread.start()

    def wait_for_samples(self) -> None:
        self._flowing.wait()
        self.check()

    def check(self) -> None:
        if self._error:
            raise DeviceError(
                f"The eye tracker was lost: {self._error}. "
                "Check its connection, then run the session again to go on."
            ) from self._error

    def describe(self) -> dict[str, Any]:
        return json.loads(json.dumps(self._about, default=str))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            heard, last = time.monotonic(), False
            while not last:
                # The first wait is long enough to tell the rate of a tracker that names none.
                last = self._closing.wait(POLL if self._flowing.is_set() else 4 * POLL)
                if self._fetch():
                    heard = time.monotonic()
                    self._flowing.set()
                elif time.monotonic() - heard > PATIENCE:
                    raise TimeoutError(f"it sent no sample for {PATIENCE:g} s")
            self._tracker.setRecordingState(False)
        except Exception as error:  # told to the drawing thread, which stops the session
            self._error = error
        finally:
            self._flowing.set()

    def _fetch(self) -> bool:
        from psychopy.iohub.constants import EventConstants
        from psychopy.iohub.devices import Computer, DeviceEvent

        events = self._tracker.getEvents(asType="list")
        if events is None:
            raise TimeoutError("ioHub does not answer")
        offset = clock_offset(self._setup.now, Computer.getTime)
        kind = DeviceEvent.EVENT_TYPE_ID_INDEX
        samples = [e for e in events if EventConstants.getName(e[kind]).endswith("_SAMPLE")]
        if not samples:
            return False
        eyes = gaze_rows(samples, EventConstants.getClass(samples[0][kind]).CLASS_ATTRIBUTE_NAMES)
        for eye, rows in eyes.items():
            rows[:, 0] += offset
            rows[:, 2:4] *= self._height
            if not isinstance(self._rate, int | float):
                self._rate = round(1 / np.median(np.diff(rows[:, 0])))
            self._setup.record(screen_gaze_stream(eye, float(self._rate)), rows)
        return bool(eyes)
