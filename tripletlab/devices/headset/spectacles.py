"""The spectacle frame, and each lens as a table of displacements across it."""

import numpy as np

from tripletlab.errors import InputError, check_number
from tripletlab.stimuli.lenses.lens import Lens, lattice

NODES = 257
"""A table has this many rows and columns. Displacements between them are linear."""
LEFT, RIGHT = np.array([-1, 1]), np.array([1, 1])
"""What turns each eye's directions into the right eye's."""
_WIDEST = np.tan(np.radians(80))


class Spectacles:
    """An elliptical frame that is fixed to the head, centred on each eye's straight-ahead ray."""

    def __init__(self, frame: tuple[float, float, float]) -> None:
        if np.shape(frame) != (3,):
            raise InputError(f"frame must be (width, height, thickness) in degrees, not {frame!r}.")
        width, height, thickness = frame
        check_number("The frame's width (in degrees)", width, 10, 150)
        check_number("The frame's height (in degrees)", height, 10, 150)
        check_number("The frame's thickness (in degrees)", thickness, 0, 10)
        self.inner = np.tan(np.radians([width / 2, height / 2]))
        self.outer = np.tan(np.radians([width / 2 + thickness, height / 2 + thickness]))

    def table(self, lens: Lens, nodes: int = NODES) -> np.ndarray:
        """True minus seen tangents for the right eye, (rows from the bottom, columns, 2).

        The lens is asked only within the frame. Nodes just outside it continue the slope inside.
        """
        seen = lattice(self.inner[0], self.inner[1], nodes)
        radius = np.linalg.norm(seen / self.inner, axis=-1, keepdims=True)
        outside = radius[..., 0] > 0.999
        seen[outside] *= 0.999 / radius[outside]
        true = lens.true_direction(seen)
        if not (np.abs(true) < _WIDEST).all():
            angle = np.degrees(np.arctan(seen[~(np.abs(true) < _WIDEST).all(axis=-1)]))
            x, y = angle[np.linalg.norm(angle, axis=1).argmin()]
            raise InputError(
                f"The lens {lens.label!r} does not fill the frame: {x:.0f}° to the right and "
                f"{y:.0f}° up, it has no value, or one beyond 80°. Check its units and field, or "
                "give Headset(frame=(width, height, thickness)) a smaller size."
            )
        (b, d), (a, c) = (np.moveaxis(np.gradient(true, axis=axis), -1, 0) for axis in (0, 1))
        if (a * d <= b * c)[radius[..., 0] < 0.9].mean() > 0.01:
            raise InputError(
                f"The lens {lens.label!r} folds the view over itself. Check its units, and that "
                "it holds displacements and not positions."
            )
        shifts = true - seen
        inside = seen[outside] * (2 - np.minimum(radius[outside] / 0.999, 1 + 4 / nodes))
        shifts[outside] += shifts[outside] - (lens.true_direction(inside) - inside)
        return np.nan_to_num(shifts).astype(np.float32)

    def look(self, table: np.ndarray, seen: np.ndarray, mirror: np.ndarray) -> np.ndarray:
        """The true tangents of (n, 2) seen ones, as they are drawn. NaN on the frame itself.

        ``mirror`` is `LEFT` or `RIGHT`, or a stack of them shaped (eyes, 1, 2).
        """
        last = len(table) - 1
        place = np.clip((mirror * seen / self.inner + 1) * last / 2, 0, last - 1e-6)
        cell = place.astype(int)
        x, y, along = cell[..., 0], cell[..., 1], place - cell
        below, above = (
            table[row, x] + along[..., :1] * (table[row, x + 1] - table[row, x])
            for row in (y, y + 1)
        )
        true = seen + mirror * (below + along[..., 1:] * (above - below))
        inside = np.square(seen / self.inner).sum(axis=1, keepdims=True) <= 1
        beyond = np.square(seen / self.outer).sum(axis=1, keepdims=True) >= 1
        return np.where(inside, true, np.where(beyond, seen, np.nan))
