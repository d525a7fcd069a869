"""Where panels and text hang in the room: a flat board ahead of the seat, laid out in pixels."""

import math

import numpy as np

from tripletlab.design.screen import Screen
from tripletlab.devices.layout import Layout
from tripletlab.stimuli.collection import Stimuli
from tripletlab.stimuli.lenses.lens import Lens
from tripletlab.stimuli.lenses.mesh import EYE_HEIGHT

DISTANCE = 2.0
"""Metres."""
PIXEL = 0.00125
"""Metres, which makes 28 pixels to the degree."""
WIDTH, HEIGHT = 1760, 1440

TO_ROOM = np.array(
    [
        [PIXEL, 0, 0, -PIXEL * WIDTH / 2],
        [0, -PIXEL, 0, EYE_HEIGHT + PIXEL * HEIGHT / 2],
        [0, 0, 1, -DISTANCE],
        [0, 0, 0, 1],
    ]
)
"""From the layout's pixels to metres in the room."""


class BoardLayout(Layout):
    @property
    def text_size(self) -> int:
        """1.6°, since a headset has few pixels to the degree."""
        return 45


def board_layout(stimulus_size: float | None) -> Layout:
    """``stimulus_size`` is in degrees, for a panel straight ahead."""
    if stimulus_size is None:
        return BoardLayout(WIDTH, HEIGHT)
    metres = 2 * DISTANCE * math.tan(math.radians(stimulus_size) / 2)
    return BoardLayout(WIDTH, HEIGHT, round(metres / PIXEL))


def meet_board(origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Where rays in the room meet the board's plane; NaN if they point away."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lengths = (-DISTANCE - origins[..., 2:]) / directions[..., 2:]
    return origins + np.where(np.isfinite(lengths) & (lengths > 0), lengths, np.nan) * directions


def pointed_pixel(pose: np.ndarray) -> tuple[float, float]:
    x, y, _ = meet_board(pose[:3, 3], -pose[:3, 2]) - TO_ROOM[:3, 3]
    return x / PIXEL, -y / PIXEL


def panel_places(
    layout: Layout, screen: Screen, stimuli: Stimuli
) -> list[tuple[float, float, float, float]]:
    """Each panel's centre and size in the room, in metres, as in the stream ``gaze_scene``."""
    if lens_in_view(screen, stimuli) is not None:
        return [(math.nan,) * 4]
    places = []
    for box in layout.boxes(screen):
        x, y, _, _ = (TO_ROOM @ (*box.centre, 0, 1)).tolist()
        places.append((x, y, PIXEL * box.width, PIXEL * box.height))
    return places


def lens_in_view(screen: Screen, stimuli: Stimuli) -> int | None:
    """A lens fills the view instead of a panel."""
    only = screen.panels[0].stimulus if len(screen.panels) == 1 else None
    return only if only is not None and isinstance(stimuli[only], Lens) else None
