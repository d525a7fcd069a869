"""Gaze on a monitor, from a Lab Streaming Layer stream."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any

import numpy as np

from tripletlab.devices.calibration.profile import Profile
from tripletlab.devices.display import Setup
from tripletlab.devices.lsl import Channels, Inlet, check_stream_settings, named_eyes, open_inlet
from tripletlab.devices.monitor.gaze_recorder import GazeRecorder, Tracker
from tripletlab.devices.text import RGB
from tripletlab.errors import DeviceError, InputError, check_choice, import_extra

_UNITS = {"normalized": "screen", "screencoords": "screen", "pixels": "px", "px": "px"}
"""XDF's units and the Tobii Pro connector's, and ours for them."""
_ORIGINS = {"top left": ((-0.5, 0.5), -1), "bottom left": ((-0.5, -0.5), 1), "centre": ((0, 0), 1)}
"""Where each lies, in screens from the centre, and the sign that makes y point up."""
_PUPILS = ("Radius", "DiameterX", "pupilsize", "Diameter")
"""Channel types. Where an eye has several, the last counts."""


@dataclass(frozen=True)
class LslTracker(Tracker):
    """An eye tracker at a monitor that sends screen positions over LSL, as a Tobii can.

    Calibrate it with its own software, before the session.

    Parameters
    ----------
    name
        The stream's name or its source id.
    left, right, combined
        That eye's x and y channels and, optionally, its pupil channel, by label or by position
        from 0. With none given, those of the types ``ScreenX`` and ``ScreenY`` are taken.
    valid
        One channel for all eyes, or one for each, that is below 0.5 for an invalid sample.
        A sample that is NaN is always invalid.
    units
        ``"screen"`` for fractions of the screen's width and height, or ``"px"``. By default,
        what the stream says.
    origin
        ``"top left"`` with y down, or ``"bottom left"`` or ``"centre"`` with y up.
    timeout
        Seconds to wait for the stream at the start.
    """

    name: str
    _: KW_ONLY
    left: Channels | None = None
    right: Channels | None = None
    combined: Channels | None = None
    valid: Channels = ()
    units: str | None = None
    origin: str = "top left"
    timeout: float = 10.0
    device = "lsl"

    def __post_init__(self) -> None:
        check_stream_settings(self.valid, self.timeout)
        check_choice("units", self.units, (None, "screen", "px"))
        check_choice("origin", self.origin, _ORIGINS)
        for eye, channels in named_eyes(self).items():
            if not isinstance(channels, tuple | list) or len(channels) not in (2, 3):
                raise InputError(f"{eye} must be (x, y) or (x, y, pupil), not {channels!r}.")

    def check_driver(self) -> None:
        import_extra("pylsl", "lab")

    @contextmanager
    def open(
        self, window: Any, profile: Profile | None, setup: Setup, background: RGB
    ) -> Iterator[GazeRecorder]:
        with open_inlet(self.name, self.timeout, setup.now, "lab") as inlet:
            positions = _Positions(self, inlet, np.array(window.frameBufferSize, float))
            about = {"device": self.device, "settings": asdict(self), **inlet.about}
            rate = inlet.measure_rate()
            with closing(GazeRecorder(positions.fetch, rate, setup, about)) as recorder:
                yield recorder


class _Positions:
    def __init__(self, settings: LslTracker, inlet: Inlet, size: np.ndarray) -> None:
        self._inlet = inlet
        pupils = {eye: found for kind in _PUPILS for eye, found in inlet.described(kind).items()}
        places = inlet.described("ScreenX", "ScreenY")
        usual = {eye: place + pupils.get(eye, []) for eye, place in places.items()}
        self._columns, self._valid = inlet.choose(named_eyes(settings), usual, settings.valid)
        stated = inlet.channels[next(iter(self._columns.values()))[0]].unit
        units = settings.units or _UNITS.get(stated.lower())
        if units is None:
            raise DeviceError(
                f"The LSL stream {inlet.name!r} gives {stated or 'nothing'} as the unit of its "
                "gaze. Say units='screen' for fractions of the screen, or units='px'."
            )
        origin, up = _ORIGINS[settings.origin]
        self._origin = size * origin
        self._scale = np.array([1, up]) * (size if units == "screen" else 1)

    def fetch(self) -> dict[str, np.ndarray]:
        times, values = self._inlet.read()
        if not len(times):
            return {}
        eyes = {}
        for eye, columns in self._columns.items():
            gaze = np.full((len(times), 3), np.nan)
            gaze[:, : len(columns)] = values[:, columns]
            gaze[:, :2] = self._origin + self._scale * gaze[:, :2]
            valid = np.isfinite(gaze[:, :2]).all(axis=1)
            if eye in self._valid:
                valid &= values[:, self._valid[eye]] >= 0.5
            gaze[~valid] = np.nan
            eyes[eye] = np.column_stack([times, valid, gaze])
        return eyes
