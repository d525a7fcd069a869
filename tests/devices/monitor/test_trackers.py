"""The makers' real PsychoPy plugins, over stand-ins for their binaries and servers."""

import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tripletlab as tl
from tests.devices.headset.isolation import run_isolated
from tests.devices.monitor.vendors.gazepoint_control import GazepointControl
from tripletlab.design.screen import Screen
from tripletlab.devices.display import Setup, Stopped
from tripletlab.devices.monitor.gaze import why_not_calibrated
from tripletlab.devices.monitor.stage import MonitorStage

VENDORS = Path(__file__).with_name("vendors")
COLOURS = tl.Stimuli.from_colours(["red", "green", "blue"])
QUICK = {"calibration": {"target_duration": 0.25, "target_delay": 0.25}}
LOOKED_AT = (320, 256)
"""Three quarters across and one quarter down a screen of 1280 x 1024."""


def use_stand_ins(folder):
    os.environ["PYTHONPATH"] += os.pathsep + str(VENDORS)
    os.environ |= {"HOME": str(folder), "EYELINK_HOST": str(folder / "host")}
    sys.path.append(str(VENDORS))
    sys.modules["pylink.pylink_c"] = __import__("pylink_c")


def keep_pressing_space():
    def press():
        while True:
            subprocess.run(["xdotool", "key", "space", "sleep", "0.2"], check=True)

    threading.Thread(target=press, daemon=True).start()


def record(tracker):
    """What the stage says of the tracker, and each stream's rate and rows."""
    batches = defaultdict(list)
    setup = Setup(COLOURS, [Screen()], lambda info, rows: batches[info].append(rows))
    with tl.Monitor(tracker=tracker).open(setup) as stage:
        while sum(map(len, batches.values())) < 20:
            stage.show(Screen())
        about = stage.describe()["tracker"]
    return about, {info.name: (info.rate, np.vstack(rows)) for info, rows in batches.items()}


def eyelink_session_resumed(folder):
    use_stand_ins(folder)
    settings = {"network_settings": "127.0.0.1"}
    with pytest.raises(tl.DeviceError, match=r"did not start.*host PC"):
        record(tl.IoHubTracker("eyelink", settings))  # the plugin goes on with a dummy

    (folder / "host").mkdir()

    def look_and_stop(stage, screen):
        time.sleep(1)
        raise Stopped("the test")

    MonitorStage.show = look_and_stop
    for points in (9, 0):
        monitor = tl.Monitor(tracker=tl.IoHubTracker("eyelink", settings, points))
        experiment = tl.Experiment("e", COLOURS, tl.Triplet(), tl.RandomTrials(3), display=monitor)
        session = experiment.run("Łukasz", folder / "data", analyze=False)

    here, there = (sorted(f.glob("*.EDF")) for f in (session.path.parent, folder / "host"))
    assert len(here) == 2
    assert [file.read_bytes() for file in here] == [file.read_bytes() for file in there]
    opened = session.events.query("name == 'opened'")["detail"]
    assert all(opened.str.contains(file.name).sum() == 1 for file in here)
    gaze = session.streams["gaze_right"]
    assert gaze.info.rate == pytest.approx(1000, abs=3)
    assert np.allclose(gaze.columns("x", "y", "pupil")[gaze.valid], (*LOOKED_AT, 900))
    for file in here:  # the message in each file puts the host's blinks where ours are
        _, host_time, _, session_time = file.read_text(encoding="ascii").split()
        part = gaze.between(float(session_time), float(session_time) + 1)
        phase = (1000 * (part.time[~part.valid] - float(session_time)) + int(host_time)) % 1000
        assert np.median(np.cos(2 * np.pi * (phase - 50) / 1000)) > 0.5
    rows, columns = np.nonzero(np.array(Image.open(folder / "host/target.png"))[..., 0] > 250)
    assert (columns.mean(), rows.mean()) == pytest.approx((320, 256), abs=1)


def gazepoint_calibrated_or_refused(folder):
    use_stand_ins(folder)
    keep_pressing_space()
    # The plugin trusts the ticks of a server at 127.0.0.1, which can only be on Windows.
    tracker = tl.IoHubTracker(
        "gazepoint", QUICK | {"network_settings": {"ip_address": "127.0.0.2"}}, 3
    )
    with pytest.raises(tl.DeviceError, match="Start Gazepoint Control"):
        record(tracker)

    GazepointControl("127.0.0.2", missed=2)
    with pytest.raises(tl.DeviceError, match="only 1 of its 3 points were valid"):
        record(tracker)

    GazepointControl("127.0.0.2")
    about, streams = record(tracker)

    assert about["calibration"]["SUMMARY"] == {"AVE_ERROR": 19.43, "VALID_POINTS": 3}
    rate, left = streams["gaze_left"]
    assert rate == pytest.approx(150, rel=0.1)
    assert np.allclose(left[:, 1:], (1, *LOOKED_AT, 15.23866))
    assert not streams["gaze_right"][1][:, 1].any()


def tobii_at_its_own_rate(folder):
    with pytest.raises(tl.DeviceError, match="LslTracker"):
        tl.IoHubTracker("tobii").check_driver()
    use_stand_ins(folder)
    keep_pressing_space()
    times = {"calibration": {"target_duration": 0.5, "target_delay": 0.5}}

    about, streams = record(tl.IoHubTracker("tobii", times, 3))

    assert about["calibration"]["status"] == "calibration_status_success"
    assert about["rate"] == streams["gaze_left"][0] == 120
    right = streams["gaze_right"][1]
    assert np.allclose(right[:, 1:], (1, *LOOKED_AT, 3.5))
    assert len(right) == round(120 * np.ptp(right[:, 0])) + 1  # though Space was pressed throughout


@pytest.mark.parametrize(
    "run", [eyelink_session_resumed, gazepoint_calibrated_or_refused, tobii_at_its_own_rate]
)
def test_plugin(run, tmp_path, x_display):
    run_isolated(run, tmp_path, x_display)


@pytest.mark.parametrize(
    ("result", "accepted"),
    [
        (None, False),  # a Gazepoint after Escape
        ({"SUMMARY": {"AVE_ERROR": 0, "VALID_POINTS": 0}}, False),
        ({"status": "calibration_status_failure", "points": []}, False),
        ({"status": "Calibration Aborted"}, False),
        ({"status": "calibration_status_success_left_eye", "points": []}, True),
        ({"message": "", "result": -1}, False),
        ({"message": "", "result": 1000}, True),
    ],
)
def test_each_makers_verdict_is_understood(result, accepted):
    assert (why_not_calibrated(result, 5) is None) == accepted


def test_a_fixed_name_for_the_edf_file_is_refused():
    with pytest.raises(tl.InputError, match="replace the last one's EDF file"):
        tl.IoHubTracker("eyelink", {"default_native_data_file_name": "et_data"})
