"""`Responses`, the one type that the analysis takes."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tripletlab.errors import InputError
from tripletlab.scaling.questions import Question

_NO_PARAMETERS = pd.DataFrame()  # copying it is much quicker than making another


@dataclass(frozen=True, eq=False)
class Responses:
    """One observer's answers to one question, a row a trial, in the order given."""

    question: Question
    shown: np.ndarray
    """(trials, question.size) stimulus indices, the reference first if there is one."""
    picked: np.ndarray
    """(trials, question.picks) indices into ``question.options``, in rank order."""
    labels: tuple[str, ...]
    parameters: pd.DataFrame = field(default_factory=_NO_PARAMETERS.copy)
    """A row a stimulus: numeric parameters and, in the column ``class``, classes."""
    ratings: np.ndarray | None = None
    """For pair ratings, (trials,) dissimilarities: 0 is identical."""
    adaptive: np.ndarray | None = None
    """(trials,) true where earlier answers decided what was shown. None if they never did."""

    def __len__(self) -> int:
        return len(self.shown)

    @property
    def shape(self) -> tuple[int, ...]:
        """With `__getitem__`, this lets scikit-learn split responses by trial."""
        return self.shown.shape

    def __getitem__(self, trials: np.ndarray | slice | tuple) -> "Responses":
        if isinstance(trials, int):
            raise TypeError("Select trials with a slice, a mask or an array of indices.")
        return self.take(np.arange(len(self))[trials])

    @property
    def n_stimuli(self) -> int:
        return len(self.labels)

    @cached_property
    def pairs(self) -> np.ndarray:
        """(trials, options, 2) stimulus pairs, the ``question.n_near`` nearest first."""
        positions = np.array(self.question.pairs, dtype=np.int8)
        ordered = positions.take(self.question.sort_options(self.picked), axis=0)
        return self.shown.take(ordered + self.shown.shape[1] * np.arange(len(self))[:, None, None])

    def quadruplets(self) -> np.ndarray:
        """All comparisons as (m, 4) rows whose first pair is the more similar, in trial order."""
        return self.pairs.take(self.question.inequalities(), axis=1).reshape(-1, 4)

    def comparison_trials(self) -> np.ndarray:
        """For each row of `quadruplets` and `triplets`, the trial it came from."""
        return np.repeat(np.arange(len(self)), len(self.question.inequalities()))

    def triplets(self) -> np.ndarray:
        """All comparisons as (m, 3) rows of (anchor, near, far), in trial order."""
        a, b, c, d = self.quadruplets().T
        first_is_anchor = (a == c) | (a == d)
        anchor, near = np.where(first_is_anchor, a, b), np.where(first_is_anchor, b, a)
        if not np.all((anchor == c) | (anchor == d)):
            raise InputError(
                "Some trials compare two pairs that share no stimulus, so they are not triplets. "
                "Use responses.quadruplets(); every estimator accepts those too."
            )
        return np.column_stack([anchor, near, np.where(anchor == c, d, c)])

    def take(self, trials: np.ndarray) -> "Responses":
        """The given trials (indices or a mask), with all stimuli kept."""
        return replace(
            self,
            shown=self.shown[trials],
            picked=self.picked[trials],
            ratings=None if self.ratings is None else self.ratings[trials],
            adaptive=None if self.adaptive is None else self.adaptive[trials],
        )
