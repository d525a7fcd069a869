"""Any eye tracker that ioHub drives: starting it, calibrating it and ending it."""

import difflib
import importlib.util
import inspect
import logging
import re
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tripletlab.devices.calibration.profile import Profile
from tripletlab.devices.display import Setup
from tripletlab.devices.monitor import eyelink
from tripletlab.devices.monitor.gaze_recorder import PATIENCE, GazeRecorder, Tracker
from tripletlab.devices.monitor.gaze_samples import fetch_samples
from tripletlab.devices.monitor.iohub import open_hub
from tripletlab.devices.sampling import listen
from tripletlab.devices.text import RGB
from tripletlab.errors import DeviceError, InputError, check_choice

DEVICES = {
    "mouse": "eyetracker.hw.mouse.EyeTracker",
    "eyelink": "eyetracker.hw.sr_research.eyelink.EyeTracker",
    "tobii": "eyetracker.hw.tobii.EyeTracker",
    "gazepoint": "eyetracker.hw.gazepoint.gp3.EyeTracker",
}
LAYOUTS = {3: "THREE_POINTS", 5: "FIVE_POINTS", 9: "NINE_POINTS", 13: "THIRTEEN_POINTS"}
_ADVICE = {
    "eyelink": "Check its cable, that its host PC runs, and that this computer is at 100.1.1.2.",
    "gazepoint": "Start Gazepoint Control first, and check the address and port in its settings.",
}
_NO_TOBII_RATE = 31
"""The plugin sets 60 Hz by default. Given a rate that the tracker lacks, it changes nothing."""
_NO_TOBII_SDK = (
    "PsychoPy's Tobii plugin needs the package tobii_research, which is missing, and which Tobii "
    "offers only for Python 3.10 (as of its version 2.1). Send the gaze over Lab Streaming Layer "
    "and use tracker=tl.LslTracker('Tobii_gaze'), as docs/gaze.md describes."
)


@dataclass(frozen=True)
class IoHubTracker(Tracker):
    """An eye tracker at a monitor, driven by PsychoPy's ioHub.

    Parameters
    ----------
    device
        ``"eyelink"``, ``"gazepoint"``, ``"tobii"``, ``"mouse"``, or ioHub's name for a tracker's
        class, which begins with ``"eyetracker."``.
    settings
        As ioHub names them, such as ``{"runtime_settings": {"sampling_rate": 500}}``.
    points
        3, 5, 9 or 13 calibration targets, or 0 for a tracker calibrated with its own software.
    """

    device: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    points: int = 9

    def __post_init__(self) -> None:
        if not str(self.device).startswith("eyetracker."):
            check_choice("The tracker, unless it is an ioHub class,", self.device, DEVICES)
        if not isinstance(self.settings, Mapping):
            raise InputError(f"settings must be a dict of ioHub settings, not {self.settings!r}.")
        check_choice("points", self.points, (0, *LAYOUTS))
        if self._is_eyelink and eyelink.FILE_SETTING in self.settings:
            raise InputError(
                f"With {eyelink.FILE_SETTING}, each session would replace the last one's EDF file. "
                "Leave it out: the file then gets a new name, and goes into the session's folder."
            )

    @property
    def _class_name(self) -> str:
        return DEVICES.get(self.device, self.device)

    @property
    def _is_eyelink(self) -> bool:
        return self._class_name.endswith(".eyelink.EyeTracker")

    def check_driver(self) -> None:
        """Refuse a missing plugin, and misspelt settings, which ioHub would pass over."""
        if self._class_name == DEVICES["tobii"] and not importlib.util.find_spec("tobii_research"):
            raise DeviceError(_NO_TOBII_SDK)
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
                f"The driver for the eye tracker {self.device!r} cannot load. Install its "
                f"plugin: pip install psychopy-eyetracker-{plugin}"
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
        settings = self._with_defaults()
        about: dict[str, Any] = {"device": self.device, "settings": self.settings}
        configuration = self._configuration(settings, window, profile)
        if self._is_eyelink:
            name = settings[eyelink.FILE_SETTING]
            about["edf_file"] = f"{name}.EDF"
            opening = eyelink.open_eyelink(configuration, name, setup)
        else:
            opening = open_hub(configuration)
        with opening as hub:
            tracker = self._connected(hub.getDevice("tracker"))
            window.setColor(background, "rgb255", log=False)
            about["calibration"] = None
            if self.points:
                times = settings.get("calibration", {})
                about["calibration"] = _calibrate(window, tracker, self.points, times)
            # Calibrations go on listening to the keyboard, and drop all waiting samples at a Space.
            hub.getDevice("keyboard").reporting = False
            hub.udp_client.sock.settimeout(PATIENCE)
            # After a stall the backlog comes as one burst of datagrams, which must fit.
            hub.udp_client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * 2**20)
            fetch = partial(fetch_samples, tracker, setup.now, float(window.frameBufferSize[1]))
            tracker.setRecordingState(True)
            rate = self._measure_rate(fetch, setup)
            if self._is_eyelink:  # ties the EDF file's clock to the session's
                tracker.sendMessage(f"tripletlab_time {setup.now():.4f}")
            with closing(GazeRecorder(fetch, rate, setup, about)) as recorder:
                yield recorder

    def _with_defaults(self) -> dict[str, Any]:
        settings = deepcopy(dict(self.settings))
        if self._is_eyelink:
            return eyelink.with_defaults(settings)
        if self._class_name == DEVICES["tobii"]:
            settings.setdefault("runtime_settings", {}).setdefault("sampling_rate", _NO_TOBII_RATE)
        return settings

    def _connected(self, tracker: Any) -> Any:
        # Plugins connect as they load. The EyeLink's then falls back on a dummy that is connected.
        if (
            not hasattr(tracker, "isConnected")  # one that failed to load has no methods
            or not (tracker.isConnected() or tracker.setConnectionState(True) is True)
            or tracker.getConfiguration().get("enable_interface_without_connection")
        ):
            advice = _ADVICE.get(self.device, "Check that it is connected and switched on.")
            raise DeviceError(
                f"The eye tracker {self.device!r} did not start; ioHub's reason is above. {advice}"
            )
        return tracker

    def _measure_rate(self, fetch: Callable[[], dict[str, np.ndarray]], setup: Setup) -> float:
        def new_times() -> np.ndarray:
            return next((rows[:, 0] for rows in fetch().values()), np.empty(0))

        rate = listen(new_times, setup.now, "the eye tracker", PATIENCE)
        asked = self.settings.get("runtime_settings", {}).get("sampling_rate")
        if isinstance(asked, int | float) and abs(rate / asked - 1) > 0.05:
            logging.getLogger(__name__).warning(
                "The eye tracker sends %g samples a second, not the %g that the script asks for. "
                "Check which rates it has in its present mode.",
                rate,
                asked,
            )
        return rate

    def _configuration(
        self, settings: dict[str, Any], window: Any, profile: Profile | None
    ) -> dict[str, Any]:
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
        tracker = {"event_buffer_length": 8192, **deepcopy(settings), "name": "tracker"}
        devices = [{"Display": display}, {"Experiment": {}}, {"Keyboard": {}}, {"Mouse": {}}]
        return {"monitor_devices": [*devices, {self._class_name: tracker}]}


