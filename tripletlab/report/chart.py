"""Charts, written straight to SVG.

A plotting library would take longer to import and lay out than the analysis takes to run. Plain
SVG also keeps every label as text, in any script, and lets each mark carry its own name.
"""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from tripletlab.report.axis import FONT_SIZE, Axis, shorten, text_width

INK, GREY, PALE = "#1d2329", "#6b747d", "#e6e9ec"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette for colour-blind readers, less its yellow, which fades on white."""
SHAPES = (
    "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0",
    "m-3.3-3.3h6.6v6.6h-6.6z",
    "m0-4.8l4.4 7.6h-8.8z",
    "m0-4.8l4.4 4.8l-4.4 4.8l-4.4-4.8z",
    "m0 4.8l4.4-7.6h-8.8z",
    "m-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
)
"""Series differ in shape as well as colour, so that they survive printing in grey."""
_BACKING = '<rect width="96" height="96" fill="#c9cdd1"/>'  # shows white shapes on clear ground
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def path(x: np.ndarray, y: np.ndarray) -> str:
    """Path data through these pixels, broken where one is missing."""
    known = np.isfinite(x + y)
    moves = np.where(np.r_[False, known[:-1]], "L", "M")[known]
    return "".join(f"{m}{a:.1f} {b:.1f}" for m, a, b in zip(moves, x[known], y[known], strict=True))


class Chart:
    """One pair of axes. ``width`` and ``height`` are those of the area between them, in pixels."""

    def __init__(
        self, x: Axis, y: Axis, width: float = 330, height: float = 220, grid: bool = True
    ) -> None:
        self.x, self.y, self.width, self.height = x, y, width, height
        self.pictures: dict[str, str] = {}
        """An SVG symbol for each picture, by id. A page holds each once for all its charts."""
        self._root = ElementTree.Element("g")
        self._left = 30 + max((text_width(text) for _, text in y.ticks), default=0)
        self._right, self._top, self._bottom = 16.0, 10.0, 42.0
        self._draw_axes(grid)

    @property
    def size(self) -> tuple[int, int]:
        """Of the whole drawing."""
        return (
            round(self._left + self.width + self._right),
            round(self._top + self.height + self._bottom),
        )

    def pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        across, down = self.width * self.x.fraction(x), self.height * (1 - self.y.fraction(y))
        across, down = np.broadcast_arrays(np.atleast_1d(across), down)
        return across, down

    def add(self, tag: str, text: str = "", name: str = "", **attributes: object) -> None:
        """Draw any SVG element, in pixels. Pointing at it shows ``name``."""
        element = ElementTree.SubElement(self._root, tag)
        for key, value in attributes.items():
            written = f"{round(value, 2):g}" if isinstance(value, float) else str(value)
            element.set(key.rstrip("_").replace("_", "-"), written)
        element.text = text
        if name:
            ElementTree.SubElement(element, "title").text = name

    def line(self, x: ArrayLike, y: ArrayLike, series: int = 0, faint: bool = False) -> None:
        width, opacity = (1, 0.35) if faint else (1.6, 1)
        d = path(*self.pixels(x, y))
        self.add(
            "path", d=d, fill="none", stroke=colour(series), stroke_width=width, opacity=opacity
        )

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        series: int = 0,
        names: Sequence[str] | None = None,
        small: bool = False,
    ) -> None:
        for index, (a, b) in enumerate(zip(*self.pixels(x, y), strict=True)):
            if np.isfinite(a + b):
                self._mark(a, b, series, names[index] if names is not None else "", small)

    def region(self, outlines: Sequence[ArrayLike], series: int = 0, name: str = "") -> None:
        """Shade the inside of these polygons, each (corners, 2). One within another is a hole."""
        d = "".join(path(*self.pixels(*np.transpose(outline))) + "z" for outline in outlines)
        self.add("path", name=name, d=d, fill=colour(series), opacity=0.18, fill_rule="evenodd")

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, series: int = 0) -> None:
        x, low, high = (np.asarray(part, dtype=float) for part in (x, low, high))
        self.region([np.c_[np.r_[x, x[::-1]], np.r_[low, high[::-1]]]], series)

    def whiskers(
        self,
        at: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        series: int = 0,
        horizontal: bool = False,
        width: float = 1.2,
    ) -> None:
        ends = [self.pixels(end, at) if horizontal else self.pixels(at, end) for end in (low, high)]
        rows = np.column_stack([*ends[0], *ends[1]])
        rows = rows[np.isfinite(rows).all(axis=1)]
        d = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*row) for row in rows)
        self.add("path", d=d, stroke=colour(series), stroke_width=width)

    def bars(self, x: ArrayLike, y: ArrayLike, series: int = 0, spacing: float = 1) -> None:
        """Bars from zero, whose centres lie ``spacing`` apart."""
        width = min(0.8 * spacing * self.width / (self.x.high - self.x.low), 48)
        base = self.pixels(0, 0)[1][0]
        tops = [(a, b) for a, b in zip(*self.pixels(x, y), strict=True) if np.isfinite(a + b)]
        d = "".join(f"M{a:.1f} {base:.1f}V{b:.1f}" for a, b in tops)
        self.add("path", d=d, stroke=colour(series), stroke_width=width)

    def rule(self, x: float | None = None, y: float | None = None, label: str = "") -> None:
        """A dashed line across the chart, at ``x`` or at ``y``."""
        (a,), (b,) = self.pixels(x or 0, y or 0)
        d = f"M0 {b:.1f}H{self.width}" if x is None else f"M{a:.1f} 0V{self.height}"
        self.add("path", d=d, stroke=GREY, stroke_dasharray="4 3")
        if label and x is None:
            self.add("text", label, x=6, y=b - 4, fill=GREY)
        elif label:
            self.add("text", label, x=a + 4, y=11, fill=GREY)

    def legend(self, series: Mapping[str, int]) -> None:
        """Name the series, in rows above the axes."""
        places, across, row = [], 0.0, 0
        for name in series:
            width = 26 + text_width(shorten(name))
            if across and across + width > self.width + self._right:
                across, row = 0.0, row + 1
            places.append((across, row))
            across += width
        self._top += 17 * (row + 1)
        for (name, number), (a, b) in zip(series.items(), places, strict=True):
            down = 17.0 * (b - row) - 14
            self._mark(a + 6, down, number)
            self.add("text", shorten(name), x=a + 15, y=down + 4)

    def picture(self, png: bytes, box: Sequence[float], name: str = "", **style: object) -> None:
        """Draw a PNG file inside ``box``: left, top, width and height in pixels."""
        key = "picture-" + hashlib.sha256(png).hexdigest()[:16]
        self.pictures[key] = (
            f'<symbol id="{key}" viewBox="0 0 96 96">{_BACKING}<image width="96" height="96" '
            f'xlink:href="data:image/png;base64,{base64.b64encode(png).decode()}"/></symbol>'
        )
        place = dict(zip(("x", "y", "width", "height"), map(float, box), strict=True))
        self.add("use", "", name, **{"xlink:href": f"#{key}"}, **place, **style)

    def svg(self, alt: str, standalone: bool = False) -> str:
        """The markup. Unless ``standalone``, the page around it must define the `pictures`."""
        width, height = self.size
        root = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "xmlns:xlink": "http://www.w3.org/1999/xlink",
                "viewBox": f"0 0 {width} {height}",
                "width": str(width),
                "height": str(height),
                "font-family": "Helvetica, Arial, sans-serif",
                "font-size": str(FONT_SIZE),
                "fill": INK,
                "role": "img",
                "aria-label": alt,
            },
        )
        self._root.set("transform", f"translate({self._left:.0f} {self._top:.0f})")
        root.append(self._root)
        markup = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
        symbols = "".join(self.pictures.values()) if standalone else ""
        return f"{markup.removesuffix('</svg>')}{symbols}</svg>"

    def _mark(self, x: float, y: float, series: int, name: str = "", small: bool = False) -> None:
        shape = SHAPES[series % len(SHAPES)]
        place = f"translate({x:.1f} {y:.1f})" + (" scale(.55)" if small else "")
        self.add("path", name=name, d=f"M0 0{shape}", transform=place, fill=colour(series))

    def _draw_axes(self, grid: bool) -> None:
        widest = max((text_width(text) for _, text in self.x.ticks), default=0)
        upright = widest * len(self.x.ticks) < self.width
        if not upright:
            self._bottom += widest - 10
        for value, text in self.x.ticks:
            a, b = self.width * float(self.x.fraction(value)), self.height + 17.0
            self.add("path", d=f"M{a:.1f} {self.height}v4", stroke=GREY)
            if upright:
                self.add("text", text, x=a, y=b, text_anchor="middle")
            else:
                turned = f"translate({a + 4:.1f} {b - 9:.1f}) rotate(-90)"
                self.add("text", text, transform=turned, text_anchor="end")
        for value, text in self.y.ticks:
            b = self.height * (1 - float(self.y.fraction(value)))
            self.add("path", d=f"M-4 {b:.1f}H{self.width * grid}", stroke=PALE if grid else GREY)
            self.add("text", text, x=-8, y=b + 4, text_anchor="end")
        self.add("path", d=f"M0 0V{self.height}H{self.width}", fill="none", stroke=GREY)
        below = self.height + self._bottom - 6
        label = shorten(self.x.label, 52)
        self.add("text", label, x=self.width / 2, y=below, text_anchor="middle")
        turned = f"translate({13 - self._left:.0f} {self.height / 2:.0f}) rotate(-90)"
        self.add("text", shorten(self.y.label, 40), transform=turned, text_anchor="middle")
