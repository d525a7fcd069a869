"""A simulated headset: scripted head and gaze on the virtual clock, with nothing drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from tripletlab.design.screen import Screen
from tripletlab.devices.display import Input, Stage
from tripletlab.devices.headset import board
from tripletlab.devices.headset.poses import unit
from tripletlab.devices.headset.recorder import NO_LENS, Recorder
from tripletlab.devices.layout import Layout
from tripletlab.errors import InputError
from tripletlab.stimuli.collection import Stimuli
from tripletlab.stimuli.lenses.mesh import EYE_HEIGHT

GAZE_RATE = 120.0
_HALF_EYE_DISTANCE = np.array([0.032, 0, 0])
_BATCH = 2048  # frames

Script = Callable[[np.ndarray], Sequence[np.ndarray | float]]


def nodding(time: np.ndarray) -> tuple[np.ndarray, ...]:
    """Mean speeds of 4, 16 and 0.4 degrees per second."""
    wave = 2 * np.pi * time
    return 5 * np.sin(0.2 * wave), 8 * np.sin(0.5 * wave), np.sin(0.1 * wave)


def glancing(time: np.ndarray) -> tuple[np.ndarray, ...]:
    """Three fixations a second, scattered by 6° across and 9° up and down, and blinks."""
    places = np.random.default_rng(0).normal(0, (6, 9), (4093, 2))
    looks = places[(3 * time).astype(int) % len(places)]
    looks[time % 4.3 < 0.15] = np.nan
    return looks[:, 0], looks[:, 1]


@dataclass(frozen=True)
class Wearer:
    """How a simulated observer moves in a headset.

    Parameters
    ----------
    head : callable, optional
        From an array of seconds to yaw (to the left), pitch (up) and roll (anticlockwise) in
        degrees, applied in that order. By default the head nods.
    gaze : callable, optional
        From an array of seconds to longitude (to the right) and latitude (up) in degrees, relative
        to the head; NaN is a blink. By default the eyes glance about.
    """

    head: Script = nodding
    gaze: Script = glancing

    def __post_init__(self) -> None:
        self.poses(np.zeros(5))
        self.directions(np.zeros(5))

    def poses(self, times: np.ndarray) -> np.ndarray:
        poses = np.tile(np.eye(4), (len(times), 1, 1))
        angles = _radians(self.head, times, ("yaw", "pitch", "roll"))
        poses[:, :3, :3] = Rotation.from_euler("YXZ", angles).as_matrix()
        poses[:, 1, 3] = EYE_HEIGHT
        return poses

    def directions(self, times: np.ndarray) -> np.ndarray:
        across, up = _radians(self.gaze, times, ("longitude", "latitude")).T
        return np.column_stack(
            [np.cos(up) * np.sin(across), np.sin(up), -np.cos(up) * np.cos(across)]
        )


def _radians(script: Script, times: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    angles = script(times) if callable(script) else ()
    if not isinstance(angles, Sequence | np.ndarray) or len(angles) != len(names):
        raise InputError(f"Wearer needs a function of time that returns ({', '.join(names)}).")
    return np.radians(np.column_stack(np.broadcast_arrays(times, *angles)[1:]))


class SimulatedHeadset(Stage):
    def __init__(
        self,
        stage: Stage,
        stimuli: Stimuli,
        layout: Layout,
        wearer: Wearer,
        recorder: Recorder,
        gaze: bool,
    ) -> None:
        self._stage, self._stimuli, self._layout = stage, stimuli, layout
        self._wearer, self._recorder, self._gaze = wearer, recorder, gaze
        self.frame_rate = stage.frame_rate
        self._frames: list[tuple[float, int]] = []
        self._sample: int | None = None

    def show(self, screen: Screen) -> float:
        time, lens = self._stage.show(screen), board.lens_in_view(screen, self._stimuli)
        self._frames.append((time, NO_LENS if lens is None else lens))
        if len(self._frames) >= _BATCH:
            self.finish()
        return time

    def poll(self) -> list[Input]:
        return self._stage.poll()

    def locate(self, screen: Screen) -> Sequence[tuple[float, float, float, float]]:
        return board.panel_places(self._layout, screen, self._stimuli)

    def head_moved(self) -> bool:
        return self._stage.head_moved()

    def describe(self) -> dict[str, object]:
        return self._stage.describe() | {"runtime": "simulated"}

    def finish(self) -> None:
        """Record the frames so far, and the gaze up to the last of them."""
        if not self._frames:
            return
        times, shown = map(np.array, zip(*self._frames, strict=True))
        self._frames.clear()
        self._recorder.add_frames(times, self._wearer.poses(times), shown)
        if self._gaze:
            first = int(times[0] * GAZE_RATE) + 1 if self._sample is None else self._sample
            self._sample = int(times[-1] * GAZE_RATE) + 1
            sampled = np.arange(first, self._sample) / GAZE_RATE
            combined = self._wearer.directions(sampled)
            eyes = {
                "left": unit(board.DISTANCE * combined + _HALF_EYE_DISTANCE),
                "right": unit(board.DISTANCE * combined - _HALF_EYE_DISTANCE),
                "combined": combined,
            }
            self._recorder.add_gaze({e: np.column_stack([sampled, d]) for e, d in eyes.items()})
