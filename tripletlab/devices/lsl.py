"""A Lab Streaming Layer stream of gaze, on the session clock. Monitors and headsets share it."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from tripletlab.devices.display import Stopped
from tripletlab.devices.sampling import listen
from tripletlab.errors import DeviceError, InputError, check_number, import_extra

Channels = Sequence[int | str]
"""Each by its label, or by its position from 0."""
_EYES = {"left": "left", "right": "right", "combined": "both"}
"""Our names for the eyes, and XDF's."""
_CHUNK = 1024
_FIREWALL = {
    "win32": "Allow Python and the tracker's program through Windows Defender Firewall.",
    "darwin": "Allow the terminal under Privacy & Security > Local Network.",
}.get(sys.platform, "Check that no firewall blocks LSL's ports, 16571 to 16604.")


class Channel(NamedTuple):
    """What a stream says about a channel, in the fields of XDF's gaze conventions, or ''."""

    label: str
    eye: str
    type: str
    unit: str


def named_eyes(settings: Any) -> dict[str, Channels]:
    """The channels of each eye that a script names.

    Parameters
    ----------
    settings
        An `LslGaze` or an `LslTracker`.
    """
    return {eye: getattr(settings, eye) for eye in _EYES if getattr(settings, eye) is not None}


def check_stream_settings(valid: Channels, timeout: float) -> None:
    """Refuse mistakes in the settings that every LSL tracker has.

    Parameters
    ----------
    valid, timeout
        As the script gave them.
    """
    check_number("timeout (in seconds)", timeout, 0.1, 600)
    if not isinstance(valid, tuple | list):
        raise InputError(f"valid must be a list of channels, such as [{valid!r}].")


@contextmanager
def open_inlet(
    name: str, timeout: float, now: Callable[[], float], extra: str
) -> Iterator["Inlet"]:
    """Find a stream and connect to it.

    Parameters
    ----------
    name
        The stream's name or its source id.
    timeout
        Seconds to wait for it.
    now
        Reads the session clock.
    extra
        The extra of tripletlab to recommend if pylsl is missing.
    """
    lsl = import_extra("pylsl", extra)
    # Without a chunk length the sender's holds, and the Tobii Pro connector's is 1,200 samples.
    stream = lsl.StreamInlet(_find(lsl, name, timeout), max_chunklen=1)
    try:
        try:
            inlet = Inlet(lsl, stream, name, timeout, now)
        except (lsl.util.TimeoutError, lsl.util.LostError) as error:
            raise DeviceError(f"The LSL stream {name!r} does not answer. {_FIREWALL}") from error
        yield inlet
    finally:
        stream.close_stream()


def _find(lsl: Any, name: str, timeout: float) -> Any:
    """Hears all streams out. A search by name ends at the first, which may be another booth's."""
    deadline = time.monotonic() + timeout
    while True:
        streams = lsl.resolve_streams(1.0)  # in half a second, some of one computer's are missed
        found = [stream for stream in streams if name in (stream.name(), stream.source_id())]
        if found or time.monotonic() > deadline:
            break
    if len(found) > 1:
        sources = ", ".join(f"{stream.source_id()!r} on {stream.hostname()}" for stream in found)
        raise DeviceError(
            f"Several LSL streams are named {name!r}: {sources}. Stop the others, or give the "
            "right one's source id in place of the name."
        )
    if not found:
        names = ", ".join(repr(stream.name()) for stream in streams) or "none"
        raise DeviceError(
            f"No LSL stream is named {name!r}; the streams found are: {names}. "
            f"Start the eye tracker's LSL program, and check the name. {_FIREWALL}"
        )
    return found[0]


