"""Work per frame beside a bare PsychoPy loop, memory over a long session, and 1,000 Hz gaze.

    python benchmarks/monitor.py [--trials 2000] [--gaze-seconds 15]

On Linux it runs on a virtual display, in a network namespace, since ioHub listens on all
interfaces. Work per frame is the time from one flip's return to the call of the next.
"""

import argparse
import contextlib
import io
import logging
import os
import subprocess
import sys
import tempfile
import time
from unittest.mock import patch

import numpy as np
import psutil

import tripletlab as tl
from tripletlab.devices.display import Input
from tripletlab.devices.monitor import IoHubTracker, window
from tripletlab.devices.monitor.stage import MonitorStage

FRAMES = 1200


def clocks():
    return np.array([time.perf_counter(), time.thread_time()])


def pictures(count):
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (count, 128, 128, 3), dtype=np.uint8)
    return tl.Stimuli.from_arrays({str(at): image for at, image in enumerate(noise)})


def run(experiment, frames_per_trial):
    """A real session, answered after so many frames. Also the work per frame and the memory."""
    show, poll, flip = MonitorStage.show, MonitorStage.poll, window.Refresh.flip
    work, memory, process = [], [], psutil.Process()
    seen = {"frames": 0, "flipped": 0.0}

    def counting_show(stage, screen):
        seen["frames"] = seen["frames"] + 1 if screen.trial else 0
        seen["screen"], seen["time"] = screen, show(stage, screen)
        return seen["time"]

    def timed_flip(refresh):
        if seen["frames"]:
            work.append(clocks() - seen["flipped"])
        onset = flip(refresh)
        seen["flipped"] = clocks()
        return onset

    def answering_poll(stage):
        keys, picks = [], experiment.task.question.picks
        if seen["screen"].awaits == "proceed":
            keys = ["space"]
        elif seen["frames"] == frames_per_trial:
            keys = [str(picks), "space"][:picks]
            memory.append(process.memory_info().rss / 2**20)
        elif seen["frames"] == frames_per_trial // 2 and picks > 1:
            keys = ["1"]
        return poll(stage) + [Input(seen["time"], key) for key in keys]

    with (
        patch.multiple(MonitorStage, show=counting_show, poll=answering_poll),
        patch.object(window.Refresh, "flip", timed_flip),
        tempfile.TemporaryDirectory() as out,
        contextlib.redirect_stdout(io.StringIO()),
    ):
        recording = experiment.run("p01", out, analyze=False).recording
    return recording, np.array(work), memory


def bare_loop(experiment):
    """PsychoPy's own stimuli, drawing the same pictures, prompt, hint and progress bar."""
    from psychopy import visual
    from pyglet import gl

    screen = experiment.screens()[-1]
    with window.open_window(0, None) as win:
        layout = experiment.display.painter(experiment.stimuli, None, tuple(win.size)).layout
        parts = [
            visual.ImageStim(win, stimulus.image(), pos=place[:2], size=place[2:], units="pix")
            for stimulus, place in zip(experiment.stimuli, layout.places(screen), strict=False)
        ]
        for text, y in ((screen.prompt, 0.45), (screen.hint, -0.45)):
            parts.append(visual.TextStim(win, text, pos=(0, y), height=0.03))
        parts += [visual.Rect(win, size=(width, 0.005), pos=(0, -0.49)) for width in (0.4, 0.1)]
        refresh, work = window.Refresh(win.flip, time.perf_counter), []
        for _ in range(FRAMES + 10):
            start = clocks()
            for part in parts:
                part.draw()
            gl.glFlush()  # as tripletlab does; it wakes a software renderer's threads
            work.append(clocks() - start)
            refresh.flip()
    return np.array(work[10:])


def study(task, trials, stimuli=20, gap=0.05, **monitor):
    display, protocol = tl.Monitor(**monitor), tl.Protocol(gap=gap)
    selection = tl.RandomTrials(trials)
    return tl.Experiment("bench", pictures(stimuli), task, selection, None, display, protocol)


def row(name, work):
    (median, _), (high, cpu) = np.percentile(1000 * work, [50, 99], axis=0)
    print(f"| {name} | {len(work):,} | {median:.2f} | {high:.2f} | {cpu:.2f} |", flush=True)


def main(trials, gaze_seconds):
    logging.disable(logging.WARNING)  # that a virtual display has no vertical sync
    print("| Work per frame (ms) | Frames | Median | 99th percentile | The same, in CPU time |")
    print("|---|--:|--:|--:|--:|")
    for name, task in (("Triplet", tl.Triplet()), ("8-rank-2", tl.Rank())):
        experiment = study(task, FRAMES // 60)
        row(f"{name}, tripletlab", run(experiment, 60)[1])
        row(f"{name}, bare PsychoPy", bare_loop(experiment))
    tracker = IoHubTracker("mouse", {"runtime_settings": {"sampling_rate": 1000}}, points=0)
    tracked, work, _ = run(study(tl.Triplet(), gaze_seconds, tracker=tracker), 60)
    row("Triplet, tripletlab, gaze at 1,000 Hz", work)

    with patch.object(window, "PACED_RATE", 300.0):
        memory = run(study(tl.Triplet(), trials, 300, gap=0, window=(400, 300)), 2)[2]
    times = tracked.streams["gaze_right"].time
    lost = round(1000 * (times[-1] - times[0])) + 1 - len(times)
    dropped = tracked.trials["dropped_frames"].sum()
    print("\n| Long sessions | |\n|---|--:|")
    for done in (trials // 10, trials // 2, trials):
        print(f"| Memory after {done:,} trials | {memory[done - 1]:.1f} MiB |")
    print(f"| Gaze samples lost | {lost:,} of {len(times):,} |")
    print(f"| Frames dropped with gaze | {dropped:,} of {len(work):,} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--gaze-seconds", type=int, default=15)
    parser.add_argument("--here", action="store_true", help="use this display and network")
    options = parser.parse_args()
    if sys.platform != "linux" or options.here:
        main(options.trials, options.gaze_seconds)
    else:
        xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
        isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        with subprocess.Popen([*xvfb, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
            display = {"DISPLAY": ":" + server.stdout.readline().strip()}
            command = [*isolated, sys.executable, *sys.argv, "--here"]
            finished = subprocess.run(command, env=os.environ | display)
            server.terminate()
        sys.exit(finished.returncode)
