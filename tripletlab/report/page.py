"""The frame of every report: sections of paragraphs, tables and figures on one offline page."""

import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2

from tripletlab.report.chart import Chart


@dataclass(frozen=True)
class Note:
    """A paragraph that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Headline:
    """The finding, in large type."""

    text: str


@dataclass(frozen=True)
class Facts:
    """A row of key figures, by name."""

    values: dict[str, str]


@dataclass(frozen=True)
class Items:
    """A list in small type, such as references."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Link:
    text: str
    href: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Each cell is text, a number, a `Link` or None."""
    caption: str = ""
    folded: bool = False
    """Whether the reader opens it by a click on the caption."""


@dataclass(frozen=True)
class Figure:
    name: str
    """The stem of its SVG file."""
    chart: Chart
    caption: str
    alt: str
    """What it shows, for a reader who cannot see it."""


Block = str | Note | Headline | Facts | Items | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def write_page(
    path: Path,
    title: str,
    sections: Sequence[Section],
    marks: Sequence[str] = (),
    subtitle: str = "",
) -> Path:
    """Write the page, and each of its figures into the folder ``figures`` beside it.

    ``marks`` are a few words each that qualify the whole page, such as "Simulated data".
    """
    sections = [section for section in sections if section.blocks]
    figures = [b for section in sections for b in section.blocks if isinstance(b, Figure)]
    files: dict[int, str] = {}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():  # an earlier analysis may have drawn figures that this one has not
        for name in re.findall(rb'<a href="(figures/[a-z0-9-]+\.svg)">SVG<', path.read_bytes()):
            (path.parent / name.decode()).unlink(missing_ok=True)
    for figure in figures:
        stem = re.sub("[^a-z0-9]+", "-", figure.name.lower()).strip("-")[:60]
        taken = f"figures/{stem}.svg" in files.values()
        files[id(figure)] = f"figures/{stem}-{len(files)}.svg" if taken else f"figures/{stem}.svg"
        target = path.parent / files[id(figure)]
        target.parent.mkdir(exist_ok=True)
        target.write_text(figure.chart.svg(figure.alt, standalone=True), encoding="utf-8")
    page = _template().render(
        title=title,
        subtitle=subtitle,
        marks=marks,
        sections=sections,
        pictures={key: symbol for f in figures for key, symbol in f.chart.pictures.items()},
        file_of=lambda figure: files[id(figure)],
    )
    path.write_text(page, encoding="utf-8", errors="replace")
    return path


def _cell(value: object) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:z.3f}".replace("-", "−")
    return str(value)


def _numeric_columns(table: Table) -> list[bool]:
    """Which columns to align on the right: after the first, those without words."""
    columns = zip(*table.rows, strict=True) if table.rows else [()] * len(table.header)
    wordless = [not any(re.search(r"[^\W\d]{2}", _cell(c)) for c in cells) for cells in columns]
    return [False, *wordless[1:]]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tripletlab.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cell=_cell, kind=lambda block: type(block).__name__, numeric_columns=_numeric_columns
    )
    return environment.get_template("page.html")
