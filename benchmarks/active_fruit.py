"""Active against random trials, for an observer made of people's answers.

    TRIPLETLAB_DATA=... python benchmarks/active_fruit.py [--seeds 20]

The data are the 30 "strange fruit" shapes of Jamieson et al. (2015), judged by 416 people online.
Asked a triplet, the observer gives the answer of one person who saw it. Where nobody did, it
answers as the 2-D observer model fitted to all of them. The study's test set is kept apart, to
score each session's 1-D scale. The error is taken against the 1-D scale of all other answers.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from tripletlab.design.active import ActiveTrials, simulate_responses
from tripletlab.design.observers import AdditiveObserver
from tripletlab.design.sampling import RandomTrials
from tripletlab.design.tasks import Triplet
from tripletlab.planning.simulation import recovery_error
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.model import draw_answers
from tripletlab.scaling.observer import Parameters, fit_observer
from tripletlab.scaling.scoring import trial_accuracy

COUNTS = (150, 300, 450, 589)  # the last is 4 d n log2(n)


class Crowd(AdditiveObserver):
    def __init__(self, scale, winners, theta, seed):
        super().__init__(scale, seed=seed)
        self.winners, self.theta, self.by_people = winners, theta, []

    def perceive(self, question, shown):
        anchor, left, right = shown[0].tolist()
        winners = self.winners.get((anchor, frozenset((left, right))))
        self.by_people.append(bool(winners))
        if winners:
            return 1.0 * (shown[:, 1:] != self.rng.choice(winners))
        asked = as_responses(shown, n_stimuli=len(self.scale))
        return 1.0 * (np.arange(2) != draw_answers(asked, self.theta, self.rng).picked)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(1000, 1000 + parser.parse_args().seeds)
    table = pd.read_csv(Path(os.environ["TRIPLETLAB_DATA"]) / "fruit30" / "responses.csv")
    rows = np.column_stack([table.center, table.winner, table.left + table.right - table.winner])
    held_out = (table.alg == "Test").to_numpy()
    test, rest = as_responses(rows[held_out]), as_responses(rows[~held_out])
    winners = defaultdict(list)
    for anchor, near, far in rows[~held_out].tolist():
        winners[anchor, frozenset((near, far))].append(near)
    truth, theta = fit_scales(rest, 1)[0], Parameters(fit_observer(rest, 2).theta[0], (30, 2))

    print("| Selection | Trials | Error | Test accuracy | Answers by people |")
    print("|---|---|---|---|---|")
    for kind in (RandomTrials, ActiveTrials):
        found = []
        for seed in seeds:
            crowd = Crowd(truth, winners, theta, seed)
            session = simulate_responses(kind(COUNTS[-1]), Triplet(), crowd, seed)
            for count in COUNTS:
                part = session[:count]
                accuracy = trial_accuracy(test, fit_scales(part, 1)).mean()
                real = np.mean(crowd.by_people[:count])
                found.append((np.log(recovery_error(part, truth)), accuracy, real))
        means = np.reshape(found, (len(seeds), len(COUNTS), 3)).mean(axis=0)
        for count, (error, accuracy, real) in zip(COUNTS, means, strict=True):
            print(
                f"| {kind.__name__} | {count} | {np.exp(error):.3f} | {accuracy:.1%} | {real:.0%} |"
            )


if __name__ == "__main__":
    main()
