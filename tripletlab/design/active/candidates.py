"""Draws and varies the trials that a task allows, and remembers which have been shown."""

from collections.abc import Callable

import numpy as np

from tripletlab.design.balancing import Row, all_rows, count_possible
from tripletlab.design.tasks import Task

Score = Callable[[np.ndarray], np.ndarray]
_PARENTS = 4


class Candidates:
    """No trial comes twice, on any side, before all possible ones have come once."""

    def __init__(self, task: Task, n_stimuli: int) -> None:
        self._task, self._n = task, n_stimuli
        self._question, self._roles = task.question, np.array(task.roles)
        self._used: set[Row] = set()
        self._possible = count_possible(task, n_stimuli)

    def plain(self, row: Row) -> Row:
        """The one spelling of a trial that does not tell its sides."""
        options = sorted(sorted(row[p] for p in option) for option in self._question.options)
        return (*row[: self._question.has_reference], *(s for option in options for s in option))

    def use(self, row: Row) -> None:
        self._used.add(self.plain(row))
        if len(self._used) >= self._possible:
            self._used.clear()

    def draw(self, pool: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random trials of the stimuli in ``pool``."""
        order = rng.random((count, len(pool))).argsort(axis=1)
        return self._allowed(pool[order[:, : self._question.size]])

    def search(
        self, score: Score, pool: np.ndarray, rng: np.random.Generator, effort: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Trials and their scores: random ones, then the best with one stimulus exchanged."""
        size = self._question.size
        count = max(_PARENTS, effort // size)
        rows = self.draw(pool, count, rng)
        scores = score(rows)
        for _ in range(size):
            parents = scores.argsort()[: -_PARENTS - 1 : -1][: 1 + 3 * (size < 6)]
            varied = rows[parents[np.arange(count) % len(parents)]]
            newcomers = pool[rng.integers(len(pool), size=count)]
            places = rng.integers(size, size=count)
            # A newcomer that is in the trial already trades places.
            leavers = varied[np.arange(count), places]
            varied = np.where(varied == newcomers[:, None], leavers[:, None], varied)
            varied[np.arange(count), places] = newcomers
            varied = self._allowed(varied)
            rows, scores = np.vstack([rows, varied]), np.append(scores, score(varied))
        return rows, scores

    def best_unused(self, rows: np.ndarray, scores: np.ndarray) -> Row | None:
        ranked = (self.plain(rows[at].tolist()) for at in np.argsort(-scores, kind="stable"))
        return next((row for row in ranked if row not in self._used), None)

    def spare(self, rng: np.random.Generator) -> np.ndarray:
        """Trials of any stimuli, for when a search has met none but used ones."""
        if 2 * len(self._used) < self._possible:
            return self.draw(np.arange(self._n), 50, rng)
        unused = [row for row in all_rows(self._task, self._n) if self.plain(row) not in self._used]
        return rng.permutation(unused)

    def _allowed(self, rows: np.ndarray) -> np.ndarray:
        """A task with one arrangement for each set of stimuli, such as a triad, gets that one."""
        ordered = np.sort(rows, axis=1)[:, self._roles[0]] if len(self._roles) == 1 else rows
        return np.ascontiguousarray(ordered)
