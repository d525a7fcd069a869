"""Default SOE on very large simulated data, and the first call on a new installation.

python benchmarks/scaling_large.py [--data FOLDER_OF_REFERENCE_DATA]

Each case runs in a process of its own. Peak memory includes the simulation, and needs Unix.
"""

import argparse
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial import procrustes

import tripletlab as tl
from tripletlab.scaling.observer import fit_observer
from tripletlab.scaling.questions import ODD_ONE_OUT, TRIPLET

HELD_OUT = 100_000


def random_trials(rng, n, count):
    shown = rng.integers(n, size=(round(1.02 * count), 3))
    return shown[(shown != np.roll(shown, 1, axis=1)).all(axis=1)][:count]


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, f"{time.perf_counter() - wall:.1f} s | {time.process_time() - cpu:.1f} s"


def report(name, times, result):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"| {name} | {times} | {gigabytes:.2f} GB | {result} |")


def things(options, backend="auto"):
    """Answers drawn as the VICE embedding of THINGS predicts: a softmax of dot products."""
    rng = np.random.default_rng(options.seed)
    truth = np.load(Path(options.data) / "things" / "vice_embedding_1854x42.npy")
    shown, products = random_trials(rng, len(truth), 1_500_000 + HELD_OUT), truth @ truth.T
    alike = np.column_stack([products[shown[:, a], shown[:, b]] for a, b in ODD_ONE_OUT.pairs])
    odd = (alike + rng.gumbel(size=alike.shape)).argmax(axis=1)
    responses = tl.Responses(ODD_ONE_OUT, shown, odd[:, None], tuple(map(str, range(len(truth)))))
    fit, times = timed(tl.SOE(49, backend=backend, random_state=0).fit, responses[HELD_OUT:])
    ours, ceiling = fit.predict(responses[:HELD_OUT]), (alike.argmax(axis=1) == odd)[:HELD_OUT]
    report(
        f"1,854 stimuli, 1.5 million odd-one-out trials, 49-D, backend {backend}",
        times,
        f"held out {ours.mean():.1%}, generating model {ceiling.mean():.1%}",
    )


def things_in_torch(options):
    things(options, "torch")


def many_stimuli(options):
    rng = np.random.default_rng(options.seed)
    truth = rng.normal(size=(50_000, 3))
    observer = tl.AdditiveObserver(truth, 0.5, seed=options.seed)
    triplets = observer.respond(TRIPLET, random_trials(rng, len(truth), 5_000_000)).triplets()
    fit, times = timed(tl.SOE(3, random_state=0).fit, triplets)
    error = procrustes(truth, fit.embedding_)[2]
    report("50,000 stimuli, 5 million triplets, 3-D", times, f"recovery error {error:.3f}")


def first_call(options):
    triplets, soe, ste = list(itertools.combinations(range(8), 3)), tl.SOE(1), tl.STE(1)
    report("First SOE fit, nothing cached", timed(soe.fit, triplets)[1], "")
    responses = tl.AdditiveObserver(np.arange(8)).respond(TRIPLET, np.array(triplets))
    _, times = timed(lambda: (ste.fit(triplets).score(triplets), fit_observer(responses, 1)))
    report("Then the first STE fit, score and observer model", times, "")


def main():
    cases = {case.__name__: case for case in (things, things_in_torch, many_stimuli, first_call)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=cases, help="run only this, in this process")
    parser.add_argument("--data", default=os.environ.get("TRIPLETLAB_DATA"))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not options.data:
        parser.error("give the folder of reference data with --data")
    if options.case:
        cases[options.case](options)
        return
    print("| Work | Time | CPU time | Peak memory | Result |\n" + "|---" * 5 + "|", flush=True)
    with tempfile.TemporaryDirectory() as empty:
        for case in ("things", "many_stimuli", "first_call"):
            env = os.environ | ({"NUMBA_CACHE_DIR": empty} if case == "first_call" else {})
            subprocess.run([sys.executable, *sys.argv, "--case", case], env=env, check=True)


if __name__ == "__main__":
    main()
