"""Answer a selection's trials with a simulated observer, without a display or files."""

from contextlib import closing

import numpy as np
from threadpoolctl import threadpool_limits

from tripletlab.design.active.selection import ActiveTrials
from tripletlab.design.observers import AdditiveObserver
from tripletlab.design.selection import Selection
from tripletlab.design.tasks import Task
from tripletlab.design.trial import Outcome, Trial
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

    def answer(trial: Trial) -> None:
        felt = observer.perceive(question, np.array([trial.stimuli]))
        history.append(Outcome(trial, tuple(question.answer(felt)[0].tolist())))

    if isinstance(selection, ActiveTrials):  # the same trials, and sooner without a second thread
        with threadpool_limits(1, "blas"):
            chooser = selection.chooser(task, stimuli, seed)
            while len(history) < count and (trial := chooser.choose()):
                answer(trial)
                chooser.show(trial.stimuli)
                chooser.answer(history[-1].picked)
    else:
        with closing(selection.start(task, stimuli, seed, ())) as picker:
            while len(history) < count and (trial := picker.next(history)):
                answer(trial)
    adaptive = np.array([outcome.trial.reason.startswith("active") for outcome in history])
    return Responses(
        question,
        np.array([outcome.trial.stimuli for outcome in history]),
        np.array([outcome.picked for outcome in history]),
        stimuli.labels,
        stimuli.parameters,
        adaptive=adaptive if adaptive.any() else None,
    )
