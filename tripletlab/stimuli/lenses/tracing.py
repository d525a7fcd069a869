"""Rays from the right eye through a generic progressive lens.

The front surface is a sphere. The back surface is a sphere that gives the distance power, plus a
corridor whose power rises smoothly to the addition. The corridor is spherical along its middle, so
astigmatism grows to its sides as Minkwitz (1963) requires. Lengths are in millimetres.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import erf

INDEX = 1.6
"""The refractive index."""
_NEWTON_STEPS = 5

Surface = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From x and y to the surface's distance in front of the eye and its two slopes."""


@dataclass(frozen=True)
class LensDesign:
    """The shape that all lenses share. ``benchmarks/lens_fit.py`` fits these values."""

    distance: float = 15.68
    """From where the rays meet in the eye to the back surface."""
    base_curve: float = 5.07
    """The front surface's power in dioptres. Strong plus lenses get more, for a concave back."""
    tilt: float = 6.44
    """Degrees by which the lower edge leans towards the cheek."""
    centre: float = -1.22
    """The height of the optical centre above the straight-ahead ray."""
    corridor: float = -7.6
    """The height at which half the addition is reached."""
    corridor_length: float = 6.01
    """The standard deviation of the Gaussian rise in power."""
    corridor_width: float = 7.15
    """How far to the side the addition begins to fade."""
    thinning: float = 0.54
    """Base-down prism per dioptre of addition, in prism dioptres."""
    inset: float = 0.56
    """How far the corridor lies towards the nose, which is to the left of the right eye."""


def trace(seen: np.ndarray, sph: float, add: float, design: LensDesign | None = None) -> np.ndarray:
    """The true directions of what is seen in the directions ``seen``, both (..., 2) tangents.

    A ray that misses a surface or is totally reflected gives NaN.
    """
    design = design or LensDesign()
    seen = np.asarray(seen, dtype=float)
    if sph == 0 and add == 0:
        return seen
    thickness = 2 + 0.9 * max(sph, 0) + 0.4 * add
    front_power = max(design.base_curve, sph + 3)
    back_power = front_power / (1 - thickness / 1000 / INDEX * front_power) - sph

    def back(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        z, dx, dy = _sphere(x, y - design.centre, back_power)
        extra, extra_dx, extra_dy = _corridor(x + design.inset, y, add, design)
        return design.distance + z + extra, dx + extra_dx, dy + extra_dy

    def front(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        z, dx, dy = _sphere(x, y - design.centre, front_power)
        return design.distance + thickness + z, dx, dy

    cos, sin = np.cos(np.radians(design.tilt)), np.sin(np.radians(design.tilt))
    to_lens = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
    ray = to_lens @ np.vstack([seen.reshape(-1, 2).T, np.ones(seen.size // 2)])
    ray /= np.linalg.norm(ray, axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        point, ray = _refract(0.9 * design.distance * ray, ray, back, 1 / INDEX)
        _, ray = _refract(point, ray, front, INDEX)
        ray = to_lens.T @ ray
        return np.where(ray[2] > 0, ray[:2] / ray[2], np.nan).T.reshape(seen.shape)


def _sphere(x: np.ndarray, y: np.ndarray, power: float) -> tuple[np.ndarray, ...]:
    """A sphere of this surface power that curves towards the eye."""
    curvature = power / 1000 / (INDEX - 1)
    squared = x * x + y * y
    root = np.sqrt(1 - curvature**2 * squared)
    return -curvature * squared / (1 + root), -curvature * x / root, -curvature * y / root


def _corridor(
    x: np.ndarray, y: np.ndarray, add: float, design: LensDesign
) -> tuple[np.ndarray, ...]:
    """What the addition takes off the back surface, and the slopes of that."""
    length, width = design.corridor_length, design.corridor_width
    down = (design.corridor - y) / length
    bell = np.exp(-(down**2) / 2) / np.sqrt(2 * np.pi)
    share = (1 + erf(down / np.sqrt(2))) / 2
    once = down * share + bell  # share integrated once along the corridor, then twice
    twice = (down * once + share) / 2
    root = np.sqrt(1 + (x / width) ** 2)
    across = width**2 * (root - 1)  # x² / 2 near the middle
    curvature = add / 1000 / (INDEX - 1)
    prism = design.thinning * add / 100 / (INDEX - 1)
    return (
        curvature * (length**2 * twice + share * across) + prism * y,
        curvature * share * x / root,
        -curvature * (length * once + bell / length * across) + prism,
    )


def _refract(
    point: np.ndarray, ray: np.ndarray, surface: Surface, ratio: float
) -> tuple[np.ndarray, np.ndarray]:
    """Follow unit rays (3, n) to a surface and bend them by Snell's law."""
    for _ in range(_NEWTON_STEPS):
        z, dx, dy = surface(point[0], point[1])
        point = point + ray * (z - point[2]) / (ray[2] - dx * ray[0] - dy * ray[1])
    normal = np.array([-dx, -dy, np.ones_like(dx)]) / np.sqrt(1 + dx * dx + dy * dy)
    cosine = (ray * normal).sum(axis=0)
    return point, ratio * ray + (np.sqrt(1 - ratio**2 * (1 - cosine**2)) - ratio * cosine) * normal
