"""What a monitor asks of an eye tracker, and the thread that stores its samples."""

import json
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from tripletlab.devices.calibration.profile import Profile
from tripletlab.devices.display import Setup
from tripletlab.devices.sampling import POLL
from tripletlab.devices.text import RGB
from tripletlab.errors import DeviceError
from tripletlab.storage.streams import screen_gaze_stream

PATIENCE = 5.0
"""Seconds without a sample, valid or not, after which the tracker counts as lost."""


class GazeRecorder:
    """Fetches and stores samples on a thread of its own, from now until it is closed.

    Parameters
    ----------
    fetch
        Gives each eye's new rows of session time, valid, x and y in pixels, and pupil size; or
        an empty dict. Nothing else may talk to the tracker meanwhile.
    rate
        The measured samples per second.
    setup
        The session.
    about
        What the session file is to say about the tracker.
    """

    def __init__(
        self,
        fetch: Callable[[], dict[str, np.ndarray]],
        rate: float,
        setup: Setup,
        about: dict[str, Any],
    ) -> None:
        self._fetch, self._rate, self._setup, self._about = fetch, rate, setup, about
        self._closing = threading.Event()
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def check(self) -> None:
        """Raise `DeviceError` if the tracker was lost."""
        if self._error:
            raise DeviceError(
                f"The eye tracker was lost: {str(self._error).rstrip('.')}. "
                "Check its connection, then run the session again to go on."
            ) from self._error

    def describe(self) -> dict[str, Any]:
        """The tracker and its measured rate, as JSON values."""
        return json.loads(json.dumps(self._about | {"rate": self._rate}, default=str))

    def close(self) -> None:
        """Store the last samples, and stop."""
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            heard, last = time.monotonic(), False
            while not last:
                last = self._closing.wait(POLL)
                eyes = self._fetch()
                for eye, rows in eyes.items():
                    self._setup.record(screen_gaze_stream(eye, self._rate), rows)
                if eyes:
                    heard = time.monotonic()
                elif time.monotonic() - heard > PATIENCE:
                    raise TimeoutError(f"it sent no sample for {PATIENCE:g} s")
        except Exception as error:  # told to the drawing thread, which stops the session
            self._error = error


class Tracker(ABC):
    """A script's choice of eye tracker at a monitor. Creating one touches no device."""

    device: str
    """Its name in the session's design, which must be the same to resume."""

    @abstractmethod
    def check_driver(self) -> None:
        """Refuse missing software and wrong settings, without touching the tracker."""

    @abstractmethod
    def open(
        self, window: Any, profile: Profile | None, setup: Setup, background: RGB
    ) -> AbstractContextManager[GazeRecorder]:
        """Start the tracker, calibrate it if it is ours to calibrate, and record until left.

        Parameters
        ----------
        window
            The open, full-screen PsychoPy window.
        profile
            The screen's sizes, if they are known.
        setup
            The session.
        background
            The display values behind the stimuli, which the calibration should share.
        """
