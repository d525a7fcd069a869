"""glTF scenes as they are drawn. The expected colours are worked out from the specification."""

import numpy as np
import pytest

import tripletlab as tl
from tests.stimuli.lenses.gltf import BLUE, GREEN, RED, SQUARE, UV, WHITE, Gltf, unlit
from tripletlab.devices.headset.poses import turned
from tripletlab.devices.headset.renderer import SKY, Renderer
from tripletlab.devices.headset.runtime import Eye

HEAD = turned(0, 0, (0, 1.2, 0))
BEYOND = tuple(255 * level for level in SKY[:3])
UPRIGHT = [RED, GREEN, BLUE, WHITE]
FACING, AWAY = 0.65 + 0.35 * 0.52, 0.65 - 0.35 * 0.52  # the fixed light on a wall ahead


@pytest.fixture
def scene():
    return Gltf()


@pytest.fixture
def shows(gl, scene, tmp_path):
    """Compares the middles of the square's quarters, row by row, with one colour or four."""

    def compare(*expected, name="scene.glb", **saving):
        lens = tl.Lens("plain", lambda seen: seen, scene.save(tmp_path / name, **saving))
        spectacles = tl.Headset().spectacles
        renderer = Renderer(gl, (64, 64), spectacles, {0: (lens, spectacles.table(lens, 9))})
        target, eye = renderer.targets[0], Eye(HEAD, (-0.5, 0.5, -0.5, 0.5), is_left=False)
        for _ in range(2):  # the second frame begins with the state that the first one left
            renderer.draw_lens(target, eye, HEAD, 0, 1)
        pixels = np.frombuffer(target.read(), np.uint8).reshape(64, 64, 3)
        found = pixels[[48, 48, 16, 16], [16, 48, 16, 48]]
        np.testing.assert_allclose(found, np.broadcast_to(expected, (4, 3)), atol=1.5)

    return compare


def srgb(*linear):
    linear = np.array(linear)
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize(
    "saving", [{}, {"name": "scene.gltf"}, {"name": "scene.gltf", "beside": "wänd e.bin"}]
)
def test_a_texture_is_upright_in_each_kind_of_file(scene, shows, saving):
    scene.square(unlit(texture={"index": scene.texture()}))
    shows(*UPRIGHT, **saving)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ({"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.5]}, [BLUE]),
        ({"offset": [0, 1], "scale": [1, -1]}, [BLUE, WHITE, RED, GREEN]),
        ({"offset": [0, 1], "rotation": np.pi / 2}, [BLUE, RED, WHITE, GREEN]),  # clockwise
        ({"offset": [0.5, 0]}, [GREEN, RED, WHITE, BLUE]),
        ({"texCoord": 1}, UPRIGHT[::-1]),
    ],
)
def test_texture_transforms(scene, shows, transform, expected):
    """The first two are the extension's own examples."""
    use = {"index": scene.texture(), "extensions": {"KHR_texture_transform": transform}}
    scene.square(unlit(texture=use), TEXCOORD_1=1 - UV)
    shows(*expected)


def test_each_texture_has_its_own_coordinates(scene, shows):
    grey = scene.texture([[(0, 0, 0), (128, 128, 128)]])
    material = {
        "pbrMetallicRoughness": {"baseColorTexture": {"index": grey, "texCoord": 1}},
        "emissiveTexture": {"index": grey},
        "emissiveFactor": [1, 0, 0],
    }
    scene.square(material, TEXCOORD_1=1 - UV)
    shows(*[srgb(*[0.216 * FACING] * 3), (128, 0, 0)] * 2)


@pytest.mark.parametrize(
    ("wrap", "row"), [(10497, [RED, GREEN]), (33648, [GREEN, RED]), (33071, [GREEN, GREEN])]
)
def test_wrapping(scene, shows, wrap, row):
    texture = scene.texture([[RED, GREEN]], wrapS=wrap)
    scene.square(unlit(texture={"index": texture}), TEXCOORD_0=UV + np.float32([1, 0]))
    shows(*row * 2)


def test_nearest_filtering_keeps_texels_sharp(scene, shows):
    texture = scene.texture([[RED, GREEN]], magFilter=9728, minFilter=9728)
    scene.square(unlit(texture={"index": texture}), TEXCOORD_0=0.495 + UV / 100)
    shows(*[RED, GREEN] * 2)


