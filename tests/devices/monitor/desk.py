"""What a person at the screen can do: look, press and click."""

import subprocess
import sys
from contextlib import contextmanager

import numpy as np
from PIL import ImageGrab

from tests.devices.monitor import windows_input
from tripletlab.design.screen import Panel, Screen
from tripletlab.devices.calibration.profile import Profile
from tripletlab.devices.display import Setup
from tripletlab.devices.monitor import Monitor

SCREEN = (1280, 1024)
WINDOW = (640, 512)
"""In the middle of the screen. A small window takes less work to draw in software."""


def xdotool(*words, environment=None):
    words = " ".join(map(str, words)).split()
    if sys.platform == "win32":
        windows_input.perform(words)
    else:
        subprocess.run(["xdotool", *words], env=environment, check=True)


def click(x, y):
    """At pixels from the middle of the screen, with y up."""
    xdotool(
        "mousemove", round(SCREEN[0] / 2 + x), round(SCREEN[1] / 2 - y), "mousedown 1 mouseup 1"
    )


def open_another_window():
    """It takes the keyboard. Returns the function that closes it."""
    if sys.platform == "win32":
        return windows_input.open_window()
    from Xlib import X, display

    server = display.Display()
    other = server.screen().root.create_window(0, 0, 50, 50, 0, X.CopyFromParent)
    other.map()
    other.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
    server.sync()
    return server.close


def look(size=WINDOW):
    left, top = (SCREEN[0] - size[0]) // 2, (SCREEN[1] - size[1]) // 2
    return np.array(ImageGrab.grab((left, top, left + size[0], top + size[1])).convert("RGB"))


def find(pixels, colour):
    """The centre and size of the patch of this colour, from the middle with y up, or None."""
    rows, columns = np.nonzero((pixels == colour).all(axis=2))
    if len(rows) < 100:
        return None
    left, right, top, bottom = columns.min(), columns.max() + 1, rows.min(), rows.max() + 1
    height, width = pixels.shape[:2]
    return (left + right - width) / 2, (height - top - bottom) / 2, right - left, bottom - top


def middle(pixels, height, width):
    top, left = (pixels.shape[0] - height) // 2, (pixels.shape[1] - width) // 2
    return pixels[top : top + height, left : left + width]


def alone(stimulus, **settings):
    return Screen((Panel(stimulus, 0, 0, option=0),), **settings)


@contextmanager
def opened(stimuli, screens, profile=None, **settings):
    """The stage and its setup."""
    setup = Setup(stimuli, screens, record=None)
    with Monitor(profile, **{"window": WINDOW} | settings).open(setup) as stage:
        stage.prepare(screens)
        yield stage, setup


def presses(stage, screen, count):
    """At least ``count`` presses, and any more that follow within a few frames."""
    found = []
    for _ in range(300):
        stage.show(screen)
        found += stage.poll()
        if len(found) >= count:
            break
    for _ in range(5):
        stage.show(screen)
        found += stage.poll()
    return found


def lcd(levels, gamma=2.2, black=0.3, white=120.0):
    """The cd/m² of a made-up panel, whose curve is not quite a power law."""
    value = np.asarray(levels) / 255
    return black + (white - black) * (value + 0.02 * np.sin(2 * np.pi * value)) ** gamma


def booth(**changes):
    levels = np.arange(0, 256, 15)
    readings = {"grey": np.column_stack([levels, lcd(levels)]).tolist()}
    fields = {"width_cm": 40, "distance_cm": 30, "resolution": SCREEN, "readings": readings}
    return Profile("booth", **fields | changes)
