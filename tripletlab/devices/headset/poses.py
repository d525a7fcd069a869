"""Small conversions between matrices, quaternions (x, y, z, w) and angles."""

import math
from collections.abc import Iterable

import numpy as np


def pose_matrix(position: Iterable[float], quaternion: Iterable[float]) -> np.ndarray:
    """Written out, because scipy takes ten times as long and this runs several times a frame."""
    (px, py, pz), (x, y, z, w) = position, quaternion
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), px],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), py],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), pz],
            [0, 0, 0, 1],
        ]
    )


def turned(yaw: float, pitch: float = 0, position: Iterable[float] = (0, 0, 0)) -> np.ndarray:
    """The pose that faces ``yaw`` radians to the left and ``pitch`` radians up."""
    sy, cy, sp, cp = math.sin(yaw / 2), math.cos(yaw / 2), math.sin(pitch / 2), math.cos(pitch / 2)
    return pose_matrix(position, (cy * sp, sy * cp, -sy * sp, cy * cp))


def inverse(pose: np.ndarray) -> np.ndarray:
    undone = pose.T.copy()
    undone[:3, 3], undone[3, :3] = -pose[:3, 3] @ pose[:3, :3], 0
    return undone


def yaw_of(pose: np.ndarray) -> float:
    return math.atan2(pose[0, 2], pose[2, 2])


def projection(field: Iterable[float], near: float = 0.05) -> np.ndarray:
    """OpenGL's perspective matrix for the tangents of the left, right, bottom and top edges.

    Nothing is too far away for it.
    """
    left, right, bottom, top = field
    return np.array(
        [
            [2 / (right - left), 0, (right + left) / (right - left), 0],
            [0, 2 / (top - bottom), (top + bottom) / (top - bottom), 0],
            [0, 0, -1, -2 * near],
            [0, 0, -1, 0],
        ]
    )


def to_tangents(directions: np.ndarray) -> np.ndarray:
    """(..., 3) to (..., 2). A direction that does not point forward becomes very large."""
    return directions[..., :2] / np.maximum(-directions[..., 2:], 1e-9)


def to_directions(tangents: np.ndarray) -> np.ndarray:
    return unit(np.concatenate([tangents, np.full_like(tangents[..., :1], -1)], axis=-1))


def unit(vectors: np.ndarray) -> np.ndarray:
    """NaN for a vector of length zero."""
    with np.errstate(invalid="ignore"):
        return vectors / np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
