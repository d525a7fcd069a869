"""A session from the first page to the last: instructions, practice, trials and breaks."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from tripletlab.design import wording
from tripletlab.design.plan import FEEDBACK_SECONDS, Plan
from tripletlab.design.protocol import Practice
from tripletlab.design.screen import Screen
from tripletlab.design.trial import Outcome, Trial
from tripletlab.devices.display import Interrupted, Stage, Stopped
from tripletlab.runner.answers import Answer
from tripletlab.runner.frames import Frames
from tripletlab.runner.schedule import Schedule
from tripletlab.runner.showing import Showing
from tripletlab.storage.journal import to_json
from tripletlab.storage.recorder import Recorder

_THANKS_SECONDS = 1.0
Result = TypeVar("Result")


class Loop:
    def __init__(self, plan: Plan, schedule: Schedule, stage: Stage, recorder: Recorder) -> None:
        self._plan, self._schedule, self._recorder = plan, schedule, recorder
        self._frames = Frames(stage, plan.keys, recorder.start)

    def run(self, found: dict[str, Any], on_trial: Callable[[], object]) -> str | None:
        """Run to the end and return None, or return why the session stopped early.

        ``found`` is the record of the display as it opened.
        """
        self._note("opened", to_json(found))
        try:
            if self._schedule.upcoming:
                for page in self._plan.introduction():
                    self._patiently(self._frames.wait, page)
                self._practise()
            self._main_trials(on_trial)
        except Stopped as stop:
            if self._schedule.upcoming:
                self._note("stopped", str(stop))
                return str(stop)
        self._note("finished")
        with suppress(Stopped, Interrupted):
            self._frames.wait(Screen(message=wording.THANKS), _THANKS_SECONDS)
        return None

    def _main_trials(self, on_trial: Callable[[], object]) -> None:
        schedule, protocol = self._schedule, self._plan.protocol
        block = schedule.block
        while trial := schedule.upcoming:
            if schedule.block > block:
                self._note("break")
                message = wording.BREAK.format(block=block, blocks=protocol.blocks)
                self._hold(Screen(message=message), protocol.rest)
                self._say(message)
                block = schedule.block
            outcome, onset = self._patiently(self._ask, trial, block)
            try:
                self._clear(onset)
            finally:
                self._frames.during(partial(schedule.advance, outcome))
            on_trial()
            if not outcome.picked and schedule.upcoming:
                self._hold(Screen(message=wording.TOO_SLOW))

    def _practise(self) -> None:
        passed = {event["detail"] for event in self._recorder.history.named("practice passed")}
        due = [(n, p) for n, p in enumerate(self._plan.protocol.phases) if str(n + 1) not in passed]
        for number, phase in due:
            self._say(phase.instructions or wording.PRACTICE)
            for attempt in range(phase.attempts):
                trials = self._schedule.practice(number, attempt)
                right = sum(self._practice_trial(trial, phase) for trial in trials)
                if right / len(trials) >= phase.criterion:
                    self._note("practice passed", str(number + 1))
                    break
                if attempt + 1 < phase.attempts:
                    self._say(wording.PRACTICE_AGAIN.format(right=right, total=len(trials)))
            else:
                self._say(wording.PRACTICE_FAILED)
                raise Stopped(f"practice phase {number + 1} was failed {phase.attempts} times")
        if due:
            self._say(wording.PRACTICE_OVER)

    def _practice_trial(self, trial: Trial, phase: Practice) -> bool:
        if phase.move_head:
            self._patiently(self._frames.wait, Screen(message=wording.MOVE_HEAD, awaits="movement"))
        outcome, onset = self._patiently(self._ask, trial, 0)
        self._clear(onset)
        right = bool(outcome.right)
        if not outcome.picked:
            self._hold(Screen(message=wording.TOO_SLOW))
        elif phase.feedback:
            self._hold(Screen(message=wording.RIGHT if right else wording.WRONG, feedback=right))
        return right

    def _ask(self, trial: Trial, block: int) -> tuple[Outcome, float]:
        """Present a trial and save its answer. Returns the outcome and the trial's onset."""
        plan, frames = self._plan, self._frames
        steps = plan.timeline(trial, self._progress)
        blank = Screen(progress=self._progress)
        frames.prepare([step.screen for step in steps])
        frames.hold(blank, plan.protocol.gap)
        if plan.protocol.fixation:
            frames.hold(replace(blank, fixation=True), plan.protocol.fixation)
        answer = Answer(plan.task, plan.keys)
        measured = Showing(frames, plan.protocol, answer).run(steps)
        outcome = Outcome(trial, tuple(answer.picked) if answer.complete else ())
        measured |= {"block": block, "place": self._schedule.place}
        # The trial stays in view until its answer is on disk.
        frames.during(partial(self._recorder.trial, outcome, **measured), frames.screen)
        return outcome, measured["onset"]

    def _clear(self, onset: float) -> None:
        """Take the answered trial off the screen."""
        self._patiently(self._frames.show, Screen(progress=self._progress))
        self._frames.during(partial(self._recorder.offset, self._frames.now, onset))

    @property
    def _progress(self) -> float:
        return self._schedule.progress

    def _patiently(self, action: Callable[..., Result], *arguments: object) -> Result:
        """Do something, from its start again after each pause."""
        paused = False
        while True:
            try:
                if paused:
                    self._frames.wait(self._page(wording.PAUSED))
                    self._note("resumed")
                return action(*arguments)
            except Interrupted as cause:
                self._note("paused", str(cause))
                paused = True

    def _page(self, message: str) -> Screen:
        return Screen(message=message, hint=wording.proceed_hint(self._plan.keys), awaits="proceed")

    def _say(self, message: str) -> None:
        self._patiently(self._frames.wait, self._page(message))

    def _hold(self, screen: Screen, seconds: float = FEEDBACK_SECONDS) -> None:
        self._frames.prepare([screen])
        self._patiently(self._frames.hold, screen, seconds)

    def _note(self, name: str, detail: str = "") -> None:
        self._frames.during(partial(self._recorder.event, self._frames.now, name, detail))