def test_factor_texture_and_vertex_colour_multiply_in_linear_light(scene, shows):
    """The specification's example, halved by the vertex colours."""
    texture = {"index": scene.texture([[(64, 124, 231)]])}
    halves = scene.accessor(np.full((4, 4), 32768, "u2"), normalized=True)
    scene.square(unlit((0.2, 1, 0.7, 1), texture), COLOR_0=halves)
    shows(srgb(0.0102 / 2, 0.202 / 2, 0.5593 / 2))


def test_emission_adds_to_the_lit_colour_unless_the_material_is_unlit(scene, shows):
    material = {
        "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0, 0, 1]},
        "emissiveFactor": [0.1, 0.1, 0],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 2}},
    }
    scene.square(material)
    shows(srgb(0.5 * FACING + 0.2, 0.2, 0))
    material["extensions"]["KHR_materials_unlit"] = {}
    shows(srgb(0.5, 0, 0))


@pytest.mark.parametrize("metres", [500, 1e5, 1e8])
def test_nothing_is_too_far(scene, shows, metres):
    scene.square(
        unlit((0, 1, 0, 1)), {"scale": [metres / 2] * 3, "translation": [0, -0.6 * metres, 0]}
    )
    shows(GREEN)


def test_a_back_shows_only_if_double_sided_and_is_lit_as_a_front(scene, shows):
    material = {}
    scene.square(material, indices=(2, 1, 0, 3, 2, 0))
    shows(BEYOND)
    material["doubleSided"] = True
    shows(srgb(*[FACING] * 3))


def test_given_normals_decide_the_light_and_the_default_material_is_white(scene, shows):
    scene.square(NORMAL=np.tile(np.float32([0, 0, -1]), (4, 1)))
    shows(srgb(*[AWAY] * 3))


def test_nodes_nest_and_a_mirrored_one_keeps_its_front(scene, shows):
    quarter = [0, 0, np.sin(np.pi / 4), np.cos(np.pi / 4)]  # anticlockwise, after the mirroring
    material, centred = unlit(texture={"index": scene.texture()}), SQUARE - np.float32([0, 1.2, -2])
    scene.square(material, {"scale": [-1, 1, 1], "rotation": quarter}, POSITION=centred)
    matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1.2, -2, 1]
    scene.json["scenes"] = [
        {},
        {"nodes": [scene.add("nodes", {"matrix": matrix, "children": [0]})]},
    ]
    scene.json["scene"] = 1
    shows(RED, BLUE, GREEN, WHITE)


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_without_indices(scene, shows, mode, order):
    material = unlit(texture={"index": scene.texture()})
    scene.square(material, None, {"mode": mode}, None, POSITION=SQUARE[order], TEXCOORD_0=UV[order])
    shows(*UPRIGHT)


def test_interleaved_sparse_and_morphed_attributes(scene, shows):
    rows = np.hstack([UV, SQUARE + np.float32([9, 0, 0])])
    both = {"bufferView": scene.view(rows.tobytes(), byteStride=20)}
    places = {"bufferView": scene.view(bytes([0, 1, 2, 3])), "componentType": 5121}
    moves = {"bufferView": scene.view(np.float32([-18, 0, 0] * 4).tobytes())}
    target = scene.accessor(SQUARE, sparse={"count": 4, "indices": places, "values": moves})
    scene.square(
        unlit(texture={"index": scene.texture()}),
        {"weights": [0.5]},
        {"targets": [{"POSITION": target}]},
        TEXCOORD_0=scene.accessor(UV, **both),
        POSITION=scene.accessor(SQUARE, byteOffset=8, **both),
    )
    shows(*UPRIGHT)


@pytest.mark.parametrize(
    ("mode", "row"),
    [("OPAQUE", [RED, RED]), ("MASK", [BLUE, RED]), ("BLEND", [(51, 0, 204), (204, 0, 51)])],
)
def test_alpha(scene, shows, mode, row):
    texture = {"index": scene.texture([[(*RED, 51), (*RED, 204)]])}
    scene.square(unlit(texture=texture, alphaMode=mode))
    scene.square(unlit((0, 0, 1, 1), alphaMode="BLEND"), {"translation": [0, 0, -0.5]})
    shows(*row * 2)
