"""Paths for a system that the tests do not run on, over stand-ins for its binaries."""

import sys
import time
from types import SimpleNamespace

import pytest

from tripletlab.devices import advice
from tripletlab.devices.monitor import queues
from tripletlab.errors import DeviceError

pytestmark = pytest.mark.usefixtures("window_process")
VENDOR_DEFINED, KEYBOARD, MOUSE, KEYPAD = (0xFF00, 3), (1, 6), (1, 2), (1, 7)


def presses_on(system, psych_hid):
    from psychopy.hardware import keyboard
    from psychtoolbox import hid

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queues, "sys", SimpleNamespace(platform=system))
        patch.setattr(keyboard, "keyNames", keyboard.keyNamesMac)
        patch.setattr(hid, "PsychHID", psych_hid)
        return [name for _, name in queues.open_queue(time.perf_counter).presses()]


@pytest.mark.linux  # on Windows, PsychoPy patches Psychtoolbox
def test_a_mac_hears_each_device_and_names_letters_as_a_french_keyboard_prints_them():
    """PsychHID counts a Mac's devices from 1. A key's code is its USB usage: 20 is the US Q."""
    devices = {1: VENDOR_DEFINED, 2: KEYBOARD, 3: MOUSE, 4: KEYPAD}
    waiting = {2: [(1, 20, ord("a")), (2, 80, 28), (3, 57, 0)], 3: [(4, 1, -1)], 4: [(5, 89, 49)]}

    def psych_hid(command, device, *arguments):
        if command == "Devices":
            return [
                {"index": float(index), "usagePageValue": page, "usageValue": usage}
                for index, (page, usage) in devices.items()
            ]
        events = waiting[device]
        if command == "KbQueueGetEvent":
            event = dict(zip(("Time", "Keycode", "CookedKey"), events.pop(0), strict=True))
            return event | {"Pressed": 1.0}, len(events)
        return len(events)

    assert presses_on("darwin", psych_hid) == ["a", "left", "capslock", "mouse", "num_1"]


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_only_a_mac_is_told_to_allow_input_monitoring(system):
    def refuse(*arguments):
        raise FileNotFoundError("no access")

    with pytest.raises(DeviceError, match="no access") as refusal:
        presses_on(system, refuse)
    assert ("Input Monitoring" in str(refusal.value)) == (system == "darwin")


def test_only_linux_is_told_to_use_apt():
    assert ("apt install libgl1" in advice.apt_advice("libgl1")) == (sys.platform == "linux")
