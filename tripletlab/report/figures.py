"""A report's figures: drawn once by matplotlib, and saved for the page, as SVG and as PDF."""

import io
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from xml.etree import ElementTree

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.text import Text

from tripletlab.plots.drawing import NAMES, NAVY
from tripletlab.plots.text import is_western, printable

STYLE = {
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#6b747d",
    "axes.prop_cycle": f"cycler(color=['{NAVY}'])",
    "axes.unicode_minus": False,  # PDF's standard fonts lack the sign
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # or matplotlib measures the axes again, to place a title
    "lines.linewidth": 1.2,
    "image.composite_image": False,
    "savefig.dpi": 192,  # of pictures
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "tripletlab",  # the same figure gives the same file
    "pdf.fonttype": 42,
}
_SVG = "{http://www.w3.org/2000/svg}"
_MARKS = {f"{_SVG}{tag}" for tag in ("use", "text", "image")}

# Matplotlib calls the standard Helvetica "medium", and logs a warning at each size of it.
logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: "for Helvetica, now using medium" not in record.getMessage()
)


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    """The stem of its files."""
    draw: Callable[[Axes], object]
    caption: str
    alt: str
    """What it shows, for a reader who cannot see it."""
    size: tuple[float, float] = (3.4, 2.2)
    """Of the axes, in inches."""


class Drawn(NamedTuple):
    markup: str
    """For the page: with the alt text, and with a name on each mark."""
    files: dict[str, bytes]
    """By extension."""
    wide: bool


def render(figure: Figure) -> Drawn:
    """Draw it in the report's style, whatever the user's settings of matplotlib are."""
    with matplotlib.style.context(["default", STYLE]):
        drawing = matplotlib.figure.Figure(figure.size, dpi=72)
        FigureCanvasSVG(drawing)
        ax = drawing.add_axes((0, 0, 1, 1))
        ax.locator_params(nbins=5 if figure.size[0] < 4 else 8)  # ticks take most of the time
        figure.draw(ax)
        return _save(drawing, figure.alt)


def _save(drawing: matplotlib.figure.Figure, alt: str) -> Drawn:
    names: dict[str, Sequence[str]] = {}
    for artist in drawing.axes[0].get_children():
        if len(NAMES.get(artist, ())):
            artist.set_gid(gid := f"named-{len(names)}")
            names[gid] = NAMES[artist]
    box = drawing.get_tightbbox(RendererSVG(0, 0, io.StringIO())).padded(0.1)

    def saved(extension: str, metadata: dict[str, Any]) -> bytes:
        file = io.BytesIO()
        drawing.savefig(file, format=extension, bbox_inches=box, metadata=metadata)
        return file.getvalue()

    svg = saved("svg", dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    # Embedding a font takes longer than all the rest, and Western letters need none.
    letters = "".join(text.get_text() for text in drawing.findobj(Text))
    with matplotlib.rc_context({"pdf.use14corefonts": is_western(letters)}):
        pdf = saved("pdf", {"CreationDate": None})
    return Drawn(_markup(svg, names, alt), {"svg": svg, "pdf": pdf}, box.width > 4.9)


def _markup(svg: bytes, names: dict[str, Sequence[str]], alt: str) -> str:
    root = ElementTree.fromstring(svg)
    root.attrib |= {"role": "img", "aria-label": printable(alt)}
    for group in root.findall(f".//{_SVG}g[@id]"):
        marks = (element for element in group.iter() if element.tag in _MARKS)
        own = names.get(group.attrib.pop("id"), ())  # ids would repeat from figure to figure
        for name, mark in list(zip(own, marks, strict=False)):
            ElementTree.SubElement(mark, "title").text = printable(name)
    for element in root.iter():  # HTML has no namespaces
        element.tag = element.tag.removeprefix(_SVG)
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return ElementTree.tostring(root, encoding="unicode")


@cache
def warm_up() -> None:
    """Load matplotlib's writers and fonts, so that the first report does not wait for them."""
    render(Figure("warm-up", lambda ax: ax.plot([0, 1]), "", ""))
