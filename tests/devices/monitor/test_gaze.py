"""ioHub's mouse-driven eye tracker, in a network namespace that has only loopback."""

import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from PIL import ImageGrab

import tripletlab as tl
from tripletlab.devices.monitor import IoHubTracker
from tripletlab.devices.monitor.gaze_samples import gaze_rows

ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
SCRIPT = """
import tripletlab as tl
from tripletlab.devices.monitor import IoHubTracker

settings = {
    "runtime_settings": {"sampling_rate": 1000},
    "calibration": {"target_duration": 0.1, "target_delay": 0.1},
}
monitor = tl.Monitor(tracker=IoHubTracker("mouse", settings, points=3))
stimuli = tl.Stimuli.from_colours(["#c80000", "#c80001", "#c80002"])
experiment = tl.Experiment("gaze", stimuli, tl.Triplet(), tl.RandomTrials(9), display=monitor)
experiment.run("p01", analyze=False)
"""


def test_calibrated_gaze_at_1000_hz_is_complete_on_the_session_clock_and_survives_a_kill(
    lab_environment, tmp_path
):
    environment = os.environ | lab_environment

    def xdotool(words):
        subprocess.run(["xdotool", *words.split()], env=environment, check=True)

    def trial_is_up():
        assert session.poll() is None
        return ImageGrab.grab(xdisplay=environment["DISPLAY"]).getpixel((640, 300))[:2] == (200, 0)

    xdotool("mousemove 640 512")
    command = [*ISOLATED, sys.executable, "-c", SCRIPT]
    with subprocess.Popen(command, env=environment, cwd=tmp_path) as session:
        try:
            while not trial_is_up():
                xdotool("key space sleep 0.3")
            helpers = psutil.Process(session.pid).children()
            listing = ["nsenter", "-t", str(session.pid), "-U", "-n", "--preserve-credentials"]
            sockets = subprocess.check_output([*listing, "ss", "-Hantuw"], text=True).splitlines()
            xdotool("mousemove 40 512 sleep 0.3 mousedown 1 mousedown 3 sleep 0.3")  # a blink
            xdotool("mouseup 1 mouseup 3 sleep 0.3 mousemove 440 712 key Left sleep 0.3")
            while not trial_is_up():
                time.sleep(0.1)
            xdotool("mousemove 940 112 sleep 0.5")
        finally:
            session.kill()
    assert [line.split()[4].rpartition(":")[0] for line in sockets] == ["127.0.0.1"] * 2
    assert helpers
    _, orphans = psutil.wait_procs(helpers, timeout=20)
    assert all(orphan.status() == psutil.STATUS_ZOMBIE for orphan in orphans)

    (folder,) = {path.parent for path in tmp_path.rglob("*.journal")}
    recording = tl.open_session(folder).recording
    gaze = recording.streams["gaze_right"]
    place = gaze.columns("x", "y")
    assert recording.sessions[0]["display"]["tracker"]["calibration"] == {
        "RESULT": "CALIBRATION_OK"
    }
    assert gaze.info.rate == pytest.approx(1000, abs=1)
    np.testing.assert_allclose(np.diff(gaze.time), 0.001, atol=0.0002)
    np.testing.assert_allclose(place[-1], (300, 400), atol=1)
    assert np.count_nonzero(np.diff(gaze.valid)) == 2
    assert np.isnan(place[~gaze.valid]).all()
    # The pointer jumped in the same instant as the key went down.
    jumped = gaze.time[np.isclose(place, (-200, -200), atol=1).all(axis=1)][0]
    trial = recording.trials.iloc[0]
    assert jumped == pytest.approx(trial["onset"] + trial["rt"], abs=0.1)


UNPATCHED = """
import psutil, pytest
import tripletlab as tl
from tripletlab.devices.monitor import iohub
from psychopy.iohub.client import ioHubConnection

iohub._connect = lambda settings, _: ioHubConnection(settings)  # as if the patches did not take
with pytest.raises(tl.DeviceError, match="could not be kept off the network"):
    with iohub.open_hub({"monitor_devices": [{"Display": {}}, {"Experiment": {}}]}):
        pass
assert not psutil.net_connections()
"""


def test_an_iohub_that_listens_on_all_interfaces_is_stopped(lab_environment):
    command = [*ISOLATED, sys.executable, "-c", UNPATCHED]
    subprocess.run(command, env=os.environ | lab_environment, check=True)


@pytest.mark.usefixtures("window_process")
def test_each_eye_of_a_binocular_tracker_is_flagged_by_itself():
    from psychopy.iohub.devices.eyetracker import BinocularEyeSampleEvent

    names = BinocularEyeSampleEvent.CLASS_ATTRIBUTE_NAMES
    seen = {"left_gaze_x": 1, "left_gaze_y": 2, "right_gaze_x": 3, "right_gaze_y": 4}
    samples = [seen | {"status": status} for status in (0, 2, 20, 22)]
    samples.append(seen | {"left_gaze_x": None})

    rows = gaze_rows([[sample.get(name, 0) for name in names] for sample in samples], names)

    assert rows["left"][:, 1].tolist() == [1, 1, 0, 0, 0]
    assert rows["right"][:, 1].tolist() == [1, 0, 1, 0, 1]
    np.testing.assert_array_equal(rows["right"][:2, 2:4], [[3, 4], [np.nan, np.nan]])


@pytest.mark.usefixtures("window_process")
def test_a_misspelt_setting_and_a_missing_plugin_are_named():
    with pytest.raises(tl.InputError, match=r"Is runtime_settings\.sampling_rate meant"):
        IoHubTracker("mouse", {"runtime_settings": {"sample_rate": 100}}).check_driver()
    with pytest.raises(tl.DeviceError, match="pip install psychopy-eyetracker-"):
        IoHubTracker("eyetracker.hw.absent.EyeTracker").check_driver()


def test_a_simulated_session_looks_at_the_stimuli_and_needs_no_profile_or_tracker(tmp_path):
    monitor = tl.Monitor("elsewhere", stimulus_size=5, tracker=IoHubTracker("eyelink"))
    stimuli = tl.Stimuli.from_words(list("abcde"))
    experiment = tl.Experiment("dry", stimuli, tl.Triplet(), tl.RandomTrials(5), display=monitor)

    recording = experiment.simulate(out=tmp_path, seed=0, analyze=False).recording

    gaze, trial = recording.streams["gaze_combined"], recording.trials.iloc[2]
    during = gaze.columns("x", "y")[
        (gaze.time > trial["onset"] + 0.01) & (gaze.time < trial["end"])
    ]
    boxes = recording.intervals.query("trial == 2")[["x", "y", "width"]].to_numpy()
    inside = (np.abs(during[:, None] - boxes[:, :2]) < boxes[:, 2:] / 2).all(axis=2)
    assert len(during) > 10
    assert inside.any(axis=1).all()
