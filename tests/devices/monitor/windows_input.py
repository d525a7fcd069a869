"""The commands of xdotool that the tests use, sent through Windows' own input stream."""

import ctypes
import time

KEYS = {
    "BackSpace": 0x08,
    "Return": 0x0D,
    "Escape": 0x1B,
    "space": 0x20,
    "Left": 0x25,
    "Up": 0x26,
    "Right": 0x27,
    "Down": 0x28,
    "87": 0x61,  # X's code for the keypad's 1
    "Shift_L": 0xA0,
    "Shift_R": 0xA1,
    "comma": 0xBC,
    "period": 0xBE,
}
SCAN_CODES = {"87": 0x4F}
EXTENDED_KEYS = ("Left", "Up", "Right", "Down")
BUTTONS = {"1": (0x02, 0x04), "2": (0x20, 0x40), "3": (0x08, 0x10)}
WHEEL = 0x800
COMMANDS = ("key", "keydown", "keyup", "click", "mousedown", "mouseup", "mousemove", "sleep")


def perform(words):
    words = iter(words)
    for word in words:
        if word in COMMANDS:
            command = word
            time.sleep(0.05)  # the keyboard and the mouse are stamped in one sweep
        elif word == "--delay":
            next(words)
        elif command == "sleep":
            time.sleep(float(word))
        elif command == "mousemove":
            ctypes.WinDLL("user32").SetCursorPos(int(word), int(next(words)))
        elif command == "click" and word == "4":
            ctypes.WinDLL("user32").mouse_event(WHEEL, 0, 0, 120, 0)
        else:
            move = _key if command.startswith("key") else _button
            if not command.endswith("up"):
                move(word, up=False)
            if not command.endswith("down"):
                move(word, up=True)


def open_window():
    user32, visible_popup = ctypes.WinDLL("user32"), 0x90000000
    window = user32.CreateWindowExW(0, "STATIC", "", visible_popup, 0, 0, 50, 50, *[None] * 4)
    user32.SetForegroundWindow(window)
    return lambda: user32.DestroyWindow(window)


def _key(name, up):
    user32, code = ctypes.WinDLL("user32"), KEYS.get(name) or ord(name.upper())
    flags = (0x1 if name in EXTENDED_KEYS else 0) | (0x2 if up else 0)
    user32.keybd_event(code, SCAN_CODES.get(name) or user32.MapVirtualKeyW(code, 0), flags, 0)


def _button(number, up):
    ctypes.WinDLL("user32").mouse_event(BUTTONS[number][up], 0, 0, 0, 0)
