"""Opening a PsychoPy window, and finding out how fast it refreshes."""

import importlib.util
import logging
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tripletlab.devices.advice import apt_advice
from tripletlab.devices.text import load_qt
from tripletlab.errors import DeviceError, import_extra

PACED_RATE = 60.0
"""Frames a second on a screen that does not wait for its refresh."""


def why_no_window() -> str | None:
    """Why no window can open on this computer, or None if one probably can."""
    if importlib.util.find_spec("psychopy") is None:
        return (
            "PsychoPy is not installed. In your copy of tripletlab, run (with Python 3.11): "
            'pip install ".[lab]"'
        )
    if sys.platform != "linux":
        return None
    name = os.environ.get("DISPLAY")
    if not name:
        return "There is no display (DISPLAY is not set). Run this at a computer with a screen."
    from Xlib import display, error

    try:
        display.Display(name).close()
    except (error.DisplayError, error.ConnectionClosedError, error.XauthError, OSError):
        return f"There is no display at DISPLAY={name}. Run this at a computer with a screen."
    return None


def require_window() -> None:
    """Refuse to go on where no window can open, and set PsychoPy up for one."""
    if reason := why_no_window():
        raise DeviceError(reason)
    load_qt()  # before any window: on Windows it stops the system from scaling our pixels
    import_extra("pyglet", "lab").options["debug_gl"] = False
    psychopy_log = import_extra("psychopy.logging", "lab")
    psychopy_log.console.setLevel(psychopy_log.ERROR)  # it warns of having no monitor of its own


@contextmanager
def open_window(screen: int, size: tuple[int, int] | None) -> Iterator[Any]:
    """A PsychoPy window with the system's own gamma ramp, on the whole screen unless sized."""
    require_window()
    try:
        import pyglet.canvas
        from psychopy.visual import Window

        screens = pyglet.canvas.get_display().get_screens()
        if screen >= len(screens):  # PsychoPy would take the first one instead
            raise DeviceError(
                f"There is no screen {screen}: this computer has {len(screens)}, counted from 0."
            )
        window = Window(
            size or (screens[screen].width, screens[screen].height),
            fullscr=size is None,
            screen=screen,
            allowGUI=size is not None,
            units="height",
            title="tripletlab",
            checkTiming=False,
            autoLog=False,
        )
    except DeviceError:
        raise
    except Exception as error:
        raise DeviceError(
            f"The window cannot open: {error!r}. It needs OpenGL 2.1, so check the graphics "
            "driver." + apt_advice("libgl1 libglu1-mesa libgl1-mesa-dri")
        ) from error
    try:
        yield window
    finally:
        window.close()


def pixel_ratio(window: Any) -> float:
    """Pixels for each unit in which the system reports positions: 2 on a Retina screen."""
    return float(window.frameBufferSize[0] / window.clientSize[0])


def screen_resolution(window: Any) -> tuple[int, int]:
    screen, ratio = window.winHandle.screen, pixel_ratio(window)
    return round(screen.width * ratio), round(screen.height * ratio)


def nominal_rate(window: Any) -> float:
    """The refresh rate that the system has set, often rounded, or 0 if it does not say."""
    mode = window.winHandle.screen.get_mode()
    if mode is None:
        return 0.0
    if sys.platform == "linux":  # there pyglet's rate is the pixel clock, in kHz
        return 1000 * mode.rate / max(1, mode.info.htotal * mode.info.vtotal)
    return float(mode.rate)


class Refresh:
    """Flips at a measured rate. Where the screen does not set the pace, a timer does."""

    def __init__(
        self,
        flip: Callable[[], object],
        now: Callable[[], float],
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._flip, self._now, self._sleep = flip, now, sleep
        period = float(np.median(self._intervals([0.0] * 20)[5:]))
        # A screen that waits for its refresh takes no longer when half the frame is slept away.
        intervals = self._intervals([0.0, period / 2] * 25)
        regular = np.abs(intervals / period - 1) < 0.15
        self.synchronised = bool(min(regular[::2].mean(), regular[1::2].mean()) > 0.6)
        self.rate = float(1 / intervals[regular].mean()) if self.synchronised else PACED_RATE
        self._due = now()
        if not self.synchronised:
            logging.getLogger(__name__).warning(
                "This screen does not wait for its refresh, so frames are paced by a timer at "
                "%g Hz. For exact onsets, turn on vertical sync in the graphics driver.",
                self.rate,
            )

    def screen_rate(self, nominal: float) -> float:
        """The screen's own rate: a multiple of ours if a driver lets each flip miss refreshes."""
        refreshes = round(nominal / self.rate)
        whole = math.isclose(refreshes * self.rate, nominal, rel_tol=0.03)
        return self.rate * max(1, refreshes) if self.synchronised and whole else self.rate

    def flip(self) -> float:
        """Show the drawn frame, and return when it appeared."""
        if not self.synchronised:
            behind = (self._now() - self._due) * self.rate
            self._due += max(1, math.floor(behind + 0.75)) / self.rate
            self._sleep(max(0.0, self._due - self._now()))
        self._flip()
        return self._now()

    def _intervals(self, delays: list[float]) -> np.ndarray:
        times = []
        for delay in (0.0, *delays):
            self._sleep(delay)
            self._flip()
            times.append(self._now())
        return np.diff(times)
