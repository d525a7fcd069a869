"""The small RGBA images that a screen is decorated with."""

from PIL import Image, ImageDraw

from tripletlab.devices.text import RGB, render_text

_FINE = 3
"""Shapes are drawn this many times too large and then reduced, which smooths their edges."""


def fill(colour: RGB, opacity: float) -> Image.Image:
    return Image.new("RGBA", (1, 1), (*colour, round(255 * opacity)))


def faded(image: Image.Image, opacity: float) -> Image.Image:
    image.putalpha(image.getchannel("A").point([round(a * opacity) for a in range(256)]))
    return image


def frame(side: int, stroke: int, colour: RGB, opacity: float) -> Image.Image:
    mask, draw, far = _canvas(side)
    radius = min(far // 8, 3 * stroke * _FINE)
    draw.rounded_rectangle((0, 0, far, far), radius, outline=255, width=stroke * _FINE)
    return faded(_coloured(mask, colour), opacity)


def card(content: Image.Image, side: int, ink: RGB) -> Image.Image:
    """``content`` on a square that shows where to click, shaded so that ``ink`` stands out."""
    shade = (0, 0, 0, 70) if max(ink) > 127 else (255, 255, 255, 110)
    return _centred(content, Image.new("RGBA", (side, side), shade))


def badge(text: str, side: int, colour: RGB, font: str | None) -> Image.Image:
    mask, draw, far = _canvas(side)
    draw.ellipse((0, 0, far, far), fill=255)
    number = render_text(text, round(0.62 * side), (20, 20, 20), font=font)
    return _centred(number, _coloured(mask, colour))


def loudspeaker(side: int, colour: RGB) -> Image.Image:
    mask, draw, far = _canvas(max(1, side))
    cone = ((0.05, 0.37), (0.25, 0.37), (0.5, 0.15), (0.5, 0.85), (0.25, 0.63), (0.05, 0.63))
    draw.polygon([(far * x, far * y) for x, y in cone], fill=255)
    for radius in (0.24, 0.44):
        near, away = far * (0.5 - radius), far * (0.5 + radius)
        draw.arc((near, near, away, away), -45, 45, fill=255, width=max(1, far // 16))
    return _coloured(mask, colour)


def _canvas(side: int) -> tuple[Image.Image, ImageDraw.ImageDraw, int]:
    mask = Image.new("L", (side * _FINE, side * _FINE))
    return mask, ImageDraw.Draw(mask), side * _FINE - 1


def _coloured(mask: Image.Image, colour: RGB) -> Image.Image:
    alpha = mask.reduce(_FINE)
    image = Image.new("RGBA", alpha.size, colour)
    image.putalpha(alpha)
    return image


def _centred(content: Image.Image, ground: Image.Image) -> Image.Image:
    left, top = (content.width - ground.width) // 2, (content.height - ground.height) // 2
    ground.alpha_composite(content.crop((left, top, left + ground.width, top + ground.height)))
    return ground
