"""The scenes that lenses look into: the hallway, the checkerboard, or a glTF file."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tripletlab.errors import InputError, import_extra
from tripletlab.stimuli.lenses.hallway import hallway
from tripletlab.stimuli.lenses.mesh import EYE_HEIGHT, Scene, part, rectangle

MOST_TRIANGLES = 2_000_000
_SUN = np.array([0.3, 0.8, 0.52])


def checkerboard() -> Scene:
    """A wall 2 m ahead, with checks of 25 cm."""
    across, up, _ = 30 * np.eye(3)
    points = rectangle(np.array([-15, -15, -2.0]), across, up, step=5)
    checks = np.kron([[235, 25], [25, 235]], np.ones((128, 128))).astype(np.uint8)
    raised = points + np.array([0, EYE_HEIGHT, 0])
    return (part(raised, np.ones(3), points[..., :2] / 0.5, Image.fromarray(checks)),)


_BUILT_IN = {"hallway": hallway, "checkerboard": checkerboard}


def check_scene(scene: str | Path) -> str | Path:
    """The name of a built-in scene, or the full path of a glTF file."""
    if scene in _BUILT_IN:
        return scene
    path = Path(scene).resolve()
    if path.suffix.lower() not in (".glb", ".gltf") or not path.is_file():
        raise InputError(
            f"scene must be 'hallway', 'checkerboard' or a .glb or .gltf file, but {path} is "
            "none of these. Check the spelling and the folder."
        )
    return path


def scene_content(scene: str | Path) -> bytes:
    return scene.read_bytes() if isinstance(scene, Path) else scene.encode()


@cache
def load_scene(scene: str | Path) -> Scene:
    return _read_gltf(scene) if isinstance(scene, Path) else _BUILT_IN[str(scene)]()


def _read_gltf(path: Path) -> Scene:
    """Base colours and their textures under one fixed light, merged by texture."""
    trimesh = import_extra("trimesh", "vr")
    try:
        loaded = trimesh.load_scene(path, process=False)
        placed = [loaded.graph[node] for node in loaded.graph.nodes_geometry]
    except Exception as error:  # trimesh passes on whatever its parsers raise
        raise InputError(f"{path} cannot be read ({error}). Export it as glTF 2.0.") from error
    meshes = [(loaded.geometry[name], transform) for transform, name in placed]
    meshes = [(mesh, transform) for mesh, transform in meshes if hasattr(mesh, "faces")]
    count = sum(len(mesh.faces) for mesh, _ in meshes)
    if not 0 < count <= MOST_TRIANGLES:
        raise InputError(
            f"{path} has {count:,} triangles. Export 1 to {MOST_TRIANGLES:,}, uncompressed."
        )
    corners, textures = defaultdict(list), {}
    for mesh, transform in meshes:
        points = trimesh.transform_points(mesh.vertices, transform)[mesh.faces]
        normals = trimesh.unitize(mesh.vertex_normals @ np.linalg.pinv(transform[:3, :3]))
        colours, uv, texture = _surface(mesh)
        lit = (colours * (0.65 + 0.35 * normals @ _SUN)[:, None]) ** (1 / 2.2)
        corners[id(texture)].append((points, lit[mesh.faces], uv[mesh.faces]))
        textures[id(texture)] = texture
    merged = {key: map(np.concatenate, zip(*group, strict=True)) for key, group in corners.items()}
    return tuple(part(xyz, rgb, uv, textures[key]) for key, (xyz, rgb, uv) in merged.items())


def _surface(mesh: Any) -> tuple[np.ndarray, np.ndarray, Image.Image | None]:
    """Each vertex's linear colour and texture position, and the texture."""
    visual, no_uv = mesh.visual, np.zeros((len(mesh.vertices), 2))
    if visual.kind != "texture":
        return (visual.vertex_colors[:, :3] / 255 if visual.kind else np.ones(3)), no_uv, None
    factor = visual.material.baseColorFactor
    colour = np.ones(3) if factor is None else factor[:3] / 255
    if visual.uv is None:
        return colour, no_uv, None
    return colour, visual.uv, visual.material.baseColorTexture
