"""How many trials `ActiveTrials` saves against `RandomTrials`, for simulated observers.

    python benchmarks/active_savings.py [--seeds 20] [--first-seed 1000] [--cases weber clusters]

Each seed has a fresh true scale, which answers 4 d n log2(n) random trials and an active session.
Errors are geometric means of the recovery error of soft ordinal embedding in the true dimension.
The saving is the number of random trials over that of active ones with the same error, every trial
counted. Its range is the 90% bootstrap interval over seeds.
"""

import argparse
from dataclasses import dataclass

import numpy as np

from tripletlab.design.active import ActiveTrials, simulate_responses
from tripletlab.design.observers import AdditiveObserver, WeberObserver
from tripletlab.design.sampling import RandomTrials
from tripletlab.design.tasks import OddOneOut, Rank, Task, Triplet
from tripletlab.inference.dimension import estimate_dimension
from tripletlab.planning.simulation import recovery_error
from tripletlab.planning.study import crossing

SHARES = np.array([1 / 6, 1 / 4, 1 / 3, 0.4, 1 / 2, 0.6, 0.75, 1])


@dataclass(frozen=True)
class Case:
    n: int = 30
    d: int = 2
    noise: float | None = 0.5
    """None is a Weber observer."""
    lapse: float = 0.0
    task: Task = Triplet()  # noqa: RUF009
    clusters: bool = False
    faint: float = 1
    """The extent of the last dimension, against the others."""
    prior: str = ""
    """``right`` is the true scale, ``wrong`` the true scale with its stimuli shifted by one."""
    at: float = 1
    """The share of the random trials at which the active error is listed."""
    longest: float = 1

    def observer(self, rng):
        scale, seed = rng.normal(size=(self.n, self.d)), int(rng.integers(2**32))
        scale[:, -1] *= self.faint
        if self.clusters:
            scale = 0.3 * scale + rng.normal(size=(5, self.d))[np.arange(self.n) % 5]
        if self.noise is None:
            return WeberObserver(scale, lapse=self.lapse, seed=seed)
        return AdditiveObserver(scale, self.noise, self.lapse, seed)


CASES = {
    "noise-0.5": Case(at=1 / 3, longest=0.6),
    "noise-0.25": Case(noise=0.25, at=1 / 4, longest=0.5),
    "odd-one-out": Case(task=OddOneOut(), at=1 / 2, longest=0.75),
    "8-rank-2": Case(task=Rank(), at=1 / 2, longest=0.6),
    "11-in-1-D": Case(n=11, d=1),
    "60-in-3-D": Case(n=60, d=3, at=0.5, longest=0.5),
    "noise-1": Case(noise=1, at=0.75, longest=0.75),
    "noise-2": Case(noise=2),
    "weber": Case(noise=None, at=0.6, longest=0.6),
    "lapses": Case(lapse=0.05, at=0.6, longest=0.6),
    "clusters": Case(clusters=True, at=0.6, longest=0.6),
    "faint-dimension": Case(n=20, faint=0.35),
    "right-prior": Case(prior="right", at=1 / 3, longest=0.6),
    "wrong-prior": Case(prior="wrong", at=1 / 3, longest=0.6),
    "20-in-5-D": Case(n=20, d=5, at=0.6, longest=0.6),
}


def saving(errors, counts, total):
    """From rows of the random error and the active errors at ``counts``."""
    mean = np.log(errors).mean(axis=0)
    return total / crossing(counts, mean[1:] - mean[0])


def measure(name, case, seeds):
    total = round(4 * case.d * case.n * np.log2(case.n))
    counts = np.round(total * SHARES[case.longest >= SHARES]).astype(int)
    listed = int(np.abs(counts - case.at * total).argmin())
    errors, found = [], []
    for seed in seeds:
        observer = case.observer(np.random.default_rng(seed))
        random = simulate_responses(RandomTrials(total), case.task, observer, seed)
        prior = np.roll(observer.scale, int(case.prior == "wrong"), axis=0) if case.prior else None
        selection = ActiveTrials(counts[-1], prior=prior)
        active = simulate_responses(selection, case.task, observer, seed)
        sessions = [random, *(active.take(np.arange(count)) for count in counts)]
        errors.append([recovery_error(session, observer.scale) for session in sessions])
        found.append([estimate_dimension(s, random_state=0).dimension for s in (random, active)])
    errors, right = np.array(errors), (np.array(found) == case.d).sum(axis=0)
    resamples = np.random.default_rng(0).integers(len(errors), size=(500, len(errors)))
    spread = np.nan_to_num([saving(errors[rows], counts, total) for rows in resamples])
    mean = np.exp(np.log(errors).mean(axis=0))
    factor, low, high = (
        f"{value:.1f}" if value > 0 else f"< {total / counts[-1]:.1f}"
        for value in (saving(errors, counts, total), *np.quantile(spread, [0.05, 0.95]))
    )
    print(
        f"| {name} | {mean[0]:.4f} ({total:,}) | {mean[1 + listed]:.4f} ({counts[listed]:,}) | "
        f"{factor} ({low} to {high}) | {right[0]}, {right[1]} of {len(errors)} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    args = parser.parse_args()
    print("| Case | Random error (trials) | Active error (trials) | Saving | Dimension right |")
    print("|---|---|---|---|---|")
    for name in args.cases:
        measure(name, CASES[name], range(args.first_seed, args.first_seed + args.seeds))


if __name__ == "__main__":
    main()