class Inlet:
    """A connected stream, as `open_inlet` gives it."""

    def __init__(
        self, lsl: Any, stream: Any, name: str, timeout: float, now: Callable[[], float]
    ) -> None:
        self._lsl, self._stream, self._timeout, self._now = lsl, stream, timeout, now
        info = stream.info(timeout)
        if info.channel_format() == lsl.cf_string:
            raise DeviceError(f"The LSL stream {name!r} carries text. Name the stream of gaze.")
        self.name, self.channels = name, _channels(info)
        self.about = {"stream": info.name(), "source_id": info.source_id(), "host": info.hostname()}
        stream.time_correction(timeout)  # the first estimate takes a while
        self._offset = min(-lsl.local_clock() + now() for _ in range(5))
        self._latest = -np.inf

    def measure_rate(self) -> float:
        """Samples per second. The samples of the second that this takes are dropped."""
        name = f"the LSL stream {self.name!r}"
        try:
            return listen(lambda: self.read()[0], self._now, name, self._timeout)
        except Stopped as error:
            raise DeviceError(f"{error} Start its program again.") from error

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The times and the (samples, channels) values of all that came since the last call."""
        values: list[list[float]] = []
        stamps: list[float] = []
        correction = 0.0
        try:
            correction = self._stream.time_correction(0)
            while len(stamps) % _CHUNK == 0:
                more_values, more_stamps = self._stream.pull_chunk(0.0, _CHUNK)
                if not more_stamps:
                    break
                values += more_values
                stamps += more_stamps
        except self._lsl.util.TimeoutError:
            pass  # the sender is back, perhaps on another clock; its samples wait for an estimate
        except self._lsl.util.LostError as error:
            raise Stopped(f"The LSL stream {self.name!r} has ended.") from error
        # A new estimate of the clocks' difference must not make time run backwards.
        times = np.array(stamps, dtype=float) + correction + self._offset
        times = np.maximum.accumulate(np.append(self._latest, times))
        self._latest = times[-1]
        return times[1:], np.array(values, dtype=float).reshape(-1, len(self.channels))

    def described(self, *types: str) -> dict[str, list[int]]:
        """For each eye that has a channel of every type, the first of each.

        Parameters
        ----------
        *types
            XDF's channel types, such as ``"ScreenX", "ScreenY"``.
        """
        kinds = [(c.eye.lower() or "both", c.type.lower()) for c in self.channels]
        wanted = {eye: [(side, kind.lower()) for kind in types] for eye, side in _EYES.items()}
        return {
            eye: [kinds.index(kind) for kind in needed]
            for eye, needed in wanted.items()
            if set(needed) <= set(kinds)
        }

    def choose(
        self, named: Mapping[str, Channels], usual: Mapping[str, Channels], valid: Channels
    ) -> tuple[dict[str, list[int]], dict[str, int]]:
        """For each eye, the positions of its gaze channels and of the one that says it is valid.

        Parameters
        ----------
        named
            The script's channels for each eye.
        usual
            The channels to take if the script names none. A ``Confidence`` channel goes with them.
        valid
            The script's channel for all eyes, or for each.
        """
        eyes = named or usual
        if not eyes or len(valid) not in (0, 1, len(eyes)):
            raise self._unusable("those of the gaze, with one valid channel or one for each eye,")
        columns = {eye: [self._column(c) for c in channels] for eye, channels in eyes.items()}
        if named or valid:
            flags = [self._column(channel) for channel in valid]
            return columns, dict(zip(eyes, flags * len(eyes), strict=False))
        confidence = self.described("Confidence")
        own = {eye: confidence.get(eye, confidence.get("combined")) for eye in eyes}
        return columns, {eye: found[0] for eye, found in own.items() if found}

    def _column(self, channel: int | str) -> int:
        labels = [described.label for described in self.channels]
        if channel in labels:
            return labels.index(channel)
        if channel not in range(len(labels)):
            raise self._unusable(f"one of these instead of {channel!r}")
        return int(channel)

    def _unusable(self, what: str) -> DeviceError:
        labels = [channel.label or position for position, channel in enumerate(self.channels)]
        return DeviceError(
            f"The LSL stream {self.name!r} has {len(labels)} channels: {labels}. "
            f"Name {what} with left=, right=, combined= and valid=."
        )


def _channels(info: Any) -> list[Channel]:
    """Every field is optional, and so is the whole list."""
    channels, element = [], info.desc().child("channels").child("channel")
    for _ in range(info.channel_count()):
        channels.append(Channel(*(element.child_value(field) for field in Channel._fields)))
        element = element.next_sibling("channel")
    return channels
