"""The kinds of stimulus. Each is a label and a way to get its content; displays do the drawing."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from PIL import Image

from tripletlab.stimuli.images import read_image

THUMBNAIL_PIXELS = 96
VIDEO_SCALING = "lanczos+accurate_rnd+full_chroma_int"
"""FFmpeg's flags for converting frames. Its quick default is two levels too dark, and tinted."""


@dataclass(frozen=True, eq=False)
class Stimulus(ABC):
    """Something to present. Each kind is a subclass.

    Parameters
    ----------
    label
        Its name in tables and reports.
    """

    label: str

    kind: ClassVar[str]
    one_at_a_time: ClassVar[bool] = False
    """True for what cannot be laid out side by side, such as sounds."""

    @abstractmethod
    def content(self) -> bytes:
        """Bytes that change whenever what the observer would get changes."""

    def fingerprint(self) -> str:
        """A hash of `content`, which must be unchanged to resume or pool sessions."""
        return hashlib.sha256(self.content()).hexdigest()

    @property
    def linear(self) -> bool:
        """Whether its values are linear light, which the display has to linearise."""
        return False

    def thumbnail(self) -> Image.Image | None:
        """A small picture for the report, or None to use the label."""
        return None


@dataclass(frozen=True, eq=False)
class Picture(Stimulus):
    """An image in display values, shown as it is.

    Parameters
    ----------
    label
        Its name in tables and reports.
    source
        The image or its file.
    """

    source: Path | Image.Image
    kind = "image"

    def image(self) -> Image.Image:
        """The upright 8-bit RGBA image. A file is decoded on every call."""
        if isinstance(self.source, Path):
            return read_image(self.source)
        return self.source.convert("RGBA")

    def content(self) -> bytes:
        return self.source.read_bytes() if isinstance(self.source, Path) else self.image().tobytes()

    def thumbnail(self) -> Image.Image:
        return self._thumbnail

    @cached_property
    def _thumbnail(self) -> Image.Image:
        return _shrunk(self.image())


@dataclass(frozen=True, eq=False)
class Luminance(Stimulus):
    """An image in linear light, which the display linearises with its calibration.

    Parameters
    ----------
    label
        Its name in tables and reports.
    values
        (rows, columns) or (rows, columns, 3), row 0 on top; 0 to 1 spans the display's range.
    """

    values: np.ndarray
    kind = "luminance"

    @property
    def linear(self) -> bool:
        return True

    def content(self) -> bytes:
        return self.values.tobytes()

    def thumbnail(self) -> Image.Image:
        return _shrunk(Image.fromarray(np.rint(255 * self.values ** (1 / 2.2)).astype(np.uint8)))


@dataclass(frozen=True, eq=False)
class Colour(Stimulus):
    """A uniform patch.

    Parameters
    ----------
    label
        Its name in tables and reports.
    rgb
        Display values from 0 to 255.
    """

    rgb: tuple[int, int, int]
    kind = "colour"

    def content(self) -> bytes:
        return bytes(self.rgb)

    def thumbnail(self) -> Image.Image:
        return Image.new("RGB", (THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), self.rgb)


@dataclass(frozen=True, eq=False)
class Word(Stimulus):
    """The label itself, as text.

    Parameters
    ----------
    label
        The word or short phrase.
    """

    kind = "word"

    def content(self) -> bytes:
        return self.label.encode()


@dataclass(frozen=True, eq=False)
class Sound(Stimulus):
    """A sound, played once for each showing.

    Parameters
    ----------
    label
        Its name in tables and reports.
    samples
        (samples, channels) float32 from -1 to 1.
    rate
        Samples per second.
    """

    samples: np.ndarray
    rate: int
    kind = "sound"
    one_at_a_time = True

    def content(self) -> bytes:
        return str(self.rate).encode() + self.samples.tobytes()


@dataclass(frozen=True, eq=False)
class Video(Stimulus):
    """A video, silent and looped.

    Parameters
    ----------
    label
        Its name in tables and reports.
    path
        Its file.
    first_frame
        Shown in previews and in the report.
    luminance
        Whether its values are linear light, not display values.
    """

    path: Path
    first_frame: Image.Image
    luminance: bool = False
    kind = "video"

    @property
    def linear(self) -> bool:
        return self.luminance

    def still(self) -> Picture | Luminance:
        """The first frame, as a stimulus of its own."""
        if self.luminance:
            return Luminance(self.label, np.asarray(self.first_frame.convert("RGB")) / 255)
        return Picture(self.label, self.first_frame)

    def content(self) -> bytes:
        return self.path.read_bytes() + (b"luminance" if self.luminance else b"")

    def thumbnail(self) -> Image.Image:
        return self.still().thumbnail()


def _shrunk(image: Image.Image) -> Image.Image:
    image.thumbnail((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
    return image
