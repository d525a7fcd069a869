"""One known lens, saved in each way that a lab might, must come back the same."""

import h5py
import numpy as np
import OpenEXR
import pytest
from scipy.io import savemat

import tripletlab as tl
from tripletlab.stimuli.lenses.lens import lattice

FIELD, ROWS, COLUMNS = (130, 100), 150, 220
HALF = np.tan(np.radians(FIELD) / 2)
MATRIX, OFFSET = np.array([[0.9, 0.04], [-0.02, 1.1]]), np.array([0.03, -0.05])
SEEN = lattice(1.5, 0.8, 9)
MAP = {"units": "tangent", "direction": "seen to true", "field": FIELD, "y_axis": "up"}


def true_of(seen):
    return np.sinh(0.4 * seen) / 0.4 @ MATRIX + OFFSET


def seen_of(true):
    return np.arcsinh(0.4 * (true - OFFSET) @ np.linalg.inv(MATRIX)) / 0.4


def pixel_centres(half=HALF):
    x, y = (
        h * ((np.arange(n) + 0.5) / n * 2 - 1) for h, n in zip(half, (COLUMNS, ROWS), strict=True)
    )
    return np.dstack(np.meshgrid(x, y[::-1]))


SHIFTS = true_of(pixel_centres()) - pixel_centres()


def assert_is_the_lens(lens):
    np.testing.assert_allclose(lens.true_direction(SEEN), true_of(SEEN), atol=3e-4)


def save_matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["shifts"] = SHIFTS.T
        file["shifts"].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_exr(path):
    pixels = np.dstack([SHIFTS, np.zeros((ROWS, COLUMNS))]).astype(np.float32)
    OpenEXR.File({}, {"RGB": pixels}).write(str(path))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("lens.npy", lambda path: np.save(path, SHIFTS)),
        ("lens.npz", lambda path: np.savez(path, dx=SHIFTS[..., 0], dy=SHIFTS[..., 1])),
        ("lens.MAT", lambda path: savemat(path, {"shifts": SHIFTS, "note": "x"}, appendmat=False)),
        ("lens.mat", save_matlab_73),
        ("lens.exr", save_exr),
    ],
)
def test_formats(tmp_path, name, save):
    save(tmp_path / name)
    lens = tl.load_lens(tmp_path / name, **MAP)
    assert lens.label == "lens"
    assert_is_the_lens(lens)
    tl.Headset().check(tl.Stimuli([lens]), [])


def in_degrees():
    seen = pixel_centres(np.array(FIELD) / 2)
    return np.degrees(np.arctan(true_of(np.tan(np.radians(seen))))) - seen


@pytest.mark.parametrize(
    ("shifts", "settings"),
    [
        (SHIFTS / (2 * HALF), {"units": "uv"}),
        (SHIFTS / (2 * HALF) * (COLUMNS, -ROWS), {"units": "pixels", "y_axis": "down"}),
        (in_degrees(), {"units": "degrees"}),
        (SHIFTS[:, ::-1] * (-1, 1), {"eye": "left"}),
        (seen_of(pixel_centres()) - pixel_centres(), {"direction": "true to seen"}),
    ],
)
def test_conventions(tmp_path, shifts, settings):
    np.save(tmp_path / "lens.npy", shifts)
    assert_is_the_lens(tl.load_lens(tmp_path / "lens.npy", **MAP | settings))


@pytest.mark.parametrize("units", ["tangent", "degrees"])
def test_grids_are_inverted(tmp_path, units):
    true = lattice(2.2, 1.3, 61)
    points = np.dstack([true, seen_of(true)])
    points = np.degrees(np.arctan(points)) if units == "degrees" else points
    savemat(tmp_path / "grid.mat", dict(zip(("x", "y", "x_seen", "y_seen"), points.T, strict=True)))
    lens = tl.load_lens(tmp_path / "grid.mat", units=units)
    assert_is_the_lens(lens)
    tl.Headset().check(tl.Stimuli([lens]), [])


@pytest.mark.parametrize(
    ("shifts", "settings", "message"),
    [
        (SHIFTS, {"direction": None}, "'seen to true', 'true to seen'"),
        (SHIFTS, {"y_axis": None}, "'up', 'down'"),
        (SHIFTS, {"field": None}, "horizontal, vertical"),
        (SHIFTS, {"variable": "map"}, "'lens'"),
        (SHIFTS[..., 0], {}, r"lens \(150, 220\)"),
        (SHIFTS, {"field": (90, 90)}, "does not fill the frame"),
        (SHIFTS * 500, {}, "Check its units"),
        (-1.5 * pixel_centres() * (1, 0), {}, "folds"),
        (SHIFTS * np.nan, {"direction": "true to seen"}, "no finite values"),
    ],
)
def test_mistakes_are_named_before_the_session(tmp_path, shifts, settings, message):
    np.save(tmp_path / "lens.npy", shifts)
    with pytest.raises(tl.InputError, match=message):
        tl.Headset().check(tl.Stimuli([tl.load_lens(tmp_path / "lens.npy", **MAP | settings)]), [])


@pytest.mark.parametrize("ending", [".npy", ".npz", ".mat", ".exr"])
def test_damaged_and_missing_files(tmp_path, ending):
    path = tmp_path / f"lens{ending}"
    with pytest.raises(tl.InputError, match="no lens file"):
        tl.load_lens(path, **MAP)
    path.write_bytes(b"not a map")
    with pytest.raises(tl.InputError, match="Export it again"):
        tl.load_lens(path, **MAP)
