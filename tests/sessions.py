"""Small experiments, and a display that plays a script, for tests of the loop and of storage."""

from contextlib import contextmanager

import tripletlab as tl
from tripletlab.devices.display import Display, Input, Stage

WORDS = tl.Stimuli.from_words(list("abcdefghijkl"))


def experiment(**changes):
    choices = {"stimuli": WORDS, "task": tl.Triplet(), "trials": tl.RandomTrials(12), "seed": 1}
    return tl.Experiment("study", **(choices | changes))


def nearest(trial):
    """An observer without noise, for whom a stimulus's index is its value."""
    question, shown = trial.question, trial.stimuli
    order = sorted(
        range(len(question.pairs)),
        key=lambda o: abs(shown[question.pairs[o][0]] - shown[question.pairs[o][1]]),
        reverse=question.picks_farthest,
    )
    return tuple(shown[place] for o in order[: question.picks] for place in question.options[o])


def failing_after(count, error, observer=nearest):
    calls = iter(range(count))

    def answer(trial):
        if next(calls, None) is None:
            raise error
        return observer(trial)

    return answer


class Scripted(Display, Stage):
    """A 100 Hz display. ``react(screen, frames_on)`` returns keys, inputs or seconds to stall."""

    frame_rate = 100.0

    def __init__(self, react, keys=None):
        self.react, self.keys = react, keys or tl.Keys()
        self.shown, self.pressed = [], []

    def check(self, stimuli, screens):
        pass

    def describe(self):
        return {}

    @contextmanager
    def open(self, setup):
        self.setup, self.time, self.frames_on = setup, setup.start, 0
        yield self

    def show(self, screen):
        self.time += 0.01
        same = self.shown and self.shown[-1][1].awaits == screen.awaits
        self.frames_on = self.frames_on + 1 if same else 0
        self.shown.append((self.time, screen))
        assert len(self.shown) < 100_000, "the session hangs"
        now, default = self.time, ["space"] if screen.awaits == "proceed" else []
        for action in self.react(screen, self.frames_on) or default:
            if isinstance(action, float):
                self.time += action
            else:
                self.pressed.append(
                    Input(now + 0.002, action) if isinstance(action, str) else action
                )
        return now

    def poll(self):
        pressed, self.pressed = self.pressed, []
        return pressed


def answering(*keys, after=20):
    return lambda screen, frames: keys if screen.awaits == "answer" and frames == after else ()
