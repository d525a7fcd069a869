"""Putting another clock's readings on the session clock."""

from collections.abc import Callable


def clock_offset(session: Callable[[], float], other: Callable[[], float]) -> float:
    """What to add to the other clock's readings, from the quickest of a few comparisons.

    Ask afresh for each batch: on Linux, PsychoPy's clock is the time of day, which can be reset.
    """
    readings = [(session(), other(), session()) for _ in range(3)]
    before, between, after = min(readings, key=lambda times: times[2] - times[0])
    return (before + after) / 2 - between
