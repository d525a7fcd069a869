"""What is guessed about the scale before the first trial: a pilot, parameters or coordinates.

A guess steers the early trials and then fades out. It never reaches the analysis.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tripletlab.design.active.belief import Belief, settle
from tripletlab.design.balancing import draw_rows
from tripletlab.design.observers import AdditiveObserver
from tripletlab.design.tasks import Task
from tripletlab.errors import InputError
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.scoring import trial_accuracy
from tripletlab.stimuli.collection import Stimuli
from tripletlab.stimuli.parameters import numeric_parameters

Prior = Responses | np.ndarray | tuple[str, ...]
ALL_PARAMETERS = ("parameters",)
_SHOWINGS = 40
"""The guess weighs as much as this many showings of each stimulus, and lasts as long."""
_SETTLING = 12
_WRONG, _RIGHT, _PATIENCE = 0.6, 0.72, 15
"""Accuracies on the real answers, and for how many trials the guess has the benefit of doubt."""


def as_prior(prior: Any) -> Prior:
    """A session's responses, parameter names or finite coordinates, (stimuli, dimensions)."""
    prior = getattr(prior, "responses", prior)
    if isinstance(prior, Responses):
        if not prior.question.picks or not len(prior):
            raise InputError("The pilot given as prior has no comparisons. Give another session.")
        return prior
    names = [prior] if isinstance(prior, str) else prior
    if isinstance(names, Sequence) and names and all(isinstance(name, str) for name in names):
        return tuple(names)
    try:
        scale = np.array(prior, dtype=float)
    except (TypeError, ValueError):
        scale = np.empty(0)
    if scale.ndim not in (1, 2) or not scale.size or not np.isfinite(scale).all():
        raise InputError(
            'prior must be "parameters", names of parameters, tl.open_session("pilot.h5") or '
            f"finite coordinates with a row for each stimulus, but got {prior!r:.80}."
        )
    return scale.reshape(len(scale), -1)


def check_prior(prior: Prior, stimuli: Stimuli) -> None:
    """Refuse a prior that does not fit these stimuli."""
    if isinstance(prior, Responses):
        shown = {prior.labels[index] for index in np.unique(prior.shown)}
        if missing := [label for label in stimuli.labels if label not in shown]:
            raise InputError(
                f"The pilot given as prior never showed {len(missing)} of the stimuli, such as "
                f"{missing[0]!r}. Give a pilot with the same labels, or leave prior out."
            )
        return
    scale = template(prior, stimuli)
    if len(scale) != len(stimuli):
        raise InputError(
            f"prior has {len(scale)} rows for {len(stimuli)} stimuli. Give a row for each stimulus."
        )
    if not np.ptp(scale, axis=0).any():
        raise InputError("prior puts all stimuli in one place. Correct it, or leave it out.")


def template(prior: Prior, stimuli: Stimuli) -> np.ndarray:
    """The guessed scale, (stimuli, dimensions)."""
    if isinstance(prior, np.ndarray):
        return prior
    if isinstance(prior, Responses):
        belief = settle(prior, np.random.default_rng(0))
        rows = {label: row for row, label in enumerate(prior.labels)}
        return belief.scale[[rows[label] for label in stimuli.labels]]
    numeric = numeric_parameters(stimuli.parameters)
    usable = list(numeric)
    names = usable if prior == ALL_PARAMETERS else list(prior)
    if not names or not set(names) <= set(usable):
        raise InputError(
            f"prior={', '.join(map(repr, prior))} must name parameters that are numbers for every "
            f"stimulus and vary. These stimuli have: {', '.join(usable) or 'none'}. To start from "
            'a pilot, write prior=tl.open_session("pilot.h5").'
        )
    values = numeric[names].to_numpy(float)
    return values / values.std(axis=0)


class Hunch:
    """Made-up answers by an observer with the guessed scale.

    Each real answer displaces one of them, and they go sooner if the real ones disagree.
    """

    def __init__(self, task: Task, scale: np.ndarray, rng: np.random.Generator) -> None:
        n, question = len(scale), task.question
        rows = rng.permutation(draw_rows(task, n, _SHOWINGS * n // question.size, rng))
        observer = AdditiveObserver(scale, seed=int(rng.integers(2**32)))
        self._scale, self._made_up = scale, observer.respond(question, rows)
        self._settled = False
        self.rows = rows
        """As many made-up trials as the guess still weighs. Once empty, it stays so."""

    def update(self, belief: Belief, own: Responses) -> None:
        """Update the belief with the real answers and what is left of the made-up ones."""
        made_up = self._made_up
        weight = max(0.0, (1 - len(own) / len(made_up)) * self._trust(own))
        both = replace(
            own,
            shown=np.vstack([made_up.shown, own.shown]),
            picked=np.vstack([made_up.picked, own.picked]),
        )
        weights = np.append(np.full(len(made_up), weight), np.ones(len(own)))
        for _ in range(1 if self._settled else _SETTLING):
            belief.update(both, weights)
        self._settled = True
        self.rows = made_up.shown[: round(weight * len(made_up))]

    def _trust(self, own: Responses) -> float:
        """1 while the guess predicts the answers as a true one would, and 0 near chance."""
        hits = trial_accuracy(own, self._scale[None]).sum() if len(own) else 0
        accuracy = (hits + _PATIENCE * _RIGHT) / (len(own) + _PATIENCE)
        return float(np.interp(accuracy, [_WRONG, _RIGHT], [0, 1]))
