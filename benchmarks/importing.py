"""Time the table import beside pandas' bare reader, and feed it damaged files.

python benchmarks/importing.py [DAMAGED FILES A FORMAT] [SEED]
"""

import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.io import savemat

from tripletlab.errors import InputError
from tripletlab.storage.importing import import_tables

FLAGS = {"task": "triplet", "stimuli": "1,2,3", "answer": "4", "codes": "0,1"}
SIZES = [(".csv", 6000), (".csv", 60_000), (".csv", 600_000), (".xlsx", 6000)]
CODINGS = [
    FLAGS,
    FLAGS | {"codes": "labels", "task": "odd-one-out", "labels_are": "x", "catch": "x=1"},
    FLAGS | {"stimuli": "1+2,2+3,3+4", "catch": "5=1", "correct": "4", "participant": "6"},
    {"task": "rating", "stimuli": "1,2", "answer": "3", "identical": 0, "rt": "5"},
    {"task": "matrix", "identical": 0},
]
PIECES = [*",;\t\n\r\"' .-[]\0\ufeff²é", "", "NA", "1e999", "9" * 400, "\n\n", "anchor", "['1', 2]"]


def write(path, trials, rng):
    shown = rng.integers(1, 90, (trials, 1)) + np.array([0, 4, 9])
    frame = pd.DataFrame(shown, columns=["ref", "a", "b"]).assign(key=rng.integers(2, size=trials))
    frame = frame.assign(block=1, rt=rng.random(trials).round(3))
    writers = {
        ".csv": lambda: frame.to_csv(path, index=False),
        ".xlsx": lambda: frame.to_excel(path, index=False),
        ".npy": lambda: np.save(path, frame.to_numpy()),
        ".mat": lambda: savemat(path, {"trials": frame.to_numpy()}, do_compression=True),
    }
    writers[path.suffix]()


def fuzz(folder, suffix, cases, seed):
    """Count how damaged files end: read, refused with a message, or by the error's name."""
    rng, path = np.random.default_rng(seed), Path(folder) / f"damaged{suffix}"
    write(path, 6, rng)
    whole, outcomes = path.read_bytes(), Counter()
    for case in range(cases):
        data = bytearray(whole)
        for _ in range(rng.integers(1, 8 if suffix == ".csv" else 3)):
            piece = PIECES[rng.integers(len(PIECES))].encode() if suffix == ".csv" else rng.bytes(1)
            start = rng.integers(len(data))
            data[start : start + (rng.integers(4) if suffix == ".csv" else 1)] = piece
        path.write_bytes(data[: rng.integers(len(data))] if case % 7 == 0 else data)
        try:
            for recording in import_tables(path, **CODINGS[case % len(CODINGS)]):
                assert recording.responses.pairs.max(initial=-1) < len(recording.labels)
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1
        except Exception as error:
            outcomes[repr(error)[:120]] += 1
    return outcomes


def seconds(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


def main(cases=500, seed=1):
    with TemporaryDirectory() as folder:
        print("| File | Trials | Import (s) | pandas, cells only (s) |\n|---|---|---|---|")
        for suffix, trials in SIZES:
            write(path := Path(folder) / f"trials{suffix}", trials, np.random.default_rng(0))
            bare = seconds(pd.read_csv if suffix == ".csv" else pd.read_excel, path, dtype=str)
            ours = seconds(import_tables, path, **FLAGS)
            print(f"| {suffix} | {trials:,} | {ours:.2f} | {bare:.2f} |")
        print(
            "\n| Damaged files | Read | Refused with a message | Other errors |\n|---|---|---|---|"
        )
        for suffix in (".csv", ".xlsx", ".npy", ".mat"):
            ends = fuzz(folder, suffix, cases, seed)
            print(f"| {suffix} | {ends.pop('read')} | {ends.pop('refused')} | {dict(ends) or 0} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
