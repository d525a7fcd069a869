"""Draws trials that show every stimulus equally often, and equally often in each place."""

import itertools
import math

import numpy as np

from tripletlab.design.tasks import Task
from tripletlab.scaling.questions import Question

Row = tuple[int, ...]


def count_possible(task: Task, n_stimuli: int) -> int:
    """How many different trials there are, sides apart."""
    return math.comb(n_stimuli, task.question.size) * len(task.roles)


def all_rows(task: Task, n_stimuli: int) -> list[Row]:
    sets = itertools.combinations(range(n_stimuli), task.question.size)
    return [tuple(chosen[p] for p in roles) for chosen in sets for roles in task.roles]


def draw_rows(task: Task, n_stimuli: int, count: int, rng: np.random.Generator) -> list[Row]:
    """``count`` trials, none of them twice before all have been used once."""
    rounds, rest = divmod(count, count_possible(task, n_stimuli))
    size, all_roles = task.question.size, np.array(task.roles)
    shown, referred_to = np.zeros((2, n_stimuli))
    drawn: dict[Row, None] = {}
    slack = 1.0
    while len(drawn) < rest:
        # The least shown stimuli come first. Once their trials are used up, look ever wider.
        urgency = shown + slack * rng.random(n_stimuli)
        chosen = np.sort(np.argpartition(urgency, size - 1)[:size])
        unused = [row for row in map(tuple, chosen[all_roles].tolist()) if row not in drawn]
        if not unused:
            slack = min(slack * 1.1, 1e6)
            continue
        cost = rng.random(len(unused))
        if task.question.has_reference:
            cost += referred_to[[row[0] for row in unused]]
        row = unused[int(cost.argmin())]
        drawn[row] = None
        shown[chosen] += 1
        referred_to[row[0]] += 1
        slack = max(1.0, slack / 4)
    return (all_rows(task, n_stimuli) * rounds if rounds else []) + list(drawn)


class Sides:
    """Arranges trials so that each stimulus takes each place about equally often."""

    def __init__(self, question: Question, n_stimuli: int, rng: np.random.Generator) -> None:
        self._groups = question.sides
        self._taken = np.zeros((n_stimuli, question.size))
        self._rng = rng

    def arrange(self, row: Row) -> Row:
        from scipy.optimize import linear_sum_assignment

        stimuli = np.array(row)
        groups = self._rng.permuted(self._rng.permutation(self._groups), axis=1)
        movers = stimuli[groups]
        cost = self._taken[movers[:, None, :], self._groups[None, :, :]].sum(axis=-1)
        stimuli[self._groups[linear_sum_assignment(cost)[1]]] = movers
        self._taken[stimuli, np.arange(len(row))] += 1
        return tuple(stimuli.tolist())


def swap_sides(question: Question, row: Row) -> Row:
    """The same trial with every option in another place."""
    groups = question.sides
    stimuli = np.array(row)
    stimuli[groups] = stimuli[np.roll(groups, 1, axis=0) if len(groups) % 2 else groups[::-1]]
    return tuple(stimuli.tolist())