def _setting_names(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        yield str(name)
        if isinstance(value, Mapping):
            yield from (f"{name}.{inner}" for inner in value)


def _calibrate(window: Any, tracker: Any, points: int, settings: Mapping[str, Any]) -> Any:
    """Run the maker's procedure, which opens a window of its own, and return its result."""
    from psychopy.hardware.eyetracker import EyetrackerCalibration
    from psychopy.visual import TargetStim

    target = TargetStim(
        window, radius=0.015, innerRadius=0.004, fillColor="white", innerFillColor="black"
    )
    # Most plugins put the procedure's times in the place of those in the settings.
    names = {"target_duration": "targetDur", "target_delay": "targetDelay"}
    times = {names[name]: value for name, value in settings.items() if name in names}
    procedure = EyetrackerCalibration(
        window, tracker, target, units="height", targetLayout=LAYOUTS[points], **times
    )
    procedure.run()
    window.winHandle.activate()
    if reason := why_not_calibrated(procedure.last, points):
        raise DeviceError(
            f"The eye tracker was not calibrated: {reason}. Check that it sees the eyes at every "
            "target, and start the session again to repeat the calibration."
        )
    return procedure.last


def why_not_calibrated(result: Any, points: int) -> str | None:
    """What was wrong with a calibration, if anything.

    Parameters
    ----------
    result
        What the plugin's ``runSetupProcedure`` returned.
    points
        The number of targets that were shown.
    """
    if not isinstance(result, dict):
        return "the procedure did not finish"
    if "SUMMARY" in result:  # a Gazepoint has no word for failure
        valid = result["SUMMARY"]["VALID_POINTS"]
        return f"only {valid} of its {points} points were valid" if valid < points else None
    if result.keys() == {"message", "result"}:
        # An EyeLink's operator sees each result, and leaves by Escape, which also means aborted.
        failed = result["result"] == -1
    else:
        failed = re.search("abort|fail|not started", str(result), re.IGNORECASE)
    return f"it answered {str(result)[:200]}" if failed else None
