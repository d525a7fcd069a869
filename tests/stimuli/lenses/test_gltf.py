"""What is refused in a glTF scene, and what resuming notices."""

import numpy as np
import pytest
from PIL import Image

import tripletlab as tl
from tests.sessions import failing_after, nearest
from tests.stimuli.lenses.gltf import SQUARE, Gltf, unlit
from tripletlab.design.plan import Plan
from tripletlab.devices.headset import display
from tripletlab.stimuli.lenses.rays import RayCaster
from tripletlab.stimuli.lenses.scenes import check_drawable, load_scene


def simulate(path, observer=nearest):
    lenses = tl.Stimuli(tl.Lens(str(k), lambda seen, k=k: seen * k, path) for k in (0.8, 0.9, 1))
    shown = tl.Sequential(0.05, 0)
    study = tl.Experiment("s", lenses, tl.Triplet(), tl.RandomTrials(3), shown, tl.Headset())
    return study.simulate(observer, "p", path.parent / "data", analyze=False)


def interrupt(path):
    with pytest.raises(RuntimeError):
        simulate(path, failing_after(1, RuntimeError))


@pytest.mark.parametrize(
    ("top", "square", "message"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, {}, "KHR_draco_mesh_compression"),
        ({"extensionsUsed": ["KHR_materials_transmission"]}, {}, "KHR_materials_transmission"),
        ({"animations": [{}]}, {}, "animations"),
        ({}, {"node": {"skin": 0}}, "skins"),
        ({}, {"primitive": {"mode": 1}}, "lines"),
        ({}, {"primitive": {"mode": 0}}, "points"),
        ({}, {"node": {"children": [0]}}, "node 0 has more than one parent"),
        ({}, {"indices": (0, 1, 9)}, "cannot be read"),
        ({}, {"POSITION": SQUARE * np.nan}, "not numbers"),
        ({"asset": {"version": "1.0"}}, {}, "it is glTF 1.0"),
        ({"scenes": [{}]}, {}, "has 0 triangles"),
        ({"images": [{"uri": "wall.png"}]}, {}, r"wall\.png, which is missing"),
        ({"images": [{"uri": "https://example.invalid/a.png"}]}, {}, "nothing is fetched"),
    ],
)
def test_what_cannot_be_drawn_is_refused_by_name_before_any_trial(tmp_path, top, square, message):
    scene = Gltf()
    scene.square(unlit(texture={"index": scene.texture()}), **square)
    scene.json |= top
    with pytest.raises(tl.InputError, match=message):
        simulate(scene.save(tmp_path / "room.glb"))
    assert not list(tmp_path.rglob("*.journal"))


def test_too_many_triangles_are_refused_unread(tmp_path):
    scene = Gltf()
    scene.square()
    scene.json["accessors"][-1]["count"] = 3 * 10**9
    with pytest.raises(tl.InputError, match="1,000,000,000 triangles"):
        load_scene(scene.save(tmp_path / "room.glb"))


def test_optional_extensions_that_only_change_the_light_are_no_obstacle(tmp_path):
    scene = Gltf()
    scene.square()
    scene.json["extensionsUsed"] = ["KHR_materials_specular", "KHR_lights_punctual", "X_notes"]
    check_drawable(path := scene.save(tmp_path / "room.glb"))
    assert len(load_scene(path)[0].corners) == 2


def test_gaze_passes_through_a_back_that_is_not_drawn(tmp_path):
    scene = Gltf()
    scene.square(indices=(2, 1, 0, 3, 2, 0))
    scene.square({"doubleSided": True}, {"translation": [0, 0, -1]}, indices=(2, 1, 0, 3, 2, 0))
    caster = RayCaster(load_scene(scene.save(tmp_path / "room.glb")))
    origins, directions = np.array([[0.1, 1, 0], [0.1, 1, -2.5]]), np.array([[0, 0, -1], [0, 0, 1]])
    assert caster.cast(origins, directions)[:, 2] == pytest.approx([-3, -2])


@pytest.fixture
def room(tmp_path):
    scene = Gltf()
    scene.square(unlit(texture={"index": scene.texture()}))
    scene.json["images"] = [{"uri": "wall.png"}]
    Image.new("RGB", (2, 2), "red").save(tmp_path / "wall.png")
    return scene.save(tmp_path / "room.gltf", beside="room data.bin")


@pytest.mark.parametrize("name", ["wall.png", "room data.bin"])
def test_resuming_notices_a_change_to_a_file_that_the_scene_refers_to(room, name):
    interrupt(room)
    file = room.with_name(name)
    before = file.read_bytes()
    file.write_bytes(before + b"\0")
    with pytest.raises(tl.InputError, match="the scene files differ"):
        simulate(room)
    file.write_bytes(before)
    assert simulate(room).path.parent.name == "simulated-01"


def test_a_session_that_neither_recorded_nor_checked_its_scene_resumes(room, monkeypatch):
    room.write_bytes(room.read_bytes()[:-1] + b', "animations": [{}]}')
    with monkeypatch.context() as patch:
        patch.setattr(Plan, "_scene_files", lambda plan: {})
        patch.setattr(display, "check_drawable", lambda scene: None)
        interrupt(room)
    session = simulate(room)
    assert session.finished and session.path.parent.name == "simulated-01"


def test_a_changed_texture_is_read_again(room):
    load_scene(room)
    Image.new("RGB", (2, 2), "blue").save(room.with_name("wall.png"))
    assert load_scene(room)[0].material.base.image.getpixel((0, 0)) == (0, 0, 255, 255)
