"""How often the intervals of `estimate_stability` hold the true scale of a simulated observer.

    python benchmarks/interval_coverage.py [--tasks triplet] [--runs 50] [--active]

By default it makes 3 runs a cell, too few to judge one cell. Each run has a fresh true scale and 2
d n log2(n) trials, times --more. The truth is aligned to the estimated scale and given its
size. A cell gives the percentages of coordinates inside the 50% and the 90% intervals.
--unmixed declares all chains unmixed, to measure the bootstrap that then takes over.
"""

import argparse
import itertools
import warnings
import zlib

import numpy as np

from tripletlab.design.active import ActiveTrials, simulate_responses
from tripletlab.design.observers import AdditiveObserver, WeberObserver
from tripletlab.design.tasks import OddOneOut, PairRating, Quadruplet, Rank, Triad, Triplet
from tripletlab.inference.stability import chains, convergence, estimate_stability
from tripletlab.scaling.alignment import turn_towards

TASKS = {
    "triplet": Triplet(),
    "odd-one-out": OddOneOut(),
    "8-rank-2": Rank(),
    "rating": PairRating(),
    "triad": Triad(),
    "ordered-quadruplet": Quadruplet(ordered=True),
}
OBSERVERS = {
    "careful": (AdditiveObserver, 0.25, 0.0),
    "lab": (AdditiveObserver, 0.5, 0.0),
    "medium": (AdditiveObserver, 1.0, 0.0),
    "online": (AdditiveObserver, 2.0, 0.0),
    "weber": (WeberObserver, 0.4, 0.0),
    "lab+lapses": (AdditiveObserver, 0.5, 0.05),
    "weber+lapses": (WeberObserver, 0.4, 0.03),
    "repeats": (AdditiveObserver, 0.5, 0.0),
    "remembering": (AdditiveObserver, 0.5, 0.0),
}
REPEAT_RATES = {"repeats": 0.0, "remembering": 0.5}
"""These observers see each trial three times."""
SHAPES = ("normal", "flat", "circle", "clusters")


def true_scale(shape, n, d, rng):
    points = rng.normal(size=(n, d))
    if shape == "flat":  # each dimension has 0.4 times the extent of the one before
        return points * 0.4 ** np.arange(d)
    if shape == "clusters":
        return rng.normal(size=(4, d))[np.arange(n) % 4] + 0.2 * points
    if shape == "circle":  # in 1-D even steps, in 3-D a helix
        turn = np.arange(n) / n * 2 * np.pi * (1.5 if d == 3 else 1)
        return np.column_stack([np.cos(turn), np.sin(turn), turn / 4] if d > 1 else [turn])[:, :d]
    return points


def simulate(options, task, d, name, run):
    rng = np.random.default_rng([options.seed, zlib.crc32(f"{task}{name}".encode()), d, run])
    n, question, (kind, noise, lapse) = options.stimuli, TASKS[task].question, OBSERVERS[name]
    truth = true_scale(options.shape, n, d, rng)
    if TASKS[task].keeps_order:
        truth = np.sort(truth, axis=0)
    observer = kind(truth, noise, lapse, rng.integers(2**32), REPEAT_RATES.get(name, 0))
    trials = round(options.more * 2 * d * n * np.log2(n))
    if options.active:
        seed = int(rng.integers(2**32))
        return observer, simulate_responses(ActiveTrials(trials), TASKS[task], observer, seed=seed)
    shown = rng.random((trials, n)).argsort(axis=1)[:, : question.size]
    if TASKS[task].keeps_order:
        shown = np.sort(shown)[:, TASKS[task].roles[0]]
    if name in REPEAT_RATES:
        shown = np.tile(shown, (3, 1))
    return observer, observer.respond(question, shown)


def coverage(options, task, d, name):
    """For each run, the shares inside the two intervals; and how many runs did not mix."""
    shares, unmixed = [], 0
    for run in range(options.runs):
        observer, responses = simulate(options, task, d, name, run)
        result = estimate_stability(responses, d, options.method, run, progress=False)
        unmixed += bool(result.notes)
        if result.converged:
            truth = turn_towards(observer.scale, result.scale)
            ends = result.intervals(0.5), result.intervals(0.9)
            shares.append([np.mean((low <= truth) & (truth <= high)) for low, high in ends])
    return 100 * np.reshape(shares, (-1, 2)), unmixed


def parse(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS)[:3])
    parser.add_argument("--observers", nargs="+", choices=OBSERVERS, default=list(OBSERVERS))
    parser.add_argument("--dimensions", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--shape", choices=SHAPES, default="normal")
    parser.add_argument("--stimuli", type=int, default=15)
    parser.add_argument("--more", type=float, default=1)
    parser.add_argument("--active", action="store_true")
    parser.add_argument("--unmixed", action="store_true")
    parser.add_argument("--method", default="posterior")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args(arguments)


def summary(cells):
    """The mean of each cell and of all together, then the standard error of the latter."""
    pooled = np.concatenate(cells)
    texts = ["{:.0f} / {:.0f}".format(*shares.mean(axis=0)) for shares in [*cells, pooled]]
    return [*texts, "{:.1f} / {:.1f}".format(*pooled.std(axis=0) / np.sqrt(len(pooled)))]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main():
    options = parse()
    warnings.filterwarnings("ignore", ".*did not mix")
    if options.unmixed:
        convergence.MAX_R_HAT = chains.MAX_DOUBLINGS = 0
    columns = ["Task", "d", *options.observers, "All", "s.e.", "Not mixed"]
    print_row(*columns)
    print_row(*["---"] * len(columns))
    rows = []
    for task, d in itertools.product(options.tasks, options.dimensions):
        if TASKS[task].keeps_order and d > 1:
            continue
        found = [coverage(options, task, d, name) for name in options.observers]
        cells, unmixed = zip(*found, strict=True)
        rows.append(cells)
        print_row(task, d, *summary(cells), f"{sum(unmixed)} of {options.runs * len(cells)}")
    print_row("All", "", *summary([np.concatenate(cells) for cells in zip(*rows, strict=True)]), "")


if __name__ == "__main__":
    main()
