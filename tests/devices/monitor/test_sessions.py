"""Whole sessions in a real window: the file must hold what was seen and what was pressed."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest
from PIL import ImageGrab

import tripletlab as tl
from tests.devices.monitor import desk
from tripletlab.storage.history import History

COLOURS = {f"c{at}": (25 * at, 240 - 20 * at, 30) for at in range(10)}
STIMULI = tl.Stimuli.from_colours(COLOURS)
TASKS = {"triplet": tl.Triplet(), "odd": tl.OddOneOut(), "rank": tl.Rank(show=8, rank=2)}


@dataclass(frozen=True)
class Watched(tl.Monitor):
    """A monitor with a person in front of it, who knows the stimuli only from screenshots."""

    answer: object = None
    trials: list = field(default_factory=list)

    @contextmanager
    def open(self, setup):
        with super().open(setup) as stage:
            show, last, seen = stage.show, None, []

            def show_and_watch(screen):
                nonlocal last, seen
                onset, before, last = show(screen), last, screen
                if screen == before or any(panel.badge for panel in screen.panels):
                    return onset
                pixels = desk.look()
                found = {label: desk.find(pixels, colour) for label, colour in COLOURS.items()}
                seen += [(label, place) for label, place in found.items() if place]
                if screen.awaits == "proceed":
                    desk.xdotool("key space")
                elif screen.awaits == "answer":
                    started = setup.now()
                    picked = self.answer(len(self.trials), seen, stage.locate(screen))
                    self.trials.append((seen, picked, started))
                    seen = []
                return onset

            stage.show = show_and_watch
            yield stage


def answer_side_by_side(task, number, seen, places):
    """Returns the labels of the stimuli picked."""
    from_left = sorted(seen, key=lambda item: item[1][0])
    if task == "rank":
        first, slip, second = [item for item in seen if item[1][:2] != (0, 0)][number : number + 3]
        for _, place in (first, slip, slip, second):
            desk.click(*place[:2])
        desk.xdotool("key space")
        return [first[0], second[0]]
    if number == 2:
        desk.click(*from_left[0][1][:2])
        return [from_left[0][0]]
    key, place = [("Right", 2), ("Up", 1) if task == "odd" else ("Left", 0)][number]
    desk.xdotool("key", key)
    return [from_left[place][0]]


def answer_in_turn(task, number, seen, places):
    labels = [label for label, _ in seen]
    if task == "rank":
        desk.click(*places[8 - number][:2])
        desk.xdotool("key 1 BackSpace 2 space")
        return [labels[8 - number], labels[2]]
    if number == 2:
        desk.click(*places[-1][:2])
    else:
        desk.xdotool("key", ["Left", "Right"][number])
    return [labels[0 if number == 0 else -1]]


def read(path, group):
    with h5py.File(path) as file:
        return {
            name: data.asstr()[()] if data.dtype == object else data[()]
            for name, data in file[group].items()
            if isinstance(data, h5py.Dataset) and name != "thumbnail"
        }


@pytest.mark.usefixtures("window_process")
@pytest.mark.parametrize("sequential", [False, True], ids=["simultaneous", "sequential"])
@pytest.mark.parametrize("task", TASKS)
def test_the_file_holds_what_was_on_screen_and_what_was_pressed(task, sequential, tmp_path):
    answer = answer_in_turn if sequential else answer_side_by_side
    monitor = Watched(window=desk.WINDOW, answer=lambda *sight: answer(task, *sight))
    count = 2 if task == "rank" else 3
    experiment = tl.Experiment(
        task,
        STIMULI,
        TASKS[task],
        tl.RandomTrials(count),
        tl.Sequential(0.05, fade=0) if sequential else tl.Simultaneous(),
        monitor,
        tl.Protocol(gap=0.05),
    )

    path = experiment.run("p01", tmp_path).path

    trials, intervals, labels = (read(path, group) for group in ("trials", "intervals", "stimuli"))
    assert len(monitor.trials) == len(trials["trial"]) == count
    assert path.with_name("report.html").exists()
    assert tl.open_session(path).info["display"]["stimulus_pixels"] == intervals["width"][0]
    for number, (seen, picked, started) in enumerate(monitor.trials):
        rows = np.flatnonzero(intervals["trial"] == number)
        names = labels["label"][intervals["stimulus"][rows]]
        places = zip(
            *(intervals[side][rows] for side in ("x", "y", "width", "height")), strict=True
        )
        stored = list(zip(names, places, strict=True))
        assert stored == seen if sequential else sorted(stored) == seen, (stored, seen)
        in_trial = [trials[f"label_{at + 1}"][number] for at in range(len(seen))]
        assert sorted(in_trial) == sorted(label for label, _ in seen)
        if task != "odd":
            top = max(
                seen, key=lambda item: item[1][1] if task == "triplet" else item[1][:2] == (0, 0)
            )
            reference = seen[task == "triplet"] if sequential else top
            assert in_trial[0] == reference[0]
        assert [trials[f"choice_{at + 1}"][number] for at in range(len(picked))] == picked
        assert (
            started - 0.001 < trials["onset"][number] + trials["rt"][number] < trials["end"][number]
        )


SCRIPT = """
import tripletlab as tl
stimuli = tl.Stimuli.from_colours({colours})
timed = tl.Simultaneous(duration=0.5)
tl.Experiment("bare", stimuli, tl.Triplet(), tl.RandomTrials(50), timed).run("p01", analyze=False)
"""


@pytest.mark.linux
def test_a_default_monitor_on_a_bare_display_saves_an_answer_followed_at_once_by_escape(
    lab_environment, tmp_path
):
    environment = os.environ | lab_environment

    def press(keys):
        subprocess.run(
            ["xdotool", "key", "--delay", "0", *keys.split()], env=environment, check=True
        )

    def wait_for(stimuli, meanwhile=""):
        while session.poll() is None:
            pixels = ImageGrab.grab(xdisplay=environment["DISPLAY"]).convert("RGB")
            if (pixels.getpixel((640, 300)) in COLOURS.values()) == stimuli:
                return
            if meanwhile:
                press(meanwhile)
            time.sleep(0.1)

    unprivileged = ["unshare", "-r"]  # as most people are, and the test runner may not be
    command = [*unprivileged, sys.executable, "-c", SCRIPT.format(colours=COLOURS)]
    with subprocess.Popen(command, env=environment, cwd=tmp_path) as session:
        try:
            wait_for(True, meanwhile="space")
            wait_for(False)
            press("Left")
            wait_for(True)
            press("Right Escape")
            assert session.wait(60) == 0
        finally:
            session.kill()

    (path,) = tmp_path.rglob("session.h5")
    assert list(read(path, "trials")["key"]) == ["left", "right"]
    with h5py.File(path) as file:
        display = json.loads(file.attrs["display"])
    assert display["resolution"] == [1280, 1024]
    assert (display["calibrated"], display["synchronised"]) == (False, False)
    # The loop counts frames, so this holds only if they come at the rate that the stage reports.
    first = {name: values[0] for name, values in read(path, "intervals").items()}
    frames = (first["offset"] - first["onset"]) * display["frame_rate"]
    assert 29 <= frames <= 31 + first["dropped_frames"]


def test_the_demo_runs_in_a_window_and_opens_its_report(lab_environment, tmp_path):
    browser = f"'{sys.executable}' -c 'print(__import__(\"sys\").argv[1])' %s"
    environment = os.environ | lab_environment | {"BROWSER": browser}
    command = [Path(sys.executable).with_name("tripletlab"), "demo"]
    folder = tmp_path / "tripletlab-demo/demo/you/session-01"
    with running(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as demo:
        while demo.poll() is None:
            answer = "mousemove 440 700 click 1" if answered(folder) % 2 else "key space Left"
            desk.xdotool(answer, "sleep 0.05", environment=environment)
        printed = demo.stdout.read().decode()
    session = tl.open_session(folder)
    assert (session.finished, session.info["simulated"]) == (True, False)
    assert set(session.trials.key) == {"left", "mouse"}
    assert session.report.as_uri() in printed
    report = session.report.read_text(encoding="utf-8")
    assert "favoured option 1" in report
    assert f"a square of {session.recording.intervals.width[0]:g} pixels" in report


def answered(folder):
    journal = folder / "answers.journal"
    return len(History.read(journal).trials) if journal.exists() else 0


@contextmanager
def running(command, **settings):
    with subprocess.Popen(command, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


KILLED = """
import tripletlab as tl
stimuli = tl.Stimuli.from_colours({colours})
monitor = tl.Monitor({settings})
trials, protocol = tl.RandomTrials(12), tl.Protocol(gap=0.3)
tl.Experiment("e", stimuli, tl.Triplet(), trials, None, monitor, protocol).run("王", analyze=False)
"""


@pytest.mark.windows  # on Linux, test_gaze.py and the storage tests kill sessions
@pytest.mark.parametrize("tracker", ["None", "tl.IoHubTracker('mouse', points=0)"])
def test_a_session_that_is_killed_leaves_nothing_running_and_resumes(tracker, tmp_path):
    script = KILLED.format(colours=COLOURS, settings=f"tracker={tracker}")
    (tmp_path / "run.py").write_text(script, encoding="utf-8")
    folder = tmp_path / "data/e/王/session-01"

    with running([sys.executable, "run.py"], cwd=tmp_path) as first:
        while answered(folder) < 4:
            assert first.poll() is None
            desk.xdotool("mousemove 940 112 key space Left sleep 0.1")
        family = psutil.Process(first.pid).children(recursive=True)
        sockets = [c.laddr.ip for c in psutil.net_connections() if c.pid in [p.pid for p in family]]
    assert psutil.wait_procs(family, timeout=60)[1] == []
    saved = answered(folder)
    with running([sys.executable, "run.py"], cwd=tmp_path) as second:
        while second.poll() is None:
            desk.xdotool("key space Right sleep 0.1")

    session = tl.open_session(folder)
    assert (second.returncode, session.finished) == (0, True)
    assert list(session.trials.key) == ["left"] * saved + ["right"] * (12 - saved)
    assert set(sockets) == ({"127.0.0.1"} if "IoHub" in tracker else set())
    if "IoHub" in tracker:
        gaze = session.streams["gaze_right"]
        np.testing.assert_allclose(gaze.columns("x", "y")[-1], (300, 400), atol=1)
