"""Gaze from a Lab Streaming Layer stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from tripletlab.devices.display import Stopped
from tripletlab.devices.headset.poses import unit
from tripletlab.devices.headset.recorder import GazeSource
from tripletlab.errors import DeviceError, InputError, check_choice, check_number, import_extra

Channels = tuple[int | str, int | str, int | str]
_AXES = ({"right": 1, "left": -1}, {"up": 1, "down": -1}, {"back": 1, "forward": -1})
_SILENCE = 1.0
"""Seconds without a sample after which the session pauses."""


@dataclass(frozen=True)
class LslGaze:
    """An LSL stream of gaze directions relative to the headset.

    ``left``, ``right`` and ``combined`` each name the x, y and z channels, by label or by position
    from 0. With none given, a stream of three channels is the combined gaze, and one of six is the
    left eye and then the right. ``axes`` says where +x, +y and +z point. A sample is invalid if
    it is NaN or all zero, or if its channel in ``valid`` (one for all, or one for each eye
    given) is below 0.5.
    """

    name: str
    _: KW_ONLY
    left: Channels | None = None
    right: Channels | None = None
    combined: Channels | None = None
    valid: tuple[int | str, ...] = ()
    axes: tuple[str, str, str] = ("right", "up", "back")
    timeout: float = 10.0
    """Seconds to wait for the stream at the start."""

    def __post_init__(self) -> None:
        check_number("timeout (in seconds)", self.timeout, 0.1, 600)
        for name, three in (*self.eyes().items(), ("axes", self.axes)):
            if not isinstance(three, tuple | list) or len(three) != 3:
                raise InputError(f"{name} must have three entries, for x, y and z, not {three!r}.")
        for letter, word, allowed in zip("xyz", self.axes, _AXES, strict=True):
            check_choice(f"The {letter} axis", word, allowed)
        if not isinstance(self.valid, tuple | list):
            raise InputError(f"valid must be a list of channels, such as [{self.valid!r}].")

    def eyes(self) -> dict[str, Channels]:
        given = {"left": self.left, "right": self.right, "combined": self.combined}
        return {eye: channels for eye, channels in given.items() if channels is not None}

    @contextmanager
    def open(self, now: Callable[[], float]) -> Iterator[GazeSource]:
        lsl = import_extra("pylsl", "vr")
        found = lsl.resolve_byprop("name", self.name, timeout=self.timeout)
        if len(found) != 1:
            names = ", ".join(repr(stream.name()) for stream in lsl.resolve_streams(0.5)) or "none"
            raise DeviceError(
                f"There must be one LSL stream named {self.name!r}; the streams found are: "
                f"{names}. Start the eye tracker's LSL program once, and check the name."
            )
        inlet = lsl.StreamInlet(found[0])
        try:
            try:
                source = _Inlet(self, lsl, inlet, now)
            except (lsl.util.TimeoutError, lsl.util.LostError) as error:
                raise DeviceError(
                    f"The LSL stream {self.name!r} does not answer. Check the firewall."
                ) from error
            yield source
        finally:
            inlet.close_stream()


class _Inlet(GazeSource):
    def __init__(self, settings: LslGaze, lsl: Any, inlet: Any, now: Callable[[], float]) -> None:
        self._lsl, self._inlet, self._now, self._name = lsl, inlet, now, settings.name
        info = inlet.info(settings.timeout)
        self.rate = info.nominal_srate() or None
        self._count = info.channel_count()
        self._labels = info.get_channel_labels() if info.desc().child("channels").name() else []
        usual = {3: {"combined": (0, 1, 2)}, 6: {"left": (0, 1, 2), "right": (3, 4, 5)}}
        eyes = settings.eyes() or usual.get(self._count, {})
        numeric = info.channel_format() != lsl.cf_string
        if not eyes or not numeric or len(settings.valid) not in (0, 1, len(eyes)):
            raise self._unusable("the gaze directions, with one valid channel or one for each,")
        self._columns = {eye: [self._column(c) for c in three] for eye, three in eyes.items()}
        valid = [self._column(channel) for channel in settings.valid]
        self._valid = dict(zip(eyes, valid * len(eyes), strict=False))
        self._signs = np.array(
            [axis[word] for axis, word in zip(_AXES, settings.axes, strict=True)]
        )
        self._correction = inlet.time_correction(settings.timeout)
        self._offset = min(-lsl.local_clock() + now() for _ in range(5))
        self._latest, self._checked = -np.inf, False
        if inlet.pull_sample(settings.timeout)[0] is None:
            raise DeviceError(f"The LSL stream {self._name!r} sends nothing. Start the tracker.")
        self._heard, self._silent = now(), False

    def read(self) -> dict[str, np.ndarray]:
        try:
            with suppress(self._lsl.util.TimeoutError):  # while reconnecting, the last one holds
                self._correction = self._inlet.time_correction(0)
            values, stamps = self._inlet.pull_chunk(0.0)
        except self._lsl.util.LostError as error:
            raise Stopped(f"The LSL stream {self._name!r} has ended.") from error
        if len(stamps):
            self._heard = self._now()
        self._silent = self._now() - self._heard > _SILENCE
        values = np.array(values, dtype=float).reshape(-1, self._count)
        times = np.array(stamps, dtype=float) + self._correction + self._offset
        # A new estimate of the clocks' difference must not make time run backwards.
        times = np.maximum.accumulate(np.append(self._latest, times))
        self._latest, times = times[-1], times[1:]
        eyes = {eye: unit(self._signs * values[:, where]) for eye, where in self._columns.items()}
        for eye, column in self._valid.items():
            eyes[eye][~(values[:, column] >= 0.5)] = np.nan
        if "combined" not in eyes:  # the mean of the two, or the one that is open
            eyes["combined"] = unit(np.nansum(list(eyes.values()), axis=0))
        self._check_once(times, eyes["combined"])
        return {eye: np.column_stack([times, directions]) for eye, directions in eyes.items()}

    def trouble(self) -> str | None:
        return f"The LSL stream {self._name!r} has stopped." if self._silent else None

    def _check_once(self, times: np.ndarray, directions: np.ndarray) -> None:
        """Refuse wrong axes or a foreign clock on the first valid samples."""
        valid = np.isfinite(directions[:, 2])
        if self._checked or not valid.any():
            return
        self._checked = True
        if np.median(directions[valid, 2]) > 0:
            raise DeviceError(
                f"The gaze in {self._name!r} points backwards. Set the third of LslGaze's axes to "
                "the opposite, as in axes=('right', 'up', 'forward'), and check the first."
            )
        if abs(self._now() - times[-1]) > 60:
            raise DeviceError(
                f"The time stamps of {self._name!r} are {times[-1] - self._now():+,.0f} s off. "
                "Have its sender stamp the samples with LSL's local_clock()."
            )

    def _column(self, channel: int | str) -> int:
        if channel in self._labels:
            return self._labels.index(channel)
        if channel not in range(self._count):
            raise self._unusable(f"one of these instead of {channel!r}")
        return int(channel)

    def _unusable(self, what: str) -> DeviceError:
        return DeviceError(
            f"The LSL stream {self._name!r} has {self._count} channels: "
            f"{self._labels or list(range(self._count))}. Name {what} in "
            "LslGaze(left=, right=, combined=, valid=). The channels must be numbers."
        )
