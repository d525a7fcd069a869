"""What the observer sees of a `Screen`: a lens or the background, with the board in front."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import replace

import moderngl
import numpy as np
from PIL import Image, ImageDraw

from tripletlab.design.screen import Screen
from tripletlab.devices.headset import board
from tripletlab.devices.headset.poses import inverse, projection
from tripletlab.devices.headset.renderer import Picture, Renderer
from tripletlab.devices.headset.runtime import Eye
from tripletlab.devices.painting import ACCENT, Painter, Piece

_KEPT_TEXTURES = 160
_CURSOR = 28  # pixels of the board


class View:
    def __init__(self, renderer: Renderer, painter: Painter) -> None:
        self.renderer, self.painter = renderer, painter
        self._textures: OrderedDict[tuple[object, ...], moderngl.Texture] = OrderedDict()
        self._screen: Screen | None = None
        self._pieces: list[tuple[moderngl.Texture, tuple[int, int, int, int], bool]] = []
        cursor = Image.new("RGBA", (64, 64))
        ImageDraw.Draw(cursor).ellipse((2, 2, 61, 61), ACCENT, "black", 8)
        self._cursor = renderer.upload(cursor)

    def prepare(self, screen: Screen) -> None:
        """Make this the current screen, with its pictures on the graphics card."""
        self._screen = screen if screen.opacity == 1 else replace(screen, opacity=1.0)
        if board.lens_in_view(screen, self.painter.stimuli) is not None:
            screen = Screen(message=screen.message)  # other text would hide part of the stimulus
        self._pieces = []
        for piece in self.painter.pieces(screen):
            texture = self._texture(piece)
            self._pieces.append((texture, piece.placed(*texture.size), piece.stimulus is not None))

    def draw(
        self,
        screen: Screen,
        head: np.ndarray,
        eyes: Sequence[Eye],
        cursors: Sequence[tuple[float, float]] = (),
    ) -> list[moderngl.Framebuffer]:
        """One picture for each eye. Poses are in the room, and cursors in the board's pixels."""
        if screen is not self._screen and replace(screen, opacity=1.0) != self._screen:
            self.prepare(screen)
        pictures: list[Picture] = [
            (texture, box, screen.opacity if fades else 1.0) for texture, box, fades in self._pieces
        ]
        for x, y in cursors:
            pictures.append((self._cursor, (x - _CURSOR / 2, y - _CURSOR / 2, _CURSOR, _CURSOR), 1))
        lens = board.lens_in_view(screen, self.painter.stimuli)
        red, green, blue = (level / 255 for level in self.painter.backdrop(screen))
        targets = self.renderer.targets[: len(eyes)]
        for target, eye in zip(targets, eyes, strict=True):
            if lens is None:
                target.clear(red, green, blue, 1)
            else:
                self.renderer.draw_lens(target, eye, head, lens, screen.opacity)
            if pictures:
                transform = projection(eye.field) @ inverse(eye.pose) @ board.TO_ROOM
                self.renderer.draw_pictures(target, transform, pictures)
        return targets

    def _texture(self, piece: Piece) -> moderngl.Texture:
        if piece.recipe not in self._textures:
            art = piece.make()
            if isinstance(art, np.ndarray):
                art = Image.fromarray(self.painter.curve.levels(art))
            self._textures[piece.recipe] = self.renderer.upload(art)
            if len(self._textures) > _KEPT_TEXTURES:
                self._textures.popitem(last=False)[1].release()
        self._textures.move_to_end(piece.recipe)
        return self._textures[piece.recipe]
