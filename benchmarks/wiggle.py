"""The wiggle model's smallest effective sample size per CPU-second, beside numpyro's.

    python benchmarks/wiggle.py --numpyro PYTHON_WITH_NUMPYRO

Both sample the same model with four chains and are judged by the same diagnostic. Warm-up is
timed and compiling is not. The quantile gap is the mean difference between the two samplers' 5%,
50% and 95% quantiles, as a share of the 90% interval.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tripletlab.design.observers import AdditiveObserver
from tripletlab.inference.stability import estimate_stability
from tripletlab.inference.stability.convergence import diagnose
from tripletlab.inference.stability.wiggle import neighbour_widths
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.questions import TRIPLET

CASES = [(11, 1, 330), (20, 2, 480), (60, 3, 2947)]


def run_numpyro(python, **arrays):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(source, **arrays)
        script = Path(__file__).with_name("wiggle_numpyro.py")
        subprocess.run([python, "-P", script, source, target], check=True)
        with np.load(target) as result:
            return result["samples"].astype(float), float(result["seconds"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--numpyro", help="the Python of an environment with numpyro")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(
        "| Stimuli | d | Triplets | Sampler | CPU s | ESS | R-hat | ESS/s | Ratio | Quantile gap |"
    )
    print("|---" * 10 + "|")
    for n, d, trials in CASES:
        rng = np.random.default_rng([options.seed, n])
        observer = AdditiveObserver(rng.normal(size=(n, d)), seed=options.seed)
        responses = observer.respond(TRIPLET, rng.random((trials, n)).argsort(axis=1)[:, :3])
        scale = fit_scales(responses, d)[0]
        for draws in (400, 4000):  # the first call loads the kernels
            began = time.process_time()
            ours = estimate_stability(
                responses, d, "wiggle", options.seed, scale=scale, draws=draws
            )
        seconds = time.process_time() - began
        runs = {"tripletlab": (ours.samples.reshape(4, -1, n, d), seconds)}
        if options.numpyro:
            arrays = {"triplets": responses.triplets(), "widths": neighbour_widths(scale, d + 1)}
            runs["numpyro"] = run_numpyro(options.numpyro, scale=scale, seed=options.seed, **arrays)
        quantiles = np.quantile(ours.samples, [0.05, 0.5, 0.95], axis=0)
        for name, (samples, taken) in runs.items():
            found = diagnose(samples.reshape(*samples.shape[:2], -1))
            row = f"| {n} | {d} | {trials} | {name} | {taken:.2f} | {found.ess:.0f} "
            row += f"| {found.r_hat:.2f} | {found.ess / taken:.0f} "
            if name == "tripletlab":
                print(row + "| | |")
                continue
            gaps = np.abs(np.quantile(samples, [0.05, 0.5, 0.95], axis=(0, 1)) - quantiles)
            gap = np.mean(gaps / (quantiles[2] - quantiles[0]))
            ratio = ours.convergence.ess / seconds / (found.ess / taken)
            print(row + f"| {ratio:.1f}x | {gap:.1%} |", flush=True)


if __name__ == "__main__":
    main()
