"""Answer a selection's trials with a simulated observer, without a display or files."""

import numpy as np

from tripletlab.design.observers import AdditiveObserver
from tripletlab.design.selection import Selection
from tripletlab.design.tasks import Task
from tripletlab.design.trial import Outcome
from tripletlab.scaling.responses import Responses
from tripletlab.stimuli.collection import Stimuli


def simulate_responses(
    selection: Selection,
    task: Task,
    observer: AdditiveObserver,
    seed: int = 0,
    stimuli: Stimuli | None = None,
) -> Responses:
    """The main trials of one session, for any selection and any comparison task."""
    stimuli = stimuli or Stimuli.from_words(map(str, range(len(observer.scale))))
    question, count = task.question, selection.count(task, stimuli)
    history: list[Outcome] = []
    picker = selection.start(task, stimuli, seed, ())
    try:
        while len(history) < count and (trial := picker.next(history)):
            felt = observer.perceive(question, np.array([trial.stimuli]))
            history.append(Outcome(trial, tuple(question.answer(felt)[0].tolist())))
    finally:
        picker.close()
    adaptive = np.array([outcome.trial.reason.startswith("active") for outcome in history])
    return Responses(
        question,
        np.array([outcome.trial.stimuli for outcome in history]),
        np.array([outcome.picked for outcome in history]),
        stimuli.labels,
        stimuli.parameters,
        adaptive=adaptive if adaptive.any() else None,
    )
