"""The gaps between a headset's frames over whole sessions, from the first frame to the last.

Usage: xvfb-run python -m benchmarks.headset_gaps

A stand-in for SteamVR sets the pace at 90 Hz, and Mesa's null driver takes the drawing calls. Each
flush of a journal is made 50 ms slower. The first row shows blank frames and does nothing else, so
its gaps are the operating system's.
"""

import os
import tempfile
import time
from pathlib import Path

os.environ["GALLIUM_NOOP"] = "1"

import numpy as np
from PIL import Image

import tripletlab as tl
from tests.devices.headset.participant import Participant, short_lens_study
from tests.devices.headset.steamvr import SteamVR
from tripletlab.design.screen import Screen
from tripletlab.devices.display import Setup


def photo_study(folder):
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number in range(9):
        noise = Image.fromarray(rng.integers(0, 256, (300, 400, 3), np.uint8))
        noise.resize((4000, 3000)).save(folder / f"{number}.jpg")
    protocol = tl.Protocol(practice=tl.Practice(2), catch=2, blocks=2, rest=0.2)
    stimuli, trials, display = tl.load_stimuli(folder), tl.ActiveTrials(20), tl.Headset("openvr")
    return tl.Experiment("photos", stimuli, tl.Triplet(), trials, None, display, protocol)


def idle():
    setup = Setup(tl.Stimuli.from_colours(["red"]), [], lambda *rows: None)
    with tl.Headset("openvr").open(setup) as stage:
        for _ in range(900):
            stage.show(Screen())


def main(folder):
    steam = SteamVR(folder / "steam", size=(2016, 2240), rate=90)
    Participant(steam)
    flush = os.fsync
    os.fsync = lambda file: (time.sleep(0.05), flush(file))
    photos, lenses = photo_study(folder / "stimuli"), short_lens_study(tl.Headset("openvr"), 6)
    rows = []
    for name, run in {
        "Blank frames": idle,
        "12 MP photographs, active trials": lambda: photos.run("p", folder, analyze=False),
        "Lenses": lambda: lenses.run("p", folder, analyze=False),
    }.items():
        steam.frames.clear()
        run()
        gaps = np.diff(steam.frames)
        rows.append(f"| {name} | {len(gaps):,} | {(gaps > 2).sum()} | {gaps.max()} |")
    print("\n| Session | Frames | Gaps over two periods | Longest, in periods |\n|---|---|---|---|")
    print("\n".join(rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
