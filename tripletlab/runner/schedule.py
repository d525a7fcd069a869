"""The order of a session's trials, picked up where its record ends."""

from collections.abc import Sequence

import numpy as np

from tripletlab.design.plan import Plan
from tripletlab.design.sampling import still_to_do
from tripletlab.design.trial import Outcome, Trial
from tripletlab.storage.history import History


class Schedule:
    """The selection's main trials, with the catch trials spread among them."""

    def __init__(
        self, plan: Plan, seed: Sequence[int], history: History, earlier: Sequence[Outcome]
    ) -> None:
        self._plan, self._seed = plan, seed
        question, rng = plan.task.question, np.random.default_rng(seed)
        catch = plan.protocol.plan_catch(plan.task, plan.all_stimuli, len(plan.stimuli), rng)
        # One catch trial falls at random in each of as many equal stretches of the session.
        stretches = np.arange(len(catch)) + rng.random(len(catch))
        self._catch_after = np.rint(stretches * plan.n_main / max(1, len(catch)))
        self._catch = still_to_do(catch, history.outcomes(question, "catch"))
        self._main = history.outcomes(question, "main")
        picker_seed = int(rng.integers(2**32))
        self._picker = plan.selection.start(plan.task, plan.stimuli, picker_seed, earlier)
        self.upcoming: Trial | None = None
        """None when the session is over."""

    @property
    def done(self) -> int:
        return len(self._main) + self._plan.protocol.n_catch - len(self._catch)

    @property
    def block(self) -> int:
        """The block of the upcoming trial, from 1."""
        return 1 + self.done * self._plan.protocol.blocks // self._plan.n_trials

    def advance(self, outcome: Outcome | None = None) -> None:
        """Take the outcome of the upcoming trial (none at the start), and choose the next."""
        if outcome and outcome.trial.kind == "main":
            self._main.append(outcome)
        elif outcome:
            self._catch.popleft()
        if self._catch and self._catch_after[-len(self._catch)] <= len(self._main):
            self.upcoming = self._catch[0]
        elif len(self._main) < self._plan.n_main:
            self.upcoming = self._picker.next(self._main)
        else:
            self.upcoming = None

    def practice(self, phase: int, attempt: int) -> list[Trial]:
        plan, rng = self._plan, np.random.default_rng([*self._seed, 1 + phase, attempt])
        return plan.protocol.phases[phase].plan(plan.task, plan.all_stimuli, len(plan.stimuli), rng)

    def close(self) -> None:
        self._picker.close()
