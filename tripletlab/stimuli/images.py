"""Reads images as cameras and renderers save them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def read_image(path: Path) -> Image.Image:
    """The upright image in 8-bit RGBA."""
    image = _upright(path)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to white, not scale them
        return Image.fromarray(np.rint(255 * _fractions(image)).astype(np.uint8)).convert("RGBA")
    return image.convert("RGBA")


def read_luminance(path: Path) -> np.ndarray:
    """The upright image as fractions of the file's range, grey or RGB."""
    image = _upright(path)
    require_opaque(image)
    return _fractions(image)


def require_opaque(image: Image.Image) -> None:
    """Raise ValueError for an image that cannot be read as luminance."""
    if image.has_transparency_data and image.convert("RGBA").getchannel("A").getextrema()[0] != 255:
        raise ValueError("it has transparent parts, which have no luminance")


def _upright(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image)


def _fractions(image: Image.Image) -> np.ndarray:
    if not image.mode.startswith(("I", "F")):
        return np.asarray(image.convert("L" if image.mode in "1L" else "RGB")) / 255
    values = np.asarray(image) / (1 if image.mode == "F" else 65535)
    if not np.all((values >= 0) & (values <= 1)):
        raise ValueError("its values are neither 16-bit integers nor floats from 0 to 1")
    return values
