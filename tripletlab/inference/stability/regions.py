"""The smallest regions of the plane that hold a given share of some samples."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator

Region = list[np.ndarray]
"""Closed outlines, each (points, 2). An outline inside another is a hole."""

_FAR_OUT = 0.002  # the share of samples on each side that may fall off the grid


def density_regions(points: np.ndarray, shares: Sequence[float], cells: int = 32) -> list[Region]:
    """One region for each share of the (m, 2) points, from a kernel density estimate."""
    centre = np.median(points, axis=0)
    axes = np.linalg.eigh(np.cov(points.T))[1]
    turned = (points - centre) @ axes
    low, below, above, high = np.quantile(turned, [_FAR_OUT, 0.16, 0.84, 1 - _FAR_OUT], axis=0)
    bandwidths = np.maximum((above - below) / 2 * len(points) ** (-1 / 6), (high - low) / cells)
    bandwidths = np.maximum(bandwidths, 1e-6)  # an anchor of 0-1 alignment does not vary
    grids = np.linspace(low - 3 * bandwidths, high + 3 * bandwidths, cells).T
    across, up = (
        np.exp(-0.5 * ((turned[:, [axis]] - grids[axis]) / bandwidths[axis]) ** 2)
        for axis in (0, 1)
    )
    density = up.T @ across
    density[[0, -1]] = density[:, [0, -1]] = 0  # closes every outline
    # The level is set by counting samples, so that smoothing does not inflate the region.
    column, row = ((turned - grids[:, 0]) / (grids[:, 1] - grids[:, 0])).T
    at_points = np.sum((_between(row, cells) @ density) * _between(column, cells), axis=1)
    levels = np.maximum(np.quantile(at_points, 1 - np.array(shares)), 1e-9)
    contours = contour_generator(grids[0], grids[1], density, line_type="Separate")
    return [
        [np.asarray(line) @ axes.T + centre for line in contours.lines(level)] for level in levels
    ]


def _between(places: np.ndarray, cells: int) -> np.ndarray:
    """The weights that interpolate a grid linearly at these places."""
    return np.maximum(1 - np.abs(places[:, None] - np.arange(cells)), 0)
