"""False alarms and hits of the checks on a scale, and its accuracy figure on active sessions.

python benchmarks/scale_checks.py
"""

import argparse
import itertools
from dataclasses import replace

import numpy as np
from observers_with_known_dimension import RANK, Condition

from tripletlab.inference.dimension.modes import Modes
from tripletlab.inference.misfit import poorly_predicted
from tripletlab.inference.quality import assess
from tripletlab.inference.violations import metric_violations
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.observer import ObserverModel
from tripletlab.scaling.questions import ODD_ONE_OUT, PAIR_RATING, TRIPLET
from tripletlab.scaling.scoring import trial_accuracy

OBSERVERS = {"σ = 0.25": 0.25, "σ = 0.5": 0.5, "σ = 1": 1, "Weber": None}
QUESTIONS = (TRIPLET, ODD_ONE_OUT, RANK)


def table(*headings):
    print("\n|", " | ".join(headings), "|\n" + "|---" * len(headings) + "|")


def row(name, runs, style=".0%"):
    print("|", " | ".join([name, *(format(v, style) for v in np.mean(runs, axis=0))]), "|")


def misfit_run(rng, condition):
    def named(responses):
        observer = Modes(ObserverModel(responses), rng).best(condition.d).observer
        return [misfit.stimulus for misfit in poorly_predicted(responses, observer, rng)]

    responses, question = condition.session(rng), condition.question
    guesses = question.answer(rng.random((len(responses), len(question.pairs))))
    affected = (responses.shown == 0).any(axis=1, keepdims=True)
    spoilt = replace(responses, picked=np.where(affected, guesses, responses.picked))
    return bool(named(responses)), 0 in named(spoilt)


def violation_run(rng, noise):
    shown = np.array([*itertools.combinations(range(20), 2)] * 4)
    responses = Condition(20, 2, noise=noise).observer(rng).respond(PAIR_RATING, shown)
    shrink = np.where((shown == 0).any(axis=1), 0.3, 1)
    plain, spoilt = (
        metric_violations(replace(responses, ratings=np.round(4 * ratings) / 4), random_state=rng)
        for ratings in (responses.ratings, responses.ratings * shrink)
    )
    return plain.real, spoilt.real and list(spoilt.suspects[:1]) == [0]


def active_run(rng, condition):
    observer = condition.observer(rng)
    responses = condition.session(rng, observer)
    found = assess(responses, condition.d + 1, rng).quality
    new = replace(condition, amount=40, active=False).session(rng, observer)
    truth = trial_accuracy(new, fit_scales(responses, found.dimension)).mean()
    return found.accuracy_as_shown, found.test_accuracy, truth, found.too_noisy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    rng, runs = np.random.default_rng(options.seed), range(options.runs)

    table("Task", "A stimulus named in error", "The guessed stimulus named")
    for question in QUESTIONS:
        conditions = [Condition(20, 2, 8, noise, question=question) for noise in OBSERVERS.values()]
        row(question.name, [misfit_run(rng, conditions[run % 4]) for run in runs])

    table("Rater", "Called real in error", "The conflict named")
    for name, noise in OBSERVERS.items():
        row(name, [violation_run(rng, noise) for _ in runs])

    table("Active triplets", "As shown", "Reported", "On new random trials", "Called too noisy")
    for name, noise in OBSERVERS.items():
        condition = Condition(20, 2, 4, noise, active=True)
        row(name, [active_run(rng, condition) for _ in runs[::10]], ".1%")


if __name__ == "__main__":
    main()
