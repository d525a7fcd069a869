"""Arrange trials and scales as the kernels read them."""

import numpy as np

from tripletlab.scaling.kernels.lanes import WIDTH, rows_for


def packs(count: int) -> np.ndarray:
    """Split jobs into (packs, lanes). The last job fills the lanes that are left over."""
    return np.minimum(np.arange(rows_for(count) * WIDTH), count - 1).reshape(-1, WIDTH)


def to_lanes(arrays: np.ndarray) -> np.ndarray:
    """Sixteen arrays, one to a lane, as rows that each lie within one cache line."""
    memory = np.empty(arrays.size + WIDTH, dtype=np.float32)
    skip = -(memory.ctypes.data // 4) % WIDTH
    flat = memory[skip : skip + arrays.size]
    flat.reshape(-1, WIDTH)[:] = arrays.reshape(WIDTH, -1).T
    return flat


def from_lanes(flat: np.ndarray) -> np.ndarray:
    """The way back from `to_lanes`, as (lanes, rows)."""
    return flat.reshape(-1, WIDTH).T


def padded(values: np.ndarray, dtype: type) -> np.ndarray:
    """A copy with zeros added until the first axis fills whole rows."""
    full = np.zeros((rows_for(len(values)) * WIDTH, *values.shape[1:]), dtype=dtype)
    full[: len(values)] = values
    return full


def across(index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For one scale, put sixteen trials side by side.

    Returns the pair that goes in each place of the rows, and the row of each option of each group.
    """
    options = index.shape[1]
    layout = padded(index, np.uint32).reshape(-1, WIDTH, options).transpose(0, 2, 1).ravel()
    return layout, np.arange(len(layout) // WIDTH, dtype=np.uint32).reshape(-1, options)
