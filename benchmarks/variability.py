"""The variability of all 1,854 THINGS objects in a 42-D embedding, with the city-block metric.

    python benchmarks/variability.py

TRIPLETLAB_DATA names the folder of reference data. The last column is the rank correlation with
the mean distance to the 100 nearest neighbours (figure 4.12 of Künstle's dissertation).
"""

import os
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from tripletlab.inference.stability import stimulus_variability
from tripletlab.scaling.inputs import from_choices
from tripletlab.scaling.questions import ODD_ONE_OUT


def main():
    folder = Path(os.environ["TRIPLETLAB_DATA"], "things")
    scale = np.load(folder / "vice_embedding_1854x42.npy")
    rows = np.loadtxt(folder / "odd_one_out.tsv", dtype=int) - 1
    odd = rows[np.arange(len(rows)), rows[:, 3]]
    responses = from_choices(ODD_ONE_OUT, rows[:, :3], odd, labels=range(len(scale)))
    wall, cpu = time.perf_counter(), time.process_time()
    found = stimulus_variability(scale, responses, random_state=0, progress=False)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    sparseness = np.sort(cdist(scale, scale, "cityblock"), axis=1)[:, 1:101].mean(axis=1)
    shown = found.trials > 0
    left = np.median(found.variability[shown] / found.prior_variability[shown])
    print("| Stimuli | Shown | Trials | Seconds | CPU s | Share of prior | With sparseness |")
    print("|---" * 7 + "|")
    print(
        f"| {len(scale)} | {shown.sum()} | {len(rows)} | {wall:.1f} | {cpu:.1f} | {left:.3f} "
        f"| {spearmanr(found.variability, sparseness).statistic:.2f} |"
    )


if __name__ == "__main__":
    main()
