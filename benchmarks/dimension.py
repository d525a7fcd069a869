"""How often each dimension test is wrong on simulated observers.

python benchmarks/dimension.py            # the 81 conditions of the grid, once
python benchmarks/dimension.py --families # other observers, shapes and tasks
"""

import argparse
import zlib

import numpy as np
from observers_with_known_dimension import FAMILIES, GRID
from tqdm import tqdm

from tripletlab.inference.dimension import estimate_dimension


def errors(name, conditions, seed):
    """(sessions, 2): the default's and the published test's estimate less the true dimension."""
    found = np.full((len(conditions), 2), np.nan)
    for run, condition in enumerate(tqdm(conditions, name, leave=False, disable=None)):
        rng = np.random.default_rng([seed, zlib.crc32(name.encode()), run])
        session = condition.session(rng)
        methods = ["likelihood"] + ["accuracy"] * (session.ratings is None)
        for column, method in enumerate(methods):
            estimate = estimate_dimension(session, condition.d + 2, method, rng)
            found[run, column] = estimate.dimension - condition.d
    return found


def print_row(name, found):
    cells = [name, str(len(found))]
    for column in found.T:
        shares = [f"{np.mean(wrong):.1%}" for wrong in (column < 0, column > 0)]
        cells += ["–", "–"] if np.isnan(column).all() else shares
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="*", choices=FAMILIES, help="all if none is named")
    parser.add_argument("--runs", type=int, default=84, help="sessions of each family")
    parser.add_argument("--repeats", type=int, default=1, help="passes over the grid")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    print("| Observers | Sessions | Default too low | too high | Published too low | too high |")
    print("|---|---|---|---|---|---|")
    if options.families is None:
        conditions = GRID * options.repeats
        found = errors("grid", conditions, options.seed)
        print_row("the grid", found)
        for noise in (0.5, 1, 2):
            print_row(f"of which σ = {noise}", found[[c.noise == noise for c in conditions]])
        return
    for name in options.families or FAMILIES:
        family = FAMILIES[name]
        conditions = [family[run % len(family)] for run in range(options.runs)]
        print_row(name, errors(name, conditions, options.seed))


if __name__ == "__main__":
    main()
