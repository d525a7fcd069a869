"""Stimuli as markers: each picture or label as near to its point as it can be without overlap."""

from collections.abc import Mapping, Sequence

import numpy as np

from tripletlab.report.axis import FONT_SIZE, shorten, text_width
from tripletlab.report.chart import GREY, Chart, colour

MOST_MARKERS = 400
"""Beyond this, markers would be too small to recognise, and stimuli are drawn as dots."""
CELL = 3
"""Pixels. Markers are placed on a grid this fine."""
GAP = 2
COVER = 0.14
"""The share of a chart that pictures may fill. More would push them far from their points."""


def place(
    wanted: np.ndarray, sizes: np.ndarray, room: tuple[float, float], keep_clear: np.ndarray
) -> np.ndarray:
    """The centre of each box, (boxes, 2), at the free spot nearest to where it is ``wanted``.

    ``keep_clear`` holds rectangles as (left, top, right, bottom). A box that finds no room is NaN.
    """
    taken = np.zeros((int(room[0] // CELL), int(room[1] // CELL)), dtype=bool)
    for left, top, right, bottom in np.maximum(keep_clear // CELL, 0).astype(int):
        taken[left : right + 1, top : bottom + 1] = True
    centres = np.full(wanted.shape, np.nan)
    crowding = (np.abs(wanted[:, None] - wanted) < 2 * sizes.mean(axis=0)).all(axis=2).sum(axis=1)
    for box in np.argsort(-crowding, kind="stable"):  # crowds first, so that they spread evenly
        cells = np.ceil((sizes[box] + GAP) / CELL).astype(int)
        ideal = wanted[box] / CELL - cells / 2
        for reach in (12, 48, max(taken.shape) * 2):
            corner = _nearest_free(taken, cells, ideal, reach)
            if corner is not None:
                taken[corner[0] : corner[0] + cells[0], corner[1] : corner[1] + cells[1]] = True
                centres[box] = (corner + cells / 2) * CELL
                break
    return centres


def _nearest_free(
    taken: np.ndarray, cells: np.ndarray, ideal: np.ndarray, reach: int
) -> np.ndarray | None:
    """The corner of the nearest empty block of ``cells`` within ``reach`` of ``ideal``."""
    start = np.maximum(ideal - reach, 0).astype(int)
    stop = np.maximum(ideal + reach + cells, 0).astype(int)
    window = taken[start[0] : stop[0], start[1] : stop[1]]
    sums = np.zeros(np.add(window.shape, 1), dtype=np.int32)
    sums[1:, 1:] = window.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    w, h = cells
    free = np.argwhere(sums[w:, h:] + sums[:-w, :-h] == sums[:-w, h:] + sums[w:, :-h]) + start
    return free[np.argmin(((free - ideal) ** 2).sum(axis=1))] if len(free) else None


def picture_size(chart: Chart, count: int) -> float:
    return min(56.0, float(np.sqrt(COVER * chart.width * chart.height / count)))


def draw_markers(
    chart: Chart,
    points: np.ndarray,
    labels: Sequence[str],
    thumbnails: Mapping[str, bytes],
    keep_clear: np.ndarray | None = None,
    size: float | None = None,
    frames: Mapping[int, int] | None = None,
) -> None:
    """Draw each stimulus at its point, (stimuli, 2) in pixels, or beside it with a line to it.

    A picture may cover its own point; a label, and anything in ``keep_clear``, stay clear.
    ``frames`` gives, by stimulus, the series in whose colour to frame its picture.
    """
    if len(labels) > MOST_MARKERS:
        return
    side = size or picture_size(chart, len(labels))
    texts = [shorten(label, 24 if len(labels) <= 60 else 14) for label in labels]
    area = sum(text_width(text, 1) for text in texts) * 1.2
    font = float(
        np.clip(np.sqrt(1.3 * COVER * chart.width * chart.height / area), 8, FONT_SIZE + 1)
    )
    pictured = np.array([label in thumbnails for label in labels])
    sizes = np.array([(text_width(text, font), 1.2 * font) for text in texts])
    sizes[pictured] = side
    if keep_clear is None:
        keep_clear = np.hstack([points - 3, points + 3])[~pictured]
    centres = place(points, sizes, (chart.width, chart.height), keep_clear)
    placed = np.flatnonzero(np.isfinite(centres[:, 0]))
    edges = np.clip(points, centres - sizes / 2, centres + sizes / 2)
    leaders = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*points[i], *edges[i]) for i in placed)
    chart.add("path", d=leaders, stroke=GREY, stroke_width=0.6, opacity=0.7)
    for i in placed:
        (x, y), label = centres[i], labels[i]
        if pictured[i]:
            box = (x - side / 2, y - side / 2, side, side)
            if frames:
                outline = "M{:.1f} {:.1f}h{:.1f}v{:.1f}H{:.1f}z".format(*box, box[0])
                chart.add("path", d=outline, fill=colour(frames[i]))
                box = (box[0] + side / 12, box[1] + side / 12, side * 5 / 6, side * 5 / 6)
            chart.picture(thumbnails[label], box, label, class_="stimulus")
        else:
            style = {"text_anchor": "middle", "font_size": font, "class_": "stimulus"}
            chart.add("text", texts[i], label, x=x, y=y + 0.35 * font, **style)
