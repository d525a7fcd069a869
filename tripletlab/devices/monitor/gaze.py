"""Any eye tracker that ioHub drives: its calibration, then its samples on the session clock."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tripletlab.devices.calibration.profile import Profile
from tripletlab.devices.display import Setup
from tripletlab.devices.monitor.clocks import clock_offset
from tripletlab.devices.text import RGB
from tripletlab.errors import DeviceError, InputError, check_choice
from tripletlab.storage.streams import screen_gaze_stream

DEVICES = {
    "mouse": "eyetracker.hw.mouse.EyeTracker",
    "eyelink": "eyetracker.hw.sr_research.eyelink.EyeTracker",
    "tobii": "eyetracker.hw.tobii.EyeTracker",
    "gazepoint": "eyetracker.hw.gazepoint.gp3.EyeTracker",
}
LAYOUTS = {3: "THREE_POINTS", 5: "FIVE_POINTS", 9: "NINE_POINTS", 13: "THIRTEEN_POINTS"}
POLL = 0.05
"""Seconds between fetches of samples."""
PATIENCE = 5.0
"""Seconds without a sample, valid or not, after which the tracker counts as lost."""
_GUARD = """
import psutil, sys
hub = psutil.Process(int(sys.argv[1]))
sys.stdin.read()
for lingering in psutil.wait_procs([hub], float(sys.argv[2]))[1]:
    lingering.kill()
"""
"""ioHub outlives an experiment that is killed. This ends it once our end of a pipe closes."""


@dataclass(frozen=True)
class IoHubTracker:
    device: str
    """``eyelink``, ``tobii``, ``gazepoint``, ``mouse``, or ioHub's name for a tracker class."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """As ioHub names them, such as ``{"runtime_settings": {"sampling_rate": 500}}``."""
    points: int = 9
    """Calibration targets, or 0 for a tracker that was calibrated with its own software."""

    def __post_init__(self) -> None:
        if not str(self.device).startswith("eyetracker."):
            check_choice("The tracker, unless it is an ioHub class,", self.device, DEVICES)
        if not isinstance(self.settings, Mapping):
            raise InputError(f"settings must be a dict of ioHub settings, not {self.settings!r}.")
        check_choice("points", self.points, (0, *LAYOUTS))

    @contextmanager
    def open(
        self, window: Any, profile: Profile | None, setup: Setup, background: RGB
    ) -> Iterator["GazeRecorder"]:
        with _hub(self._configuration(window, profile)) as hub:
            tracker = hub.getDevice("tracker")
            if tracker is None or tracker.setConnectionState(True) is not True:
                raise DeviceError(
                    f"The eye tracker {self.device!r} did not start; ioHub's reason is above. "
                    "Check that its PsychoPy plugin is installed, its settings are spelt as "
                    "ioHub spells them, and it is switched on."
                )
            window.setColor(background, "rgb255", log=False)
            calibration = _calibrate(window, tracker, self.points) if self.points else None
            about = {"device": self.device, "settings": self.settings, "calibration": calibration}
            hub.udp_client.sock.settimeout(PATIENCE)
            # After a stall the backlog comes as one burst of datagrams, which must fit.
            hub.udp_client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * 2**20)
            recorder = GazeRecorder(tracker, setup, float(window.frameBufferSize[1]), about)
            try:
                recorder.wait_for_samples()
                yield recorder
            finally:
                recorder.close()

    def _configuration(self, window: Any, profile: Profile | None) -> dict[str, Any]:
        # In screen heights, positions mean the same whatever the system's display scaling.
        display: dict[str, Any] = {
            "reporting_unit_type": "height",
            "device_number": window.screen,
            "psychopy_monitor_name": "tripletlab",
            "override_using_psycho_settings": False,
        }
        if profile:
            width, (across, down) = 10 * profile.width_cm, profile.resolution
            size = {"width": round(width), "height": round(width * down / across)}
            distance = {"surface_center": round(10 * profile.distance_cm)}
            display["physical_dimensions"] = size | {"unit_type": "mm"}
            display["default_eye_distance"] = distance | {"unit_type": "mm"}
        tracker = {"event_buffer_length": 8192, **deepcopy(dict(self.settings)), "name": "tracker"}
        devices = [{"Display": display}, {"Experiment": {}}, {"Keyboard": {}}, {"Mouse": {}}]
        return {"monitor_devices": [*devices, {DEVICES.get(self.device, self.device): tracker}]}


@contextmanager
def _hub(configuration: dict[str, Any]) -> Iterator[Any]:
    from psychopy.iohub.client import ioHubConnection
    from psychopy.iohub.devices import Computer

    # On its usual port we might reach, or on macOS kill, the ioHub of another experiment.
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    try:
        hub = ioHubConnection(configuration | {"udp_port": port})
    except Exception as error:  # ioHub raises several kinds
        raise DeviceError(f"ioHub did not start ({error}). Its own message is above.") from error
    command = [sys.executable, "-c", _GUARD, str(Computer.iohub_process.pid), str(PATIENCE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            yield hub
        except DeviceError:
            assert guard.stdin
            guard.stdin.close()  # an ioHub that hangs would keep `quit` waiting
            raise
        finally:
            hub.quit()


def _calibrate(window: Any, tracker: Any, points: int) -> Any:
    """Run the maker's procedure, which opens a window of its own, and return its result."""
    from psychopy.hardware.eyetracker import EyetrackerCalibration
    from psychopy.visual import TargetStim

    target = TargetStim(
        window, radius=0.015, innerRadius=0.004, fillColor="white", innerFillColor="black"
    )
    procedure = EyetrackerCalibration(
        window, tracker, target, units="height", targetLayout=LAYOUTS[points]
    )
    procedure.run()
    window.winHandle.activate()
    result = procedure.last
    if not isinstance(result, dict) or re.search("abort|fail|not started", str(result), re.I):
        raise DeviceError(
            f"The eye tracker was not calibrated (it answered {str(result)[:200]}). "
            "Start the session again to repeat the calibration."
        )
    return result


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
