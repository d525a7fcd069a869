"""Textured rectangles on the window, pixel for pixel.

PsychoPy's ``ImageStim`` fades by blending display values. Here luminance stays in linear light
until the shader has mixed it with the background, and only then goes through the calibration.
"""

import ctypes
from typing import NamedTuple

import numpy as np
from psychopy.visual.shaders import compileProgram
from pyglet import gl

from tripletlab.devices.calibration.curve import STEPS, Curve
from tripletlab.devices.layout import Box
from tripletlab.devices.painting import Art
from tripletlab.devices.text import RGB

_VERTEX = """
#version 120
uniform vec4 box;
uniform vec2 window;
varying vec2 place;
void main() {
    place = gl_Vertex.xy;
    vec2 corner = (box.xy + place * box.zw) / window;
    gl_Position = vec4(2.0 * corner.x - 1.0, 1.0 - 2.0 * corner.y, 0.0, 1.0);
}
"""
_AS_IT_IS = """
#version 120
uniform sampler2D image;
uniform float opacity;
varying vec2 place;
void main() {
    gl_FragColor = texture2D(image, place) * vec4(1.0, 1.0, 1.0, opacity);
}
"""
_LINEARISED = """
#version 120
uniform sampler2D image, table;
uniform float opacity;
uniform vec3 backdrop;
varying vec2 place;
void main() {
    vec3 light = mix(backdrop, texture2D(image, place).rgb, opacity);
    vec3 row = (light * (STEPS - 1.0) + 0.5) / STEPS;
    gl_FragColor = vec4(
        texture2D(table, vec2(row.r, 0.5)).r,
        texture2D(table, vec2(row.g, 0.5)).g,
        texture2D(table, vec2(row.b, 0.5)).b,
        1.0
    );
}
""".replace("STEPS", f"{STEPS}.0")


class Texture:
    """An image on the graphics card.

    Parameters
    ----------
    art
        Display values, or an array of luminance.
    """

    def __init__(self, art: Art) -> None:
        self.linear = isinstance(art, np.ndarray)
        if isinstance(art, np.ndarray):
            pixels = np.ascontiguousarray(np.rint(art * 65535), np.uint16)
            stored, given, number = gl.GL_RGB16, gl.GL_RGB, gl.GL_UNSIGNED_SHORT
        else:
            pixels = np.ascontiguousarray(art.convert("RGBA"))
            stored, given, number = gl.GL_RGBA8, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE
        self.height, self.width = pixels.shape[:2]
        self.bytes = pixels.nbytes
        self.name = gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(self.name))
        self.bind()
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, gl.GL_NEAREST)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        size = self.width, self.height
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, stored, *size, 0, given, number, pixels.ctypes.data)

    def bind(self) -> None:
        """Make this the texture that is drawn next."""
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.name)

    def replace(self, rgba: bytes) -> None:
        """Put in new pixels, which are luminance if the first were.

        Parameters
        ----------
        rgba
            Four bytes a pixel, for the whole texture.
        """
        self.bind()
        area = 0, 0, self.width, self.height
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, *area, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, rgba)

    def delete(self) -> None:
        """Free its memory."""
        gl.glDeleteTextures(1, ctypes.byref(self.name))


class Sprite(NamedTuple):
    """A texture in its place.

    Parameters
    ----------
    texture, box
        What is drawn, and where.
    stimulus
        The stimulus that it shows, if any. Only those sprites fade.
    """

    texture: Texture
    box: Box
    stimulus: int | None


class _Program:
    def __init__(self, fragment: str, size: tuple[int, int]) -> None:
        self.name = compileProgram(_VERTEX, fragment)
        self.box, self.opacity, self.backdrop, window, table = (
            gl.glGetUniformLocation(self.name, uniform)
            for uniform in (b"box", b"opacity", b"backdrop", b"window", b"table")
        )
        gl.glUseProgram(self.name)
        gl.glUniform2f(window, *size)
        gl.glUniform1i(table, 1)
        gl.glUseProgram(0)


class Canvas:
    """Draws on the current window.

    Parameters
    ----------
    size
        The window's width and height in pixels.
    curve
        Linearises luminance.
    """

    def __init__(self, size: tuple[int, int], curve: Curve) -> None:
        self._curve = curve
        self._programs = {False: _Program(_AS_IT_IS, size), True: _Program(_LINEARISED, size)}
        gl.glActiveTexture(gl.GL_TEXTURE1)
        self._table = Texture(curve.table[None] / 255)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glDisable(gl.GL_DITHER)
        # The window itself stays opaque, or a compositor would show the desktop through a fade.
        gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)

    def draw(self, backdrop: RGB, sprites: list[Sprite], opacity: float) -> None:
        """Draw one frame, without flipping.

        Parameters
        ----------
        backdrop
            The display values behind everything.
        sprites
            From the back to the front.
        opacity
            That of the stimuli, from 0 to 1.
        """
        gl.glClearColor(*(level / 255 for level in backdrop), 1.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        current = None
        for texture, box, stimulus in sprites:
            program = self._programs[texture.linear]
            if program is not current:
                current = program
                gl.glUseProgram(program.name)
                if texture.linear:
                    gl.glUniform3f(program.backdrop, *self._curve.luminance(backdrop).tolist())
            texture.bind()
            gl.glUniform4f(program.box, *box)
            gl.glUniform1f(program.opacity, 1.0 if stimulus is None else opacity)
            gl.glRectf(0, 0, 1, 1)
        gl.glUseProgram(0)
        gl.glFlush()
