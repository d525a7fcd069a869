"""Real LSL streams, laid out as their senders' sources and XDF's gaze conventions have them."""

import os
import threading
import time

import numpy as np
import pytest

import tripletlab as tl
from tests.devices.headset.isolation import run_isolated
from tripletlab.design.screen import Screen
from tripletlab.devices.display import Setup
from tripletlab.devices.lsl import open_inlet
from tripletlab.devices.monitor import LslTracker
from tripletlab.devices.sampling import listen, sampling_rate

NAN = float("nan")


def send(name, channels, values, source=None, nominal=120, chunk=0):
    """Sends ``values`` 120 times a second. Each channel is (label, eye, type, unit), or less."""
    import pylsl

    info = pylsl.StreamInfo(name, "Gaze", len(values), nominal, "float32", source or name)
    described = info.desc().append_child("channels")
    for channel in channels:
        element = described.append_child("channel")
        for field, text in zip(("label", "eye", "type", "unit"), channel, strict=False):
            element.append_child_value(field, text)
    outlet = pylsl.StreamOutlet(info, chunk)

    def push(stamp):
        while True:
            time.sleep(0.01)
            while stamp < pylsl.local_clock():
                outlet.push_sample(values, stamp, pushthrough=not chunk)
                stamp += 1 / 120

    threading.Thread(target=push, args=(pylsl.local_clock(),), daemon=True).start()
    return outlet


def send_as_the_tobii_pro_connector():
    """It names 600 Hz whatever the tracker does, and asks for chunks of 1,200 samples.

    Older releases of liblsl then hold samples back, as this one does without ``pushthrough``.
    """
    kinds = [("x", "ScreenX", "screencoords"), ("y", "ScreenY", "screencoords")]
    kinds.append(("pupil", "pupilsize", ""))
    channels = [(f"{eye}_{n}", eye, *kind) for eye in ("left", "right") for n, *kind in kinds]
    send("Tobii", channels, [0.75, 0.25, 3.5, NAN, NAN, NAN], nominal=600, chunk=1200)


def on_a_monitor(folder):
    os.environ["HOME"] = str(folder)
    send_as_the_tobii_pro_connector()
    send("Booth's eyes", [], [960, 768, 0.9])
    by_hand = {"combined": (0, 1), "valid": [2], "origin": "bottom left"}
    streams = {}
    setup = Setup(
        tl.Stimuli.from_colours(["red"]),
        [Screen()],
        lambda info, rows: streams.update({info.name: (info.rate, rows, setup.now())}),
        start=500,
    )

    for tracker, stream in (
        (LslTracker("Tobii", timeout=5), "gaze_right"),
        (LslTracker("Booth's eyes", units="px", **by_hand), "gaze_combined"),
    ):
        with tl.Monitor(tracker=tracker).open(setup) as stage:
            while stream not in streams:
                stage.show(Screen())
            assert stage.describe()["tracker"]["stream"] == tracker.name

    rate, left, arrived = streams["gaze_left"]
    assert rate == 120
    assert -0.01 < arrived - left[-1, 0] < 2
    assert np.allclose(left[:, 1:], (1, 320, 256, 3.5))
    assert not streams["gaze_right"][1][:, 1].any()
    assert np.allclose(streams["gaze_combined"][1][:, 1:], (1, 320, 256, NAN), equal_nan=True)
    with (
        pytest.raises(tl.DeviceError, match="gives nothing as the unit"),
        LslTracker("Booth's eyes", **by_hand).open(stage.window, None, setup, (0, 0, 0)),
    ):
        pass


def in_a_headset(folder):
    send_as_the_tobii_pro_connector()
    kinds = ("Confidence", "DirectionX", "DirectionY", "DirectionZ")
    unlabelled = [("", eye, kind) for eye in ("right", "left") for kind in kinds]
    send("Eyes", unlabelled, [1, 0.6, 0, -0.8, 0.1, 0, 0, -1], source="booth 1")
    outlet = send("Eyes", [], [0, 0, -1], source="booth 2")

    for name, message in (("Eyes", "Several.*'booth 1' on"), ("Tobii", "6 channels.*left_x")):
        with pytest.raises(tl.DeviceError, match=message), tl.LslGaze(name).open(time.perf_counter):
            pass
    with tl.LslGaze("booth 1").open(time.perf_counter) as source:
        while not len((eyes := source.read())["left"]):
            time.sleep(0.02)
    assert source.rate == 120
    assert np.allclose(eyes["combined"][:, 1:], (0.6, 0, -0.8))
    assert np.isnan(eyes["left"][:, 1:]).all()

    with open_inlet("booth 2", 10, time.perf_counter, "vr") as inlet:
        while not len(inlet.read()[0]):
            time.sleep(0.02)
        outlet.push_chunk([[1, 0, 0]] * 3000)  # a backlog of more than one pull
        while inlet._stream.samples_available() < 3000:
            time.sleep(0.02)
        assert len(inlet.read()[0]) >= 3000


@pytest.mark.parametrize("run", [on_a_monitor, in_a_headset])
def test_streams(run, tmp_path, x_display):
    run_isolated(run, tmp_path, x_display)


@pytest.mark.parametrize("rate", [30, 60, 150, 1000, 2000])
def test_the_rate_is_found_despite_jitter_batches_and_a_gap(rate):
    times = 500 + np.arange(int(1.2 * rate)) / rate
    jitter = np.random.default_rng(rate).uniform(0, 0.001, len(times))
    assert sampling_rate(times + jitter) == pytest.approx(rate, rel=0.002)
    assert sampling_rate(np.ceil(times * 200) / 200) == pytest.approx(rate, rel=0.02)
    assert sampling_rate(np.delete(times, np.s_[rate // 2 : rate // 2 + rate // 5])) == rate


def test_a_silent_tracker_and_a_foreign_clock_are_refused():
    ticks = iter(range(100))
    with pytest.raises(tl.DeviceError, match="Only 0 samples"):
        listen(lambda: np.empty(0), lambda: next(ticks), "the tracker", 1)
    with pytest.raises(tl.DeviceError, match="are -30 s off"):
        listen(lambda: np.linspace(68, 70, 100), lambda: 100, "the tracker", 1)
