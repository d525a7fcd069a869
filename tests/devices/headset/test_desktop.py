"""The preview with a real mouse and keyboard, and gaze from a real LSL stream."""

import subprocess
import threading
import time

import numpy as np
import pytest

import tripletlab as tl
from tests.devices.headset.isolation import run_isolated
from tests.devices.headset.participant import check_answers, lowest_first, panel_study
from tripletlab.devices.headset.stage import HeadsetStage


def xdotool(words):
    subprocess.run(["xdotool", *words.split()], check=True)


class Tracker(threading.Thread):
    """Sends 100 samples a second in Unity's axes. The left eye blinks on every tenth."""

    def __init__(self, name):
        import pylsl

        super().__init__(daemon=True)
        info = pylsl.StreamInfo(name, "Gaze", 8, 100, "double64", name)
        info.set_channel_labels(["lx", "ly", "lz", "rx", "ry", "rz", "lok", "rok"])
        self._outlet, self._clock, self.sending = pylsl.StreamOutlet(info), pylsl.local_clock, True
        self.start()

    def run(self):
        while True:
            time.sleep(0.01)
            if self.sending:  # the stamp says that the sample is 50 ms old; y tells when it was
                sent = time.perf_counter()
                code, left_open = sent % 100 / 1000, int(sent * 100) % 10 != 0
                self._outlet.push_sample(
                    [0.2, code, 2, -0.2, code, 2, left_open, 1], self._clock() - 0.05
                )


def lsl(name="Eyes", **changes):
    channels = {"left": ("lx", "ly", "lz"), "right": (3, 4, 5), "valid": ("lok", "rok")}
    return tl.LslGaze(name, **channels | {"axes": ("right", "up", "forward")} | changes)


def preview_with_lsl(folder):
    tracker = Tracker("Eyes")
    for gaze, message in (
        (lsl("eyes", timeout=0.2), "streams found are: 'Eyes'"),
        (tl.LslGaze("Eyes"), r"8 channels: \['lx'"),
        (lsl(left=("x", "y", "z")), "instead of 'x'"),
        (lsl(axes=("right", "up", "back")), "points backwards"),
    ):
        with pytest.raises(tl.DeviceError, match=message), gaze.open(time.perf_counter) as source:
            for _ in range(200):
                time.sleep(0.05)
                source.read()

    show, acted, clock = HeadsetStage.show, [], []

    def act(stage, screen):
        shown = show(stage, screen)
        clock.append(stage._setup.now() - time.perf_counter())
        ready = not acted or (stage._setup.now() > acted[-1] + 0.3)
        if screen.awaits == "nothing" or not ready:
            return shown
        acted.append(stage._setup.now())
        if screen.awaits == "proceed":
            tracker.sending = True
            xdotool("mousemove 600 450 key space")
        elif screen.progress == 0:
            x, y, *_ = stage.locate(screen)[lowest_first(screen.trial)[0]]
            scale = 600 / np.tan(np.radians(52)) / 2
            xdotool(f"mousemove {600 + scale * x:.0f} {450 - scale * (y - 1.2):.0f} click 1")
        elif not steps:
            xdotool("key Escape")
        elif steps[0] == "look":
            xdotool("mousemove 600 450 sleep 0.1")
            show(stage, screen)
            xdotool("mousedown 3 mousemove 500 450 mouseup 3")
            steps.pop(0)
        else:
            tracker.sending = False
            try:
                while True:
                    show(stage, screen)
            finally:
                steps.pop(0)
        return shown

    steps, HeadsetStage.show = ["look", "silence"], act
    experiment = panel_study(tl.Headset("desktop", gaze=lsl(), resolution=0.25), tl.OddOneOut())
    session = experiment.run("p01", folder, analyze=False)
    check_answers(session, 1)
    assert session.trials["key"][0] == "mouse"
    events = session.events.groupby("name")["detail"].agg(set)
    assert events["paused"] == {"The LSL stream 'Eyes' has stopped."}
    assert events["stopped"] == {"the stop key"}
    head = session.streams["head"]
    assert 2 * np.arcsin(head.columns("qy")[head.valid].max()) == pytest.approx(0.3, abs=0.01)

    left, right, both = (session.streams[f"gaze_{eye}"] for eye in ("left", "right", "combined"))
    assert right.valid.all() and both.valid.all() and 0 < (~left.valid).mean() < 0.3
    assert np.allclose(right.values[:, 0] / -right.values[:, 2], -0.1)
    assert np.allclose(both.values[left.valid, 0], 0)
    assert np.allclose(both.values[~left.valid], right.values[~left.valid])
    sent = 2000 * right.values[:, 1] / -right.values[:, 2]
    error = (right.time + 0.05 - np.median(clock) - sent + 50) % 100 - 50
    assert abs(np.median(error)) < 0.001


def test_preview_with_lsl(tmp_path, x_display):
    run_isolated(preview_with_lsl, tmp_path, x_display)
