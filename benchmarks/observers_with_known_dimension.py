"""Simulated sessions for the dimension benchmarks and tests."""

import itertools
from dataclasses import dataclass

import numpy as np

from tripletlab.design.active import ActiveTrials, simulate_responses
from tripletlab.design.observers import AdditiveObserver, WeberObserver
from tripletlab.design.tasks import OddOneOut, Rank, Triplet
from tripletlab.scaling.questions import (
    MOST_CENTRAL,
    ODD_ONE_OUT,
    PAIR_RATING,
    QUADRUPLET,
    TRIPLET,
    Question,
    from_reference,
)

RANK = from_reference(8, 2)
_TASKS = {task.question: task for task in (Triplet(), OddOneOut(), Rank())}


@dataclass(frozen=True)
class Condition:
    n: int
    d: int
    amount: float = 4
    """The session has amount * d * n * ln n trials (a quarter as many for 8-rank-2)."""
    noise: float | None = 0.5
    """None is a Weber observer."""
    lapse: float = 0.0
    shape: str = "normal"
    question: Question = TRIPLET
    active: bool = False
    showings: int = 1
    """How often each trial comes. The repeats are on top of ``amount``."""
    repeat: float = 0.0

    def scale(self, rng):
        points, along = rng.normal(size=(self.n, self.d)), np.arange(self.n) / self.n
        if self.shape == "circle":
            return np.column_stack([np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)])
        if self.shape == "helix":  # three turns, as tall as it is wide
            turned = 6 * np.pi * along
            return np.column_stack([np.cos(turned), np.sin(turned), 2 * along])
        if self.shape == "clusters":
            return 0.3 * points + rng.normal(size=(5, self.d))[np.arange(self.n) % 5]
        if self.shape == "tapering":  # each dimension has 0.6 of the extent of the one before
            return points * 0.6 ** np.arange(self.d)
        return points

    def observer(self, rng):
        scale, seed = self.scale(rng), int(rng.integers(2**31))
        if self.noise is None:
            return WeberObserver(scale, lapse=self.lapse, seed=seed, repeat=self.repeat)
        return AdditiveObserver(scale, self.noise, self.lapse, seed, self.repeat)

    def session(self, rng, observer=None):
        observer = observer or self.observer(rng)
        trials = self.amount * self.d * self.n * np.log(self.n)
        trials = int(trials / 4 if self.question == RANK else trials)
        if self.active:
            seed = int(rng.integers(2**31))
            return simulate_responses(
                ActiveTrials(trials), _TASKS[self.question], observer, seed=seed
            )
        shown = rng.random((trials, self.n)).argsort(axis=1)[:, : self.question.size]
        return observer.respond(self.question, np.tile(shown, (self.showings, 1)))


def conditions(sizes, amounts=(2, 4, 8), noises=(0.5, 1, 2), **others):
    return [
        Condition(n, d, amount, noise, **others)
        for (n, d), amount, noise in itertools.product(sizes, amounts, noises)
    ]


GRID = conditions(
    [(20, 1), (20, 2), (20, 3), (60, 1), (60, 2), (60, 3), (60, 8), (100, 3), (100, 8)]
)
_SIZES = [(11, 1), (20, 1), (20, 2), (20, 3), (60, 1), (40, 2), (40, 3)]
_MIXED = (0.25, 0.5, 1, None)
FAMILIES = {
    "additive, σ = 0.25": conditions(_SIZES, noises=[0.25]),
    "additive, σ = 0.5": conditions(_SIZES, noises=[0.5]),
    "additive, σ = 1": conditions(_SIZES, noises=[1]),
    "additive, σ = 2": conditions(_SIZES, noises=[2]),
    "guessing": conditions([(11, 1), (20, 1), (60, 1)], noises=[1000]),
    "Weber": conditions(_SIZES, noises=[None]),
    "additive, 5% lapses": conditions(_SIZES, noises=[0.25, 0.5, 1], lapse=0.05),
    "Weber, 5% lapses": conditions(_SIZES, noises=[None], lapse=0.05),
    "circles": conditions([(12, 2), (36, 2)], noises=_MIXED, shape="circle"),
    "helices": conditions([(20, 3), (36, 3)], noises=_MIXED, shape="helix"),
    "clusters": conditions(_SIZES[1:], noises=_MIXED, shape="clusters"),
    "tapering dimensions": conditions([(11, 2), (20, 2), (40, 3)], noises=_MIXED, shape="tapering"),
    "odd-one-out": conditions(_SIZES, noises=_MIXED, question=ODD_ONE_OUT),
    "8-rank-2": conditions(_SIZES, noises=_MIXED, question=RANK),
    "quadruplets": conditions(_SIZES, noises=_MIXED, question=QUADRUPLET),
    "most central": conditions(_SIZES, noises=_MIXED, question=MOST_CENTRAL),
    "ten times the trials": conditions(_SIZES[:4], [40], _MIXED, lapse=0.02),
    "each trial three times": conditions(_SIZES[:4], (2, 4), _MIXED, showings=3),
    "remembering": conditions(_SIZES[:4], (2, 4), _MIXED, showings=3, repeat=0.5),
    "remembering, 8-rank-2": conditions(
        _SIZES[:4], [4], _MIXED, question=RANK, showings=3, repeat=0.5
    ),
    "remembering, guessing": conditions([(11, 1), (20, 1)], noises=[1000], showings=3, repeat=0.5),
    "pair ratings": conditions(_SIZES[:4], (4, 8), _MIXED, question=PAIR_RATING),
    "active triplets": conditions([(11, 1), (20, 2), (30, 2)], (2, 4), _MIXED, active=True),
    "active odd-one-out": conditions(
        [(11, 1), (20, 2)], [4], _MIXED, question=ODD_ONE_OUT, active=True
    ),
    "active 8-rank-2": conditions([(11, 1), (20, 2)], [4], _MIXED, question=RANK, active=True),
}
