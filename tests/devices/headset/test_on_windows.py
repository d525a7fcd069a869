"""What a Windows computer without a headset can do. On Linux, other tests cover this and more."""

import subprocess
import sys

import pytest

import tripletlab as tl
from tests.devices.monitor import desk

pytestmark = pytest.mark.windows
SCRIPT = """
import tripletlab as tl
from tests.devices.headset.participant import panel_study
study = panel_study(tl.Headset({runtime!r}, resolution=0.25), tl.Triplet(), 4)
study.run("p01", analyze=False)
"""


def test_the_desktop_preview_takes_real_key_presses(tmp_path):
    command = [sys.executable, "-c", SCRIPT.format(runtime="desktop")]
    with subprocess.Popen(command, cwd=tmp_path) as preview:
        try:
            while preview.poll() is None:
                desk.xdotool("key space Left sleep 0.1")
        finally:
            preview.kill()
    session = tl.open_session(tmp_path / "data/panels/p01/session-01")
    assert (preview.returncode, session.finished) == (0, True)
    assert list(session.trials.key) == ["left"] * 4
    assert session.streams["head"].valid.any()


@pytest.mark.parametrize(("runtime", "name"), [("openvr", "SteamVR"), ("openxr", "OpenXR")])
def test_each_vr_library_loads_and_finds_that_no_runtime_is_installed(runtime, name, tmp_path):
    tl.Headset(runtime).require()
    command = [sys.executable, "-c", SCRIPT.format(runtime=runtime)]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    refusal = errors[errors.index("tripletlab.errors.DeviceError") :]
    assert name in refusal
    assert "apt " not in refusal
