"""Scenes as plain triangles with their light baked in."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

EYE_HEIGHT = 1.2
"""The seated observer's eyes are this many metres above a scene's origin, facing -z."""


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles that share a texture. A pixel shows its texel times its vertex colour."""

    corners: np.ndarray
    """(triangles, 3, 8) float32: x, y, z in metres; red, green, blue as display values from 0
    to 1; u, v with the origin at the texture's bottom left."""
    texture: Image.Image | None = None


Scene = tuple[Part, ...]


def rectangle(origin: np.ndarray, across: np.ndarray, up: np.ndarray, step: float) -> np.ndarray:
    """The (triangles, 3, 3) corners of a rectangle cut into cells about ``step`` metres wide."""
    u, v = (np.linspace(0, 1, 2 + int(np.linalg.norm(edge) / step)) for edge in (across, up))
    nodes = origin + u[:, None, None] * across + v[None, :, None] * up
    a, b, c, d = nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def part(
    points: np.ndarray, colours: np.ndarray, uv: np.ndarray, texture: Image.Image | None
) -> Part:
    columns = [points, np.broadcast_to(colours, points.shape), uv]
    return Part(np.concatenate(columns, axis=-1, dtype=np.float32), texture)
