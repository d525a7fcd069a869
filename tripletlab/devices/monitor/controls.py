"""Key presses and clicks, each once, with the time at which it went down.

They come straight from Psychtoolbox's queues, which stamp them on a thread of their own. PsychoPy's
``getKeys`` reads the same queues, but loses quick taps and repeats held keys.
"""

import difflib
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tripletlab.design.keys import Keys
from tripletlab.devices.display import Input
from tripletlab.devices.monitor.clocks import clock_offset
from tripletlab.devices.monitor.window import pixel_ratio
from tripletlab.errors import DeviceError, InputError, import_extra

_MOUSE, _KEYBOARD = 2, 6  # USB HID usages
_LEFT_BUTTON = 1
_CLICK_DELAY = 0.05
"""Seconds that a click may take to reach the window."""
_KEYPAD = {f"num_{digit}": str(digit) for digit in range(10)}
_KEYPAD |= {"num_enter": "return", "num_decimal": "period"}


def key_names(keys: Keys) -> dict[int, str]:
    """This system's names for its key codes. A key that the script names must be among them."""
    names = dict(import_extra("psychopy.hardware.keyboard", "lab").keyNames)
    if sys.platform == "win32":
        names[110] = "num_decimal"  # missing from PsychoPy's table
    for key in keys.names():
        if key not in names.values():
            close = difflib.get_close_matches(str(key).lower(), set(names.values()), 1)
            advice = f"Did you mean {close[0]!r}?" if close else "Use names like 'f' or 'left'."
            raise InputError(f"The keyboard has no key named {key!r}. {advice}")
    return {code: n if n in keys.names() else _KEYPAD.get(n, n) for code, n in names.items()}


class Controls:
    def __init__(
        self,
        window: Any,
        names: dict[int, str],
        keyboards: list[Any],
        mice: list[Any],
        now: Callable[[], float],
    ) -> None:
        self._handle, self._ratio = window.winHandle, pixel_ratio(window)
        self._names, self._keyboards, self._mice, self._now = names, keyboards, mice, now
        self._clock = import_extra("psychtoolbox", "lab").GetSecs
        self._clicks: list[tuple[float, int, float, float]] = []
        self._downs: deque[float] = deque()
        self._polled = self._focused_since = now()
        self._pointer = True
        self.focused = True
        self.closed = False
        self._show_pointer(False)
        # These replace PsychoPy's handlers, which keep every event in lists that we never empty.
        for unused in ("key_press", "text", "text_motion", "mouse_release", "mouse_scroll"):
            setattr(self._handle, f"on_{unused}", lambda *event: None)
        self._handle.on_mouse_press = self._on_click
        self._handle.on_mouse_motion = lambda *event: self._show_pointer(True)
        self._handle.on_activate = lambda: self._on_focus(True)
        self._handle.on_deactivate = lambda: self._on_focus(False)
        self._handle.on_close = lambda: setattr(self, "closed", True)

    def poll(self, option_at: Callable[[float, float], int | None]) -> list[Input]:
        """The presses since the last call. ``option_at`` takes pixels from the top left."""
        started = self._now()
        self._handle.dispatch_events()
        inputs = [
            Input(time, self._names[code])
            for time, code in self._presses(self._keyboards)
            # The queues also hear what is typed into other programs.
            if code in self._names and self.focused and time >= self._focused_since
        ]
        if inputs:
            self._show_pointer(False)
        self._downs.extend(time for time, button in self._presses(self._mice) if button <= 3)
        while self._downs and self._downs[0] < self._polled - _CLICK_DELAY:
            self._downs.popleft()
        for arrived, button, x, y in self._clicks:
            # The window knows where a click was, and the queue when. A touch has no queue.
            time = min(self._downs.popleft(), arrived) if self._downs else arrived
            if button == _LEFT_BUTTON and time >= self._focused_since:
                inputs.append(Input(time, "mouse", option_at(x, y)))
        self._clicks.clear()
        self._polled = started
        return sorted(inputs, key=lambda press: press.time)

    def _presses(self, queues: list[Any]) -> list[tuple[float, int]]:
        events = []
        for queue in queues:
            while queue.flush(0):  # this removes nothing: it counts the waiting events
                events.append(queue.queue_get_event()[0])
        offset = clock_offset(self._now, self._clock) if events else 0.0
        return sorted((e["Time"] + offset, int(e["Keycode"])) for e in events if e["Pressed"])

    def _on_click(self, x: float, y: float, button: int, modifiers: int) -> None:
        if self.focused:
            down = self._handle.height - y
            self._clicks.append((self._now(), button, x * self._ratio, down * self._ratio))
        else:
            self._handle.activate()
            self._on_focus(True)

    def _on_focus(self, focused: bool) -> None:
        if focused and not self.focused:
            self._focused_since = self._now()
        self.focused = focused

    def _show_pointer(self, visible: bool) -> None:
        if visible != self._pointer:
            self._pointer = visible
            self._handle.set_mouse_visible(visible)


@contextmanager
def open_controls(window: Any, keys: Keys, now: Callable[[], float]) -> Iterator[Controls]:
    names = key_names(keys)
    with ExitStack() as stack:
        try:
            keyboards = [stack.enter_context(_queue(index)) for index in _devices(_KEYBOARD)]
            mice = [stack.enter_context(_queue(index)) for index in _devices(_MOUSE)]
        except Exception as error:  # Psychtoolbox raises several kinds
            raise DeviceError(
                f"The keyboard or mouse cannot be read: {error}. On macOS, allow your terminal "
                "under System Settings > Privacy & Security > Input Monitoring."
            ) from error
        if not keyboards:
            raise DeviceError("No keyboard was found. Connect one before you start.")
        yield Controls(window, names, keyboards, mice, now)


def _devices(usage: int) -> list[int]:
    hid = import_extra("psychtoolbox.hid", "lab")
    # X11 lists each device twice: classes 3 and 4 are the real mice and keyboards.
    listed = hid.devices(3) + hid.devices(4) if sys.platform == "linux" else hid.devices()
    found = [
        int(d["index"]) for d in listed if (d["usagePageValue"], d["usageValue"]) == (1, usage)
    ]
    return found[:1] if sys.platform == "win32" else found  # Windows merges them into the first


@contextmanager
def _queue(index: int) -> Iterator[Any]:
    queue = import_extra("psychtoolbox.hid", "lab").Keyboard(index)
    try:
        queue.queue_start()
        yield queue
    finally:
        queue._release_queue()
