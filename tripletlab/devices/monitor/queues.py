"""Every key and mouse button that goes down, with a time stamp that does not wait for our polling.

PsychoPy's ``getKeys`` is not used: it loses quick taps and reports held keys again.
"""

import struct
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Protocol

from tripletlab.devices.monitor.clocks import clock_offset
from tripletlab.errors import DeviceError, import_extra

MOUSE = "mouse"
_BUTTONS = (1, 2, 3)  # higher numbers are the wheel
_USB_MICE, _USB_KEYBOARDS = [(1, 2)], [(1, 6), (1, 7)]  # usage page and usage; 7 is a keypad
_DIRECT_INPUT = 4
_CORRECTED_NAMES = {"win32": {110: "num_decimal", 161: "rshift"}, "darwin": {57: "capslock"}}
"""Keys that PsychoPy leaves out, or takes for the left Shift."""


class Queue(Protocol):
    def presses(self) -> list[tuple[float, str]]:
        """Since the last call, in order: the session time, and the key's name or `MOUSE`."""

    def close(self) -> None: ...


def key_codes() -> dict[int, str]:
    """PsychoPy's names for this system's key codes."""
    names = import_extra("psychopy.hardware.keyboard", "lab").keyNames
    return names | _CORRECTED_NAMES.get(sys.platform, {})


def open_queue(now: Callable[[], float]) -> Queue:
    if sys.platform == "linux":
        return XQueue(now)
    try:
        return PsychtoolboxQueue(now)
    except DeviceError:
        raise
    except Exception as error:  # Psychtoolbox raises several kinds
        remedy = "Connect it again, and close other programs that record the keyboard."
        if sys.platform == "darwin":
            remedy = (
                "Allow your terminal under System Settings > Privacy & Security > "
                "Input Monitoring, then open it again."
            )
        raise DeviceError(f"The keyboard or mouse cannot be read: {error}. {remedy}") from error


class PsychtoolboxQueue:
    """For Windows and macOS. Psychtoolbox stamps the presses on a thread of its own."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now, self._clock = now, import_extra("psychtoolbox", "lab").GetSecs
        hid = import_extra("psychtoolbox.hid", "lab")
        # On Windows the queues count DirectInput's devices, which are not the USB devices.
        devices = hid.devices() if sys.platform == "darwin" else hid.devices(_DIRECT_INPUT)
        self._queues = []
        with ExitStack() as stack:
            for usages, names in (
                (_USB_KEYBOARDS, key_codes()),
                (_USB_MICE, dict.fromkeys(_BUTTONS, MOUSE)),
            ):
                found = [d for d in devices if (d["usagePageValue"], d["usageValue"]) in usages]
                if not found and usages == _USB_KEYBOARDS:
                    raise DeviceError("No keyboard was found. Connect one before you start.")
                # Windows merges all devices of a kind into the first.
                for device in found[:1] if sys.platform == "win32" else found:
                    queue = hid.Keyboard(int(device["index"]))
                    stack.callback(queue._release_queue)
                    queue.queue_start()
                    self._queues.append((queue, names))
            self._release = stack.pop_all()

    def presses(self) -> list[tuple[float, str]]:
        found = []
        for queue, names in self._queues:
            while queue.flush(0):  # this removes nothing: it counts the waiting events
                event = queue.queue_get_event()[0]
                if event["Pressed"] and event["Keycode"] in names:
                    found.append((event["Time"], _letter(event) or names[event["Keycode"]]))
        offset = clock_offset(self._now, self._clock) if found else 0.0
        found.sort(key=lambda press: press[0])  # presses that share a stamp keep their order
        return [(time + offset, name) for time, name in found]

    def close(self) -> None:
        self._release.close()


def _letter(event: dict) -> str | None:
    """The letter on the key. macOS alone numbers keys by their place on a US keyboard."""
    typed = chr(max(0, int(event["CookedKey"]))).lower()
    return typed if sys.platform == "darwin" and "a" <= typed <= "z" else None


class XQueue:
    """For Linux. The X server stamps the presses, to the millisecond.

    Psychtoolbox 3.0.22 crashes Python there, unless the user may take real-time priority.
    """

    def __init__(self, now: Callable[[], float]) -> None:
        from Xlib import X, Xatom, display
        from Xlib.ext import xinput

        self._server = server = display.Display()
        self._kinds = xinput.RawKeyPress, xinput.RawButtonPress
        self._names = {code - 1: name for code, name in key_codes().items()}
        for code in self._names:  # letters follow the keyboard's layout, as on Windows
            if ord("a") <= (symbol := server.keycode_to_keysym(code, 0)) <= ord("z"):
                self._names[code] = chr(symbol)

        # Changing a property is how to ask the server for its time.
        root = server.screen().root
        probe = root.create_window(0, 0, 1, 1, 0, 0, event_mask=X.PropertyChangeMask)
        readings = []
        for _ in range(50):
            probe.change_property(Xatom.WM_NAME, Xatom.STRING, 8, b"")
            readings.append((server.next_event().time, now()))
        self._stamp, self._latest = min(readings, key=lambda pair: pair[1] - pair[0] / 1000)
        self._origin = self._latest

        # From version 2.1 on, raw events arrive whichever window has grabbed the device.
        opcode = server.display.get_extension_major(xinput.extname)
        xinput.XIQueryVersion(server.display, opcode=opcode, major_version=2, minor_version=2)
        mask = xinput.RawKeyPressMask | xinput.RawButtonPressMask
        root.xinput_select_events([(xinput.AllMasterDevices, mask)])
        server.sync()

    def presses(self) -> list[tuple[float, str]]:
        found = []
        while self._server.pending_events():
            event = self._server.next_event()
            if getattr(event, "evtype", None) not in self._kinds:
                continue
            _, stamp, code = struct.unpack_from("=HII", event.data)
            elapsed = (stamp - self._stamp) % 2**32 / 1000
            # Presses within one millisecond keep their order.
            self._latest = max(self._origin + elapsed, self._latest + 1e-6)
            if event.evtype == self._kinds[0] and code in self._names:
                found.append((self._latest, self._names[code]))
            elif event.evtype == self._kinds[1] and code in _BUTTONS:
                found.append((self._latest, MOUSE))
        return found

    def close(self) -> None:
        self._server.close()
