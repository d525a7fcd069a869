"""What the checkerboard should look like, worked out on the CPU from the lens itself."""

import numpy as np

INNER, OUTER = np.tan(np.radians([58, 40])), np.tan(np.radians([60, 42]))
BRIGHT, DARK, FRAME = 235, 25, 0


def expected(lens, eye, head, size, nudge=(0, 0), every=1):
    """The grey level at each pixel's centre plus ``nudge``, bottom row first."""
    left, right, bottom, top = eye.field
    x = left + (np.arange(0, size[0], every) + 0.5 + nudge[0]) / size[0] * (right - left)
    y = bottom + (np.arange(0, size[1], every) + 0.5 + nudge[1]) / size[1] * (top - bottom)
    rays = np.dstack([*np.meshgrid(x, y), -np.ones((len(y), len(x)))])
    rays = rays @ eye.pose[:3, :3].T @ head[:3, :3]
    seen = rays[..., :2] / -rays[..., 2:]
    inside = np.linalg.norm(seen / INNER, axis=2) < 1
    mirror = np.array([-1 if eye.is_left else 1, 1])
    true = seen.copy()
    true[inside] = mirror * lens.true_direction(mirror * seen[inside])
    rays = np.dstack([true, -np.ones((len(y), len(x)))]) @ head[:3, :3].T
    origin = eye.pose[:3, 3]
    wall = origin + rays * (-2 - origin[2]) / rays[..., 2:]
    checks = np.floor(wall[..., 0] / 0.25) + np.floor((wall[..., 1] - 1.2) / 0.25)
    levels = np.where(checks % 2, BRIGHT, DARK)
    return np.where(~inside & (np.linalg.norm(seen / OUTER, axis=2) < 1), FRAME, levels)


def misplaced(pixels, lens, eye, head, within=0.5, every=1):
    """The share of pixels that are on the wrong side of an edge more than ``within`` away."""
    size = pixels.shape[1::-1]
    angles = np.arange(8) * np.pi / 4
    nudges = within * np.column_stack([np.cos(angles), np.sin(angles)])
    around = np.array([expected(lens, eye, head, size, nudge, every) for nudge in nudges])
    clear = (around == around[0]).all(axis=0)
    assert clear.mean() > 0.5
    wrong = (pixels[::every, ::every, 0] > 128) != (around[0] == BRIGHT)
    return (wrong & clear).sum() / clear.sum()
