"""How often the default analysis folds the scale of an ordered (MLDS) design, or misreads its keys.

    python benchmarks/ordered_designs.py [--runs 300]

The true scale is a power function of 8 to 12 levels, with an exponent from 1/3 to 2. A session has
150 to 400 trials by a careful, lab, medium or Weber observer, half of them with 3% lapses. A scale
counts as folded if it falls by more than a fifth of its range after its highest point, or before
its lowest.
"""

import argparse
from dataclasses import replace

import numpy as np

import tripletlab as tl
from tripletlab.design.active import simulate_responses
from tripletlab.inference.attention import reversal


def session(task, selection, rng):
    truth = np.arange(rng.integers(8, 13)) ** np.exp(rng.uniform(np.log(1 / 3), np.log(2)))
    noise, others = rng.choice([0.25, 0.5, 1, 0]), (rng.choice([0, 0.03]), rng.integers(2**32))
    observer = (
        tl.AdditiveObserver(truth, noise, *others)
        if noise
        else tl.WeberObserver(truth, 0.4, *others)
    )
    trials = selection(int(rng.integers(150, 401)))
    return truth, simulate_responses(trials, task, observer, int(rng.integers(2**32)))


def judge(truth, responses):
    dimension = tl.estimate_dimension(responses, random_state=0).dimension
    scale = tl.estimate_stability(responses, dimension, random_state=0, progress=False).scale[:, 0]
    folded = max(scale.max() - scale[-1], scale[0] - scale.min()) > np.ptp(scale) / 5
    opposite = replace(responses, picked=1 - responses.picked)
    verdicts = (reversal(answers, None) is not None for answers in (responses, opposite))
    return folded, dimension > 1, *verdicts, np.corrcoef(truth, scale)[0, 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="a fifth as many are active")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print("| Design | Sessions | Folded | Above 1-D | Said reversed | When reversed | Lowest r |")
    print("|---|---|---|---|---|---|---|")
    for name, task in {"triads": tl.Triad(), "quadruplets": tl.Quadruplet(ordered=True)}.items():
        for kind, selection in {"random": tl.RandomTrials, "active": tl.ActiveTrials}.items():
            runs = options.runs if kind == "random" else options.runs // 5
            found = np.array([judge(*session(task, selection, rng)) for _ in range(runs)])
            counts = " | ".join(f"{count:.0f}" for count in found[:, :4].sum(axis=0))
            print(f"| {kind} {name} | {runs} | {counts} | {found[:, 4].min():.2f} |", flush=True)


if __name__ == "__main__":
    main()
