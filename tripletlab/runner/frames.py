"""Shows screens frame by frame, and handles the keys that work at any time."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from tripletlab.design.keys import Keys
from tripletlab.design.screen import Screen, Step
from tripletlab.devices.display import Input, Interrupted, Stage, Stopped


class Frames:
    def __init__(self, stage: Stage, keys: Keys, start: float) -> None:
        self.stage, self.keys = stage, keys
        self.rate = stage.frame_rate
        self.now = start
        """When the latest frame appeared."""
        self.dropped = 0
        """How many frames were missed just before it."""
        self._inputs: deque[Input] = deque()

    def show(self, screen: Screen) -> None:
        previous, self.now = self.now, self.stage.show(screen)
        self.dropped = max(0, round((self.now - previous) * self.rate) - 1)
        self._inputs.extend(self.stage.poll())

    def presses(self) -> Iterator[Input]:
        """The presses not yet dealt with, in order, so that an answer before Escape counts."""
        while self._inputs:
            press = self._inputs.popleft()
            if press.key == self.keys.stop:
                raise Stopped("the stop key")
            if press.key == self.keys.pause:
                raise Interrupted("the pause key")
            yield press

    def length(self, step: Step) -> float:
        """The step's whole number of frames, or infinity."""
        if step.duration is None:
            return float("inf")
        return max(1, round(step.duration * self.rate)) + 2 * round(step.fade * self.rate)

    def play(self, step: Step) -> Iterator[tuple[int, float]]:
        """Yield the number and opacity of each frame of a step, for the caller to show.

        The numbers follow the clock, so a dropped frame does not lengthen the step.
        """
        fade, length = round(step.fade * self.rate), self.length(step)
        frame, onset = 0, None
        while frame < length:
            yield frame, min(1.0, min(frame + 1, length - frame) / (fade + 1))
            onset = self.now if onset is None else onset
            frame = round((self.now - onset) * self.rate) + 1

    def hold(self, screen: Screen, seconds: float) -> None:
        for _ in self.play(Step(screen, seconds)):
            self.show(screen)
            deque(self.presses(), maxlen=0)

    def wait(self, screen: Screen, seconds: float | None = None) -> None:
        """Show a screen until the observer goes on, as it asks, or for at most ``seconds``."""
        self.stage.prepare([screen])
        onset = self.now
        for frame, _ in self.play(Step(screen, seconds)):
            self.show(screen)
            onset = onset if frame else self.now
            fresh = (press.key for press in self.presses() if press.time >= onset)
            proceeds = self.keys.proceed in fresh
            if self.stage.head_moved() if screen.awaits == "movement" else proceeds:
                return


def faded(screen: Screen, opacity: float) -> Screen:
    return screen if opacity == 1 else replace(screen, opacity=opacity)
