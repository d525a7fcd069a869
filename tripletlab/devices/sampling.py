"""Measures a tracker before it is recorded, since the rate that it names is often not its rate."""

import time
from collections.abc import Callable

import numpy as np

from tripletlab.errors import DeviceError

POLL = 0.05
"""Seconds between fetches of samples."""
_LISTENING = 1.0
"""Seconds of samples from which the rate is measured."""
_LONGEST_LAG = 2.0
"""Seconds by which the newest sample's time may differ from its arrival."""


def sampling_rate(times: np.ndarray) -> float:
    """Whole samples per second, unmoved by a gap or by samples that are stamped in batches.

    Parameters
    ----------
    times
        At least eight time stamps, in seconds.
    """
    times, step = np.sort(times), len(times) // 4
    seconds = np.median(times[step:] - times[:-step]) or np.ptp(times) / 4
    return float(round(step / seconds))


def listen(
    fetch: Callable[[], np.ndarray], now: Callable[[], float], name: str, patience: float
) -> float:
    """Refuse a tracker that is silent or on a clock of its own, and return its measured rate.

    Parameters
    ----------
    fetch
        Gives the times of the samples that came since it was last called, on the session clock.
    now
        Reads the session clock.
    name
        What to call the tracker in a message, such as ``"the eye tracker"``.
    patience
        Seconds to wait for samples.
    """
    times, lags, deadline = np.empty(0), [], now() + _LISTENING + patience
    while len(times) < 8 or np.ptp(times) < _LISTENING:
        if now() > deadline:
            raise DeviceError(
                f"Only {len(times)} samples with advancing time stamps came from {name} in "
                f"{patience:g} s. Start the tracker, and check that it sees the eyes."
            )
        time.sleep(POLL)
        if len(new := fetch()):
            times = np.append(times, new)
            lags.append(now() - new[-1])
    if abs(min(lags)) > _LONGEST_LAG:
        raise DeviceError(
            f"The time stamps of {name} are {-min(lags):+,.0f} s off, so its samples cannot be "
            "matched with the trials. An LSL sender has to stamp them with LSL's local_clock()."
        )
    return sampling_rate(times)
