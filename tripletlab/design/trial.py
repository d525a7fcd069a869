"""One trial, and what came of it."""

from dataclasses import dataclass

from tripletlab.scaling.questions import Question


@dataclass(frozen=True)
class Trial:
    stimuli: tuple[int, ...]
    """Stimulus indices, the reference first if there is one."""
    question: Question
    kind: str = "main"
    """``main``, ``catch`` or ``practice``. Only main trials are fitted."""
    correct: int | None = None
    """The option that should be picked first, if one is known to be right."""
    reason: str = "random"
    """Why this trial was chosen. A reason that begins with ``active`` marks it as adaptive."""
    levels: int = 0
    """For a rating, the number of levels: 1 is identical and ``levels`` the most different."""


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    picked: tuple[int, ...]
    """Options in rank order; empty if the deadline passed."""
