"""Gaze in a headset, from a Lab Streaming Layer stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass

import numpy as np

from tripletlab.devices.headset.poses import unit
from tripletlab.devices.headset.recorder import GazeSource
from tripletlab.devices.lsl import Channels, Inlet, check_stream_settings, named_eyes, open_inlet
from tripletlab.errors import DeviceError, InputError, check_choice

_AXES = ({"right": 1, "left": -1}, {"up": 1, "down": -1}, {"back": 1, "forward": -1})
_BY_COUNT = {3: {"combined": [0, 1, 2]}, 6: {"left": [0, 1, 2], "right": [3, 4, 5]}}
_SILENCE = 1.0
"""Seconds without a sample after which the session pauses."""


@dataclass(frozen=True)
class LslGaze:
    """An LSL stream of gaze directions relative to the headset.

    Parameters
    ----------
    name
        The stream's name or its source id.
    left, right, combined
        That eye's x, y and z channels, by label or by position from 0. With none given, those of
        the types ``DirectionX``, ``DirectionY`` and ``DirectionZ`` are taken. Without such types,
        three channels are the combined gaze, and six are the left eye and then the right.
    valid
        One channel for all eyes, or one for each, that is below 0.5 for an invalid sample.
        A sample that is NaN or all zero is always invalid.
    axes
        Where +x, +y and +z point.
    timeout
        Seconds to wait for the stream at the start.
    """

    name: str
    _: KW_ONLY
    left: Channels | None = None
    right: Channels | None = None
    combined: Channels | None = None
    valid: Channels = ()
    axes: tuple[str, str, str] = ("right", "up", "back")
    timeout: float = 10.0

    def __post_init__(self) -> None:
        check_stream_settings(self.valid, self.timeout)
        for name, three in (*named_eyes(self).items(), ("axes", self.axes)):
            if not isinstance(three, tuple | list) or len(three) != 3:
                raise InputError(f"{name} must have three entries, for x, y and z, not {three!r}.")
        for letter, word, allowed in zip("xyz", self.axes, _AXES, strict=True):
            check_choice(f"The {letter} axis", word, allowed)

    @contextmanager
    def open(self, now: Callable[[], float]) -> Iterator[GazeSource]:
        """Connect to the stream and measure its rate.

        Parameters
        ----------
        now
            Reads the session clock.
        """
        with open_inlet(self.name, self.timeout, now, "vr") as inlet:
            yield _Directions(self, inlet, now)


class _Directions(GazeSource):
    def __init__(self, settings: LslGaze, inlet: Inlet, now: Callable[[], float]) -> None:
        self._inlet, self._now = inlet, now
        usual = inlet.described("DirectionX", "DirectionY", "DirectionZ")
        if not usual and not inlet.described("ScreenX", "ScreenY"):
            usual = _BY_COUNT.get(len(inlet.channels), {})
        self._columns, self._valid = inlet.choose(named_eyes(settings), usual, settings.valid)
        self._signs = np.array(
            [axis[word] for axis, word in zip(_AXES, settings.axes, strict=True)]
        )
        self.rate = inlet.measure_rate()
        self._heard, self._silent, self._checked = now(), False, False

    def read(self) -> dict[str, np.ndarray]:
        times, values = self._inlet.read()
        if len(times):
            self._heard = self._now()
        self._silent = self._now() - self._heard > _SILENCE
        eyes = {eye: unit(self._signs * values[:, where]) for eye, where in self._columns.items()}
        for eye, column in self._valid.items():
            eyes[eye][~(values[:, column] >= 0.5)] = np.nan
        if "combined" not in eyes:  # the mean of the two, or the one that is open
            eyes["combined"] = unit(np.nansum(list(eyes.values()), axis=0))
        self._check_once(eyes["combined"])
        return {eye: np.column_stack([times, directions]) for eye, directions in eyes.items()}

    def trouble(self) -> str | None:
        return f"The LSL stream {self._inlet.name!r} has stopped." if self._silent else None

    def _check_once(self, directions: np.ndarray) -> None:
        """Refuse wrong axes on the first valid samples."""
        valid = np.isfinite(directions[:, 2])
        if self._checked or not valid.any():
            return
        self._checked = True
        if np.median(directions[valid, 2]) > 0:
            raise DeviceError(
                f"The gaze in {self._inlet.name!r} points backwards. Set the third of LslGaze's "
                "axes to the opposite, as in axes=('right', 'up', 'forward'), and check the first."
            )
