import subprocess
import sys

import numpy as np
import pytest

from tests.devices.monitor import desk
from tripletlab.devices.display import Setup
from tripletlab.devices.monitor import IoHubTracker, LslTracker, Monitor, why_no_window
from tripletlab.errors import DeviceError, InputError
from tripletlab.stimuli.collection import Stimuli

GRATING = Stimuli.from_arrays({"grating": np.full((4, 4), 0.5)})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stimulus_size": 5}, "degrees need the screen's width"),
        ({"profile": "booth", "stimulus_size": 256}, "stimulus_size in deg must be"),
        ({"profile": "booth", "stimulus_size": 5, "spacing": 1}, "centre to centre"),
        ({"profile": "booth", "spacing": 5}, "needs a stimulus_size"),
        ({"profile": "../booth"}, "profile.s name names a file"),
        ({"units": "pix"}, "'deg', 'px'"),
        ({"background": 128}, "luminance must be a number from 0 to 1"),
        ({"background": "gry"}, "not a colour"),
        ({"window": 800}, r"\(width, height\)"),
        ({"keys": ("f", "j")}, "Keys"),
        ({"tracker": "eyelink"}, "IoHubTracker"),
        ({"tracker": IoHubTracker("mouse"), "window": (800, 600)}, "whole screen"),
    ],
)
def test_mistakes_are_refused_as_the_script_loads(settings, message):
    with pytest.raises(InputError, match=message):
        Monitor(**settings)


def test_a_misspelt_tracker_is_refused():
    with pytest.raises(InputError, match="'eyelink'"):
        IoHubTracker("eyelnk")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"left": "x"}, r"\(x, y\) or"),
        ({"valid": "ok"}, "list of channels"),
        ({"origin": "center"}, "'centre'"),
        ({"units": "deg"}, "'screen', 'px'"),
    ],
)
def test_mistakes_in_an_lsl_tracker_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        LslTracker("Eyes", **settings)


def test_luminance_is_refused_on_a_profile_without_readings():
    with pytest.raises(InputError, match="no luminance readings"):
        Monitor().painter(GRATING, desk.booth(readings={}), desk.SCREEN)


def test_luminance_without_a_profile_says_what_it_assumes(caplog):
    assert Monitor().painter(GRATING, None, desk.SCREEN).background == (188, 188, 188)
    assert "sRGB" in caplog.text


def test_choosing_a_monitor_loads_neither_psychopy_nor_qt():
    script = (
        "import sys; from tripletlab.devices.monitor import *;"
        "Monitor('unknown', stimulus_size=5, tracker=IoHubTracker('tobii')); why_no_window();"
        "assert not {'psychopy', 'pyglet', 'PyQt6'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_why_no_window(monkeypatch, x_display):
    monkeypatch.setenv("DISPLAY", x_display)
    assert why_no_window() is None
    monkeypatch.setenv("DISPLAY", "no-such-display")
    assert "no display at DISPLAY=no-such-display" in why_no_window()
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(DeviceError, match="no display"), Monitor().open(Setup(GRATING, [], None)):
        pass
    monkeypatch.setitem(sys.modules, "psychopy", None)
    assert "[lab]" in why_no_window()
