"""The CPU time of our work for each frame in a headset, and of the simulated lens study.

Usage: xvfb-run python -m benchmarks.headset_frames

A stand-in for SteamVR sets the pace, and Mesa's null driver takes the drawing calls, so that the
time is that of the trial loop, the renderer's calls and the recording, without a graphics card's.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["GALLIUM_NOOP"] = "1"

import numpy as np

import tripletlab as tl
from tests.devices.headset.participant import Participant, panel_study, short_lens_study
from tests.devices.headset.steamvr import SteamVR
from tripletlab.devices.headset.openvr import OpenVR
from tripletlab.devices.headset.recorder import GazeSource


class Eyes(GazeSource):
    """Twenty samples of each eye at every reading, which is about 120 a second."""

    rate = 120

    def __init__(self, now):
        self._now, self._rng = now, np.random.default_rng(0)

    def read(self):
        times = self._now() - np.arange(20)[::-1] / self.rate
        rows = np.column_stack([times, self._rng.normal((0, 0, -1), 0.1, (20, 3))])
        return dict.fromkeys(("left", "right", "combined"), rows)


def frame_times(participant, experiment, folder):
    """This thread's CPU time for each frame of the trials, without the stand-in's."""
    spent, last = [], [None]

    def stamp(screen):
        now = time.thread_time() - participant.device.cpu_seconds
        if screen.trial and last[0] is not None:
            spent.append(now - last[0])
        last[0] = now if screen.trial else None

    participant.on_frame = stamp
    experiment.run("p01", folder, analyze=False)
    return 1000 * np.array(spent)


def main(folder):
    steam = SteamVR(folder / "steam", size=(2016, 2240), rate=90)
    participant = Participant(steam)
    start = OpenVR.__init__

    def with_gaze(runtime, window, *rest):
        start(runtime, window, *rest)
        runtime.gaze = Eyes(window.now)

    OpenVR.__init__ = with_gaze
    lenses = short_lens_study(tl.Headset("openvr"), trials=6)
    lenses.presentation = tl.Sequential(0.6, 0.2)
    panels = panel_study(tl.Headset("openvr"), tl.Rank(show=8, rank=2), trials=40)
    rows = [
        (name, frame_times(participant, experiment, folder))
        for name, experiment in (("Lenses, with gaze", lenses), ("8-rank-2, with gaze", panels))
    ]
    command = ["tripletlab", "run", "experiments/lens_distortion.py", "--participant", "p01"]
    command[0] = str(Path(sys.executable).with_name(command[0]))
    began = time.perf_counter()
    subprocess.run([*command, "--simulate", "--out", folder], check=True, capture_output=True)
    simulated = time.perf_counter() - began

    print("\n| CPU time a frame | Frames | Median | 99th percentile |\n|---|---|---|---|")
    for name, ms in rows:
        print(f"| {name} | {len(ms)} | {np.median(ms):.2f} ms | {np.percentile(ms, 99):.2f} ms |")
    print(f"\nThe simulated lens study, with its report: {simulated:.1f} s.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
