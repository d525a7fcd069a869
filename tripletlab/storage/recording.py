"""`Recording`: all that is known of one participant, whether from sessions or from a table."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tripletlab.results.participant import SessionInfo
from tripletlab.scaling.questions import Question
from tripletlab.scaling.responses import Responses
from tripletlab.storage.streams import Stream
from tripletlab.tables.notebook import notebook_view


def numbered(prefix: str, count: int) -> list[str]:
    """Column names such as ``stimulus_1``, ``stimulus_2``."""
    return [f"{prefix}_{number + 1}" for number in range(count)]


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    participant: str
    question: Question
    trials: pd.DataFrame
    """A row for every trial, in order. It always has the columns

    - ``kind``: main, catch or practice;
    - ``answered``: false where the observer gave no answer;
    - ``stimulus_1``, ...: indices into ``labels + extra_labels``, the reference first;
    - ``option_1``, ...: the options picked (-1 if unanswered), or for ratings ``rating``;

    and, where known, ``correct`` (1, 0 or NaN), ``rt``, ``onset``, ``answer_onset``, ``end``,
    ``session``, ``block``, ``replays``, ``dropped_frames`` and ``reason``."""
    labels: tuple[str, ...]
    """The stimuli to be scaled."""
    extra_labels: tuple[str, ...] = ()
    """Stimuli that appear only in practice and catch trials."""
    parameters: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row for each of ``labels``, or empty."""
    thumbnails: dict[str, bytes] = field(default_factory=dict)
    """PNG files by label."""
    intervals: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row each time a stimulus was on: ``trial`` (a row of ``trials``), ``replay``,
    ``interval``, ``stimulus``, ``intended_onset``, ``onset``, ``intended_offset``, ``offset``,
    ``dropped_frames``, and its place on a monitor in pixels: ``x``, ``y``, ``width``, ``height``.
    Empty for tables."""
    streams: dict[str, Stream] = field(default_factory=dict)
    sessions: tuple[SessionInfo, ...] = ()
    """The attributes of each session file. Empty for tables."""
    sources: tuple[str, ...] = ()
    """The names of the files read."""
    left_out: dict[str, int] = field(default_factory=dict)
    """Rows of those files that did not become trials, counted by reason."""

    def __repr__(self) -> str:
        return (
            f"<Recording of {self.participant}: {len(self.trials):,} {self.question.name} trials, "
            f"{len(self.labels):,} stimuli>"
        )

    def _repr_html_(self) -> str:
        return notebook_view(self, self.trials)

    @property
    def simulated(self) -> bool:
        marked = self.trials.get("simulated", ())  # in an exported table
        return any(session["simulated"] for session in self.sessions) or any(marked)

    @cached_property
    def responses(self) -> Responses:
        """The answered main trials."""
        rows = self.trials[(self.trials["kind"] == "main") & self.trials["answered"]]
        adaptive = np.array([r.startswith("active") for r in rows.get("reason", ())], dtype=bool)
        return Responses(
            self.question,
            shown=rows[numbered("stimulus", self.question.size)].to_numpy(np.int64),
            picked=rows[numbered("option", self.question.picks)].to_numpy(np.int64),
            labels=self.labels,
            parameters=self.parameters,
            ratings=None if self.question.picks else rows["rating"].to_numpy(float),
            adaptive=adaptive if adaptive.any() else None,
        )
