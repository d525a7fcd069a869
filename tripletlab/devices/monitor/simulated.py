"""Made-up gaze for a simulated session, so that a dry run has every part of a real one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tripletlab.design.screen import Screen
from tripletlab.devices.display import Input, Setup, Stage
from tripletlab.devices.layout import Layout
from tripletlab.storage.streams import screen_gaze_stream

RATE = 60.0
FIXATION = 0.3
"""Seconds on each panel before the eyes move to the next."""


class SimulatedGaze(Stage):
    """A simulated stage whose observer looks at each panel in turn.

    Parameters
    ----------
    stage
        The stage to add gaze to.
    setup
        The session.
    layout
        Where the panels would be.
    """

    def __init__(self, stage: Stage, setup: Setup, layout: Layout) -> None:
        self._stage, self._record, self._layout = stage, setup.record, layout
        self._random = np.random.default_rng(setup.seed)
        self._next = int(setup.start * RATE) + 1
        self._targets = np.zeros((1, 2))
        self.frame_rate = stage.frame_rate

    def show(self, screen: Screen) -> float:
        time = self._stage.show(screen)
        times = np.arange(self._next, int(time * RATE) + 1) / RATE
        if len(times):
            self._next += len(times)
            rows = np.ones((len(times), 5))
            rows[:, 0] = times
            rows[:, 2:4] = self._targets[(times / FIXATION).astype(int) % len(self._targets)]
            rows[:, 2:4] += self._random.normal(0, 15, (len(times), 2))
            self._record(screen_gaze_stream("combined", RATE), rows)
        self._targets = np.array([place[:2] for place in self.locate(screen)] or [(0, 0)])
        return time

    def poll(self) -> list[Input]:
        return self._stage.poll()

    def prepare(self, screens: Sequence[Screen]) -> None:
        self._stage.prepare(screens)

    def locate(self, screen: Screen) -> Sequence[tuple[float, float, float, float]]:
        return self._layout.places(screen)

    def describe(self) -> dict[str, Any]:
        return self._stage.describe()
