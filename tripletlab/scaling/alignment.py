"""Bring scales into one frame.

Comparisons fix a scale only up to shift, rotation, reflection and size, so scales must be aligned
before they are compared or averaged. A scale is (n, d) and a stack of scales is (k, n, d).
"""

from collections.abc import Sequence

import numpy as np

from tripletlab.errors import InputError

_MAX_ROUNDS = 100
_TOLERANCE = 1e-7


def standardize(scales: np.ndarray) -> np.ndarray:
    """Centre each scale and give its coordinates a root mean square of 1."""
    centred = scales - scales.mean(axis=-2, keepdims=True)
    size = np.sqrt(np.mean(centred**2, axis=(-2, -1), keepdims=True))
    return centred / np.where(size > 0, size, 1)


def procrustes(scales: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Shift, turn, mirror and resize a scale, or each of a stack, to lie closest to ``target``."""
    scales, target = standardize(np.asarray(scales, float)), np.asarray(target, float)
    centre = target.mean(axis=0)
    turned = scales @ best_rotation(scales, target - centre)
    return turned * np.mean(turned * (target - centre), axis=(-2, -1), keepdims=True) + centre


def best_rotation(scales: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The matrix that turns and mirrors a centred scale, or each of a stack, towards ``target``."""
    left, _, right = np.linalg.svd(scales.mT @ target)
    return left @ right


def turn_towards(scales: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Like `procrustes`, but each scale gets the size of ``target``.

    The closest fit shrinks a scale the more it differs, which would pull intervals inwards.
    """
    centre = target.mean(axis=0)
    return standardize(procrustes(scales, target)) * (target - centre).std() + centre


def generalized_procrustes(scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standardized mean shape of a stack, and the stack aligned to it (Gower, 1975).

    The mean keeps roughly the orientation of the first scale.
    """
    scales = np.asarray(scales, float)
    mean = standardize(scales[0])
    for _ in range(_MAX_ROUNDS):
        previous, mean = mean, standardize(procrustes(scales, mean).mean(axis=0))
        if np.mean((mean - previous) ** 2) < _TOLERANCE:
            break
    return mean, procrustes(scales, mean)


def principal_axes(scale: np.ndarray) -> np.ndarray:
    """Centre a scale and turn it so that its first dimension varies most, the second next."""
    centred = scale - scale.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]


def choose_anchors(scale: np.ndarray) -> list[int]:
    """The d + 1 stimuli that span a scale well, the low end of its first dimension first."""
    anchors = [int(scale[:, 0].argmin())]
    rest = scale - scale[anchors[0]]
    for _ in range(scale.shape[1]):
        lengths = np.sum(rest**2, axis=1)
        lengths[anchors] = -1
        anchors.append(int(lengths.argmax()))
        rest = rest - rest @ np.linalg.pinv(rest[anchors[-1:]]) @ rest[anchors[-1:]]
    return anchors


def zero_one(scales: np.ndarray, anchors: Sequence[int]) -> np.ndarray:
    """Put the first anchor stimulus at 0 and the second at 1 on the first dimension.

    With d dimensions there are d + 1 anchors: each further one sets the positive direction of one
    further dimension.
    """
    scales = np.asarray(scales, float)
    n, d = scales.shape[-2:]
    if not len(anchors) == len(set(anchors) & set(range(n))) == d + 1:
        raise InputError(
            f"0-1 alignment in {d}-D needs {d + 1} different stimulus indices from 0 to {n - 1} "
            f"as anchors, but got {list(anchors)}."
        )
    shifted = scales - scales[..., list(anchors[:1]), :]
    axes, triangle = np.linalg.qr(shifted[..., list(anchors[1:]), :].mT)
    heights = np.diagonal(triangle, axis1=-2, axis2=-1)[..., None, :]
    unit = np.abs(heights[..., :1])
    if not np.all(unit > 0):
        raise InputError(
            f"Stimuli {anchors[0]} and {anchors[1]} coincide in a scale, so they cannot be its 0 "
            "and 1. Choose anchors that lie far apart."
        )
    return shifted @ axes * np.where(heights < 0, -1, 1) / unit
