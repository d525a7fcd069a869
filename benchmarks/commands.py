"""Whole features at a usual size and at ten times it, as a command and as a call from Python.

    python benchmarks/commands.py

A command's time includes starting Python and its imports. The kernels are compiled beforehand.
"""

import contextlib
import io
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.distance import pdist, squareform

import tripletlab as tl
from tripletlab.analysis.participant import warm_up
from tripletlab.design.balancing import draw_rows
from tripletlab.devices.display import Stage
from tripletlab.scripts import load_script
from tripletlab.storage.streams import screen_gaze_stream

RNG = np.random.default_rng(2027)
SCRIPT = """import tripletlab as tl
experiment = tl.Experiment("timed", {stimuli}, tl.Triplet(), tl.RandomTrials({trials}))
"""


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        action(*arguments, **options)
    return time.perf_counter() - start


def command(*words):
    line = [shutil.which("tripletlab"), *map(str, words)]
    return seconds(subprocess.run, line, check=True, capture_output=True)


def table(path, stimuli, dimensions, trials, people=1):
    truth, parts = RNG.normal(size=(stimuli, dimensions)), []
    for who in range(people):
        shown = np.array(draw_rows(tl.Triplet(), stimuli, trials, RNG))
        rows = tl.AdditiveObserver(truth, seed=who).respond(tl.Triplet().question, shown).triplets()
        parts.append(pd.DataFrame(rows, columns=["anchor", "near", "far"]).assign(participant=who))
    pd.concat(parts).to_csv(path, index=False)
    return path


def script(folder, stimuli, trials):
    (folder / "script.py").write_text(SCRIPT.format(stimuli=stimuli, trials=trials))
    return folder / "script.py"


def simulate(folder, trials):
    path = script(folder, "tl.hue_circle(30)", trials)
    cli = command("run", path, "--participant", "a", "--simulate", "--out", folder)
    return cli, seconds(load_script(path).simulate, out=folder)


def check(folder, count):
    picture = Image.fromarray(RNG.integers(255, size=(96, 128, 3), dtype=np.uint8))
    picture.resize((1024, 768)).save(folder / "0.jpg")
    for number in range(1, count):
        shutil.copy(folder / "0.jpg", folder / f"{number}.jpg")
    path = script(folder, f"tl.load_stimuli({str(folder)!r})", 400)
    return command("check", path, "--out", folder / "screens"), seconds(tl.load_stimuli, folder)


def analyze(folder, source):
    return command("analyze", source, "--out", folder / "a"), seconds(
        tl.analyze, source, folder / "b"
    )


def one_observer(folder, stimuli):
    return analyze(folder, table(folder / "t.csv", stimuli, 2, 60 * stimuli))


def group(folder, people):
    return analyze(folder, table(folder / "t.csv", 11, 1, 330, people))


class Gazing(tl.Monitor):
    """Adds an eye tracked at 1,000 Hz to a simulation."""

    @contextlib.contextmanager
    def simulate(self, setup, stage: Stage):
        yield stage
        for second in range(int(stage.show(setup.screens[0]))):
            rows = [second + np.arange(1000) / 1000, np.ones(1000), *RNG.normal(0, 200, (3, 1000))]
            setup.record(screen_gaze_stream("left", 1000), np.column_stack(rows))


def tracked(folder, minutes):
    trials, protocol = tl.RandomTrials(20 * minutes), tl.Protocol(gap=1.58)
    study = tl.Experiment("t", tl.hue_circle(12), tl.Triplet(), trials, None, Gazing(), protocol)
    with contextlib.redirect_stdout(io.StringIO()):
        return study.simulate(out=folder, analyze=False).path


def tracking(folder, minutes):
    return analyze(folder, tracked(folder, minutes))


def exporter(format):
    def export(folder, minutes):
        path = tracked(folder, minutes)
        cli = command("export", path, "--out", folder / "a", "--format", format)
        return cli, seconds(tl.export, path, folder / "b", format)

    return export


def violations(folder, count):
    matrix = squareform(
        pdist(RNG.normal(size=(count, 3))) * RNG.uniform(0.9, 1.1, count * (count - 1) // 2)
    )
    np.savetxt(folder / "m.csv", matrix, delimiter=",")
    flags = ("--task", "matrix", "--identical", 0, "--out", folder / "a")
    return command("analyze", folder / "m.csv", *flags), seconds(tl.metric_violations, matrix)


FEATURES = {
    "Simulate a session, with its report: {:,} trials": (simulate, 400),
    "Check a script (Python: load its stimuli): {:,} photographs": (check, 100),
    "Analyse one observer: {:,} stimuli, 60 triplets each": (one_observer, 30),
    "Analyse a group: {:,} observers of 330 triplets": (group, 13),
    "Analyse a session with gaze at 1,000 Hz: {:,} minutes": (tracking, 6),
    "Export it as CSV: {:,} minutes": (exporter("csv"), 6),
    "Export it as BIDS: {:,} minutes": (exporter("bids"), 6),
    "Analyse a matrix (Python: its violations alone): {:,} stimuli": (violations, 20),
}


def main():
    for task in (tl.Triplet(), tl.PairRating()):
        warm_up(task.question)
    print("| Feature | Command (s) | Python (s) |\n|---|--:|--:|")
    print(f"| `tripletlab --help` | {min(command('--help') for _ in range(3)):.2f} | |")
    for name, (feature, size) in FEATURES.items():
        for each in (size, 10 * size):
            with tempfile.TemporaryDirectory() as folder:
                cli, api = feature(Path(folder), each)
            print(f"| {name.format(each)} | {cli:.1f} | {api:.1f} |", flush=True)


if __name__ == "__main__":
    main()
