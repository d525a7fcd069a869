"""Any eye tracker that ioHub drives: starting it, calibrating it and ending it."""

import difflib
import inspect
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tripletlab.devices.calibration.profile import Profile
from tripletlab.devices.display import Setup
from tripletlab.devices.monitor.gaze_samples import PATIENCE, GazeRecorder
from tripletlab.devices.monitor.iohub import open_hub
from tripletlab.devices.text import RGB
from tripletlab.errors import DeviceError, InputError, check_choice

DEVICES = {
    "mouse": "eyetracker.hw.mouse.EyeTracker",
    "eyelink": "eyetracker.hw.sr_research.eyelink.EyeTracker",
    "tobii": "eyetracker.hw.tobii.EyeTracker",
    "gazepoint": "eyetracker.hw.gazepoint.gp3.EyeTracker",
}
LAYOUTS = {3: "THREE_POINTS", 5: "FIVE_POINTS", 9: "NINE_POINTS", 13: "THIRTEEN_POINTS"}


@dataclass(frozen=True)
class IoHubTracker:
    """An eye tracker at a monitor, driven by PsychoPy's ioHub."""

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

    @property
    def _class_name(self) -> str:
        return DEVICES.get(self.device, self.device)

    def check_driver(self) -> None:
        """Refuse a missing plugin, and misspelt settings, which ioHub would pass over."""
        import yaml
        from psychopy.iohub.devices import importDeviceModule

        module, _, name = f"psychopy.iohub.devices.{self._class_name}".rpartition(".")
        try:
            folder = Path(inspect.getfile(getattr(importDeviceModule(module), name))).parent
        except (ImportError, AttributeError) as error:
            plugin = (
                self.device.replace("eyelink", "sr-research") if self.device in DEVICES else "..."
            )
            raise DeviceError(
                f"The driver for the eye tracker {self.device!r} cannot load. Install its maker's "
                f"software and its plugin: pip install psychopy-eyetracker-{plugin}"
            ) from error
        known = {
            setting
            for path in folder.glob("*.yaml")  # the defaults, and the supported settings
            for settings in yaml.safe_load(path.read_bytes()).values()
            for setting in _setting_names(settings)
        }
        for setting in _setting_names(self.settings):
            if known and setting not in known:
                close = difflib.get_close_matches(setting, known, 1, cutoff=0)
                raise InputError(f"The eye tracker has no setting {setting}. Is {close[0]} meant?")

    @contextmanager
    def open(
        self, window: Any, profile: Profile | None, setup: Setup, background: RGB
    ) -> Iterator[GazeRecorder]:
        self.check_driver()
        with open_hub(self._configuration(window, profile)) as hub:
            tracker = hub.getDevice("tracker")
            if tracker is None or tracker.setConnectionState(True) is not True:
                raise DeviceError(
                    f"The eye tracker {self.device!r} did not start; ioHub's reason is above. "
                    "Check its settings, and that it is connected and switched on."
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
        return {"monitor_devices": [*devices, {self._class_name: tracker}]}


def _setting_names(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        yield str(name)
        if isinstance(value, Mapping):
            yield from (f"{name}.{inner}" for inner in value)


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
