"""Advice that holds on one operating system only."""

import sys


def apt_advice(packages: str) -> str:
    """A sentence to end a message with on Linux, and nothing on other systems."""
    if sys.platform != "linux":
        return ""
    return f" On Debian or Ubuntu run: sudo apt install {packages}"
