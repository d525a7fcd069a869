"""A VR package that is installed, but whose library does not load."""

import sys

import pytest

import tripletlab as tl
from tripletlab.devices.headset import display


@pytest.mark.parametrize(
    ("runtime", "package", "system", "error", "remedy"),
    [
        ("openxr", "xr", "win32", "FileNotFoundError", "pip install pyopenxr==1.1.6301"),
        ("openxr", "xr", "linux", "NotImplementedError", "apt install"),
        ("openvr", "openvr", "win32", "OSError", "Visual C++"),
        ("openvr", "openvr", "linux", "ImportError", "apt install"),
    ],
)
def test_the_error_has_the_cause_and_this_systems_remedy(
    tmp_path, monkeypatch, runtime, package, system, error, remedy
):
    (tmp_path / f"{package}.py").write_text(f"raise {error}('no loader')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    for name in (package, f"tripletlab.devices.headset.{runtime}"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setattr(display, "sys", type("sys", (), {"platform": system}))
    monkeypatch.setattr(display.os, "environ", dict(display.os.environ))
    with pytest.raises(tl.DeviceError, match=f"{error}: no loader") as refusal:
        tl.Headset(runtime).require()
    assert remedy in str(refusal.value)
    assert ("apt " in str(refusal.value)) == (system == "linux")
