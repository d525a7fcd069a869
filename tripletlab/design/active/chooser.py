"""The sequence of trials: a function of the seed and the answers, and of nothing else.

A trial is chosen while the one before it is on screen, so it never depends on that one's answer.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tripletlab.design.active.belief import Belief
from tripletlab.design.active.candidates import Candidates
from tripletlab.design.active.prior import Hunch
from tripletlab.design.active.uncertainty import MOST_COORDINATES, Uncertainty
from tripletlab.design.balancing import Row, Sides
from tripletlab.design.tasks import Task
from tripletlab.design.trial import Outcome, Trial
from tripletlab.scaling.responses import Responses

RANDOM, INFORMATIVE, EASY = "random", "active: informative", "active: easy"
RANDOM_SHARE = 0.02
"""Of the trials after the opening. They test the model where it believes it knows the answer."""
EASY_CHANCE = 0.9
_OPENING_SHOWINGS = 2
_GROWTH = 40
"""The belief is updated whenever the trials have grown by one part in this many."""
_EFFORT = 700
"""About how many candidates are rated for one trial."""
_STRETCH = 50


class Chooser:
    """Call `choose`, then `show`, then `answer`. The answers may lag one trial behind."""

    def __init__(
        self,
        task: Task,
        n_stimuli: int,
        seed: int,
        *,
        easy: float,
        precision: float | None = None,
        template: np.ndarray | None = None,
        earlier: Sequence[Outcome] = (),
    ) -> None:
        self._task, self._n, self._seed = task, n_stimuli, seed
        self._easy, self._precision = easy, precision
        sides, chain, hunch = np.random.default_rng(seed).spawn(3)
        self._sides = Sides(task.question, n_stimuli, sides)
        self._candidates = Candidates(task, n_stimuli)
        self.belief = Belief(n_stimuli, chain)
        self._hunch = None if template is None else Hunch(task, template, hunch)
        showings = _OPENING_SHOWINGS if template is None else 0
        self._opening = max(2, math.ceil(showings * n_stimuli / task.question.size))

        self._rows = np.zeros((64, task.question.size), dtype=np.int64)
        self._picked = np.zeros((64, task.question.picks), dtype=np.int64)
        self._showings = np.zeros(n_stimuli)
        self.shown = self.answered = 0
        self._updated, self._update_due = 0, self._opening
        self._uncertainty: Uncertainty | None = None
        self._built = self._counted = -1
        for outcome in earlier:
            self.show(outcome.trial.stimuli)
            self.answer(outcome.picked)
        self._earlier = self.shown

    def choose(self) -> Trial | None:
        """The trial that follows those shown; None once the scale is precise enough."""
        rng, reason = np.random.default_rng([self._seed, self.shown]), self._reason()
        if self.shown >= self._opening:
            self._update_belief()
            if self._update_uncertainty():
                return None
        row = self._random(rng) if reason == RANDOM else self._best(reason == EASY, rng)
        return replace(self._task.trial(self._sides.arrange(row)), reason=reason)

    def show(self, row: Row) -> None:
        if self.shown == len(self._rows):
            self._rows, self._picked = (np.vstack([a, a]) for a in (self._rows, self._picked))
        self._rows[self.shown] = row
        self._showings[list(row)] += 1
        self._candidates.use(row)
        self.shown += 1

    def answer(self, picked: Sequence[int]) -> None:
        """The answer to the oldest trial that has none; empty if its deadline passed."""
        self._picked[self.answered] = picked if len(picked) else -1
        self.answered += 1

    def replay(self, outcome: Outcome) -> None:
        """Reach the state that choosing, showing and answering this trial once led to."""
        self._sides.arrange(self._candidates.plain(outcome.trial.stimuli))
        self.show(outcome.trial.stimuli)
        self.answer(outcome.picked)

    def _reason(self) -> str:
        """Easy and random trials come at their shares, each at a random place in its stretch."""
        since = self.shown - self._opening
        if since < 0:
            return RANDOM
        stretch, place = divmod(since, _STRETCH)
        easy = int((stretch + 1) * _STRETCH * self._easy) - int(stretch * _STRETCH * self._easy)
        turn = np.random.default_rng([self._seed, stretch, 1]).permutation(_STRETCH)[place]
        if turn < easy:
            return EASY
        return RANDOM if turn < easy + _STRETCH * RANDOM_SHARE else INFORMATIVE

    def _answered(self, count: int) -> np.ndarray:
        """Which of the first trials got an answer, the last of them counting as still open."""
        return np.flatnonzero(self._picked[: count - 1, 0] >= 0)

    def _update_belief(self) -> None:
        while self._update_due <= self.shown:
            self._updated = self._update_due
            self._update_due += max(1, self._updated // _GROWTH)
            kept = self._answered(self._updated)
            labels = ("",) * self._n
            own = Responses(self._task.question, self._rows[kept], self._picked[kept], labels)
            if self._hunch:
                self._hunch.update(self.belief, own)
            elif len(own):
                self.belief.update(own)

    def _update_uncertainty(self) -> bool:
        """Count all trials shown. Returns whether the requested precision is reached."""
        size = self._task.question.size
        room = max(3 * size, MOST_COORDINATES // self.belief.scale.shape[1])
        start = self._updated
        if room < self._n:  # the least shown stimuli take turns
            start = self.shown - (self.shown - start) % (room // size)
        if self._uncertainty is None or self._built != start:
            rows = self._rows[np.append(self._answered(start), start - 1)]
            showings = np.bincount(self._rows[:start].ravel(), minlength=self._n)
            jitter = np.random.default_rng([self._seed, start, 2]).random(self._n)
            members = np.sort(np.argsort(showings + jitter * (1 + showings**0.5))[:room])
            self._uncertainty = Uncertainty(self.belief, self._task.question, members, rows)
            self._built = self._counted = start
            # A session that ended before its first trial would leave nothing to record.
            may_stop = self._precision is not None and start > self._earlier
            if may_stop and self._uncertainty.relative_error() <= (self._precision or 0):
                return True
        for row in self._rows[self._counted : self.shown]:
            self._uncertainty.count(row)
        self._counted = self.shown
        return False

    def _resting(self) -> np.ndarray:
        """The stimuli that sit out: those of the last trial, if enough others are left.

        In a small set that would split the stimuli into two groups that never meet, so there only
        those of both the last two trials sit out.
        """
        size, resting = self._task.question.size, np.zeros(self._n, dtype=bool)
        last = self._rows[max(0, self.shown - 2) : self.shown]
        if self._n >= 3 * size:
            resting[last[-1:]] = True
        elif len(last) == 2:
            resting[last[1][np.isin(last[1], last[0])][: max(0, self._n - size - 1)]] = True
        return resting

    def _random(self, rng: np.random.Generator) -> Row:
        pool = np.flatnonzero(~self._resting())
        if self.shown >= self._opening:
            return self._unused(self._candidates.draw(pool, 20, rng), np.zeros(20), rng)
        urgency = -self._showings - rng.random(self._n)
        pool = pool[np.argsort(-urgency[pool])]
        size = self._task.question.size
        rows = np.vstack([self._candidates.draw(pool[: k * size], 10, rng) for k in (1, 2)])
        return self._unused(rows, urgency[rows].sum(axis=1), rng)

    def _best(self, easy: bool, rng: np.random.Generator) -> Row:
        uncertainty = self._uncertainty
        assert uncertainty is not None

        def score(rows: np.ndarray) -> np.ndarray:
            gains, ease = uncertainty.rate(rows)
            return np.where(ease >= EASY_CHANCE, gains, ease - 1) if easy else gains

        pool = uncertainty.members[~self._resting()[uncertainty.members]]
        return self._unused(*self._candidates.search(score, pool, rng, _EFFORT), rng)

    def _unused(self, rows: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> Row:
        while (row := self._candidates.best_unused(rows, scores)) is None:
            rows = self._candidates.spare(rng)
            scores = -self._resting()[rows].sum(axis=1)
        return row
