"""Where the parts of a `Screen` go, in pixels from the top left corner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tripletlab.design.screen import Screen
from tripletlab.errors import InputError

SPACING_PER_SIZE = 1.25
"""The distance between the centres of neighbouring panels, unless the script sets it."""
LARGEST_PANEL = 0.55
"""The share of the height that a panel may take, unless the script sets its size."""


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def around(cls, x: float, y: float, width: int, height: int) -> "Box":
        return cls(round(x - width / 2), round(y - height / 2), width, height)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def grown(self, margin: int) -> "Box":
        return Box.around(*self.centre, self.width + 2 * margin, self.height + 2 * margin)

    def centred(self, width: int, height: int) -> "Box":
        """A box of another size in the middle of this one."""
        left, top = (self.width - width) // 2, (self.height - height) // 2
        return Box(self.left + left, self.top + top, width, height)


@dataclass(frozen=True)
class Layout:
    """Panels around the very centre, a band above for the prompt and one below for the hint."""

    width: int
    height: int
    size: int | None = None
    """The side of a panel. By default, as large as each screen's grid allows."""
    offset: Callable[[float], float] | None = None
    """Pixels from the centre for a number of cell spacings. By default in proportion to size."""

    @property
    def text_size(self) -> int:
        """The height of ordinary text, to which all margins are in proportion."""
        return max(10, round(min(self.height, 0.8 * self.width) / 38))

    @property
    def prompt(self) -> Box:
        em = self.text_size
        return Box(em, em // 2, self.width - 2 * em, 3 * em)

    @property
    def hint(self) -> Box:
        em = self.text_size
        return Box(em, self.height - 3 * em, self.width - 2 * em, 2 * em)

    @property
    def progress(self) -> Box:
        em = self.text_size
        return Box.around(self.width / 2, self.height - 0.6 * em, 14 * em, max(2, em // 6))

    @property
    def field(self) -> Box:
        """The room for panels and messages."""
        return Box(0, 4 * self.text_size, self.width, self.height - 8 * self.text_size)

    def panel_size(self, screen: Screen) -> int:
        if self._keeps_size(screen):
            assert self.size is not None
            return self.size
        columns, rows = screen.grid
        spacing = min((self.width - 2 * self.text_size) / columns, self.field.height / rows)
        largest = self.size or LARGEST_PANEL * self.height
        return max(1, int(min(spacing / SPACING_PER_SIZE, largest)))

    def boxes(self, screen: Screen) -> list[Box]:
        """The square of each of the screen's panels."""
        side = self.panel_size(screen)
        offset = self.offset if self._keeps_size(screen) else None
        away = offset or (lambda cells: cells * SPACING_PER_SIZE * side)
        boxes = []
        for panel in screen.panels:
            x, y = self.width / 2 + away(panel.x), self.height / 2 - away(panel.y)
            scaled = max(1, round(side * panel.size))
            boxes.append(Box.around(x, y, scaled, scaled))
        return boxes

    def places(self, screen: Screen) -> list[tuple[float, float, float, float]]:
        """Each panel's centre and size in the frame of gaze: from the middle, with y up."""
        return [
            (box.centre[0] - self.width / 2, self.height / 2 - box.centre[1], box.width, box.height)
            for box in self.boxes(screen)
        ]

    def option_at(self, screen: Screen, x: float, y: float) -> int | None:
        """The option that pointing at this pixel picks, if any."""
        hits = zip(screen.panels, self.boxes(screen), strict=True)
        return next((panel.option for panel, box in hits if box.holds(x, y)), None)

    def check(self, screen: Screen) -> None:
        """Refuse a screen whose panels would be cut off or lie under the prompt."""
        boxes = self.boxes(screen)
        if not boxes:
            return
        wide = 2 * max(max(self.width / 2 - b.left, b.right - self.width / 2) for b in boxes)
        high = 2 * max(max(self.height / 2 - b.top, b.bottom - self.height / 2) for b in boxes)
        if wide > self.field.width or high > self.field.height:
            raise InputError(
                f"The layout does not fit: its stimuli need {wide:,.0f} x {high:,.0f} pixels, and "
                f"the screen has {self.field.width:,} x {self.field.height:,} between the prompt "
                "and the hint. Make stimulus_size or spacing smaller."
            )

    def _keeps_size(self, screen: Screen) -> bool:
        return self.size is not None and not screen.shrink_to_fit
