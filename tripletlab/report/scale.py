"""The scale: the stimuli themselves as markers, and the scale against stimulus parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.layouts import (
    MOST_SERIES,
    NAMED_ROWS,
    Parameters,
    classes,
    name_series,
    plane_chart,
)
from tripletlab.report.markers import draw_markers, picture_size
from tripletlab.report.page import Figure, Table
from tripletlab.report.words import counted, listed

MOST_PLANES = 5
MOST_PARAMETERS = 4
WIDE = 800

Scale = Mapping[str, Any]
"""``labels`` and ``values`` (stimuli, dimensions); ``low`` and ``high`` like them, or None."""


def scale_figures(
    scale: Scale,
    parameters: Parameters,
    thumbnails: Mapping[str, bytes],
    interval: str = "90% intervals",
    curves: Sequence[Mapping[str, Any]] = (),
) -> list[Figure]:
    """All figures of a scale. ``interval`` names what ``low`` and ``high`` are."""
    dimensions = len(scale["values"][0])
    if dimensions == 1:
        figures = [_ladder(scale, parameters, thumbnails, interval)]
    else:
        figures = [_map(scale, parameters, thumbnails, plane) for plane in planes(dimensions)]
    for name in list(_numeric(parameters))[:MOST_PARAMETERS]:
        for dimension in range(min(dimensions, 3)):
            own = [c for c in curves if (c["parameter"], c["dimension"]) == (name, dimension + 1)]
            figures.append(_against(scale, parameters, name, dimension, interval, own))
    return figures


def planes(dimensions: int) -> list[tuple[int, int]]:
    """Pairs of dimensions to draw: all three views of a solid, and beyond it each one once."""
    if dimensions == 3:
        return [(0, 1), (0, 2), (1, 2)]
    pairs = [(a, a + 1) if a + 1 < dimensions else (0, a) for a in range(0, dimensions, 2)]
    return pairs[:MOST_PLANES]


def extremes_table(scale: Scale) -> Table:
    """What each dimension runs between, as a help in naming it."""
    labels = np.array(scale["labels"], dtype=object)
    count = max(1, min(4, len(labels) // 3))
    rows = [
        [
            str(number),
            listed(list(labels[order[:count]])),
            listed(list(labels[order[::-1][:count]])),
        ]
        for number, order in enumerate(np.argsort(scale["values"], axis=0).T, start=1)
    ]
    caption = "The stimuli at the ends of each dimension, the most extreme first."
    return Table(["Dimension", "Low end", "High end"], rows, caption)


def _numeric(parameters: Parameters) -> dict[str, np.ndarray]:
    """The numeric parameters that vary."""
    return {
        name: np.array(column, dtype=float)
        for name, column in parameters.items()
        if name != "class"
        and all(value is None or isinstance(value, int | float | np.number) for value in column)
        and len({value for value in column if value is not None and value == value}) > 1
    }


def _bounds(scale: Scale, dimension: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values of one dimension with their lower and upper ends, or thrice if there are none."""
    keys = ["values"] * 3 if scale.get("low") is None else ["values", "low", "high"]
    values, low, high = (np.array(scale[key], dtype=float)[:, dimension] for key in keys)
    return values, low, high


def _ladder(
    scale: Scale, parameters: Parameters, thumbnails: Mapping[str, bytes], interval: str
) -> Figure:
    labels = np.array(scale["labels"], dtype=object)
    values, low, high = _bounds(scale, 0)
    order = np.argsort(values, kind="stable")
    rank, count = np.argsort(order), len(labels)
    if count <= NAMED_ROWS:
        pitch = np.clip(460 / count, 24, 54) if thumbnails else np.clip(260 / count, 17, 30)
        x = Axis.numeric("Scale value", low, high, values, margin=0.11 if thumbnails else 0.04)
        chart = Chart(x, Axis.named("", list(labels[order])), 660, round(pitch * (count + 0.2)))
    else:
        y = Axis.numeric("Rank", [1, count], whole=True)
        chart = Chart(Axis.numeric("Scale value", low, high, values), y, WIDE, min(6 * count, 820))
        rank = rank + 1
    groups = classes(parameters, count)
    name_series(chart, groups)
    for series, members in enumerate(groups.values()):
        chart.whiskers(rank[members], low[members], high[members], series, horizontal=True)
        chart.points(values[members], rank[members], series, list(labels[members]), count > 100)
    (left, row), (right, _) = chart.pixels(np.fmin(low, values), rank), chart.pixels(high, rank)
    if count > NAMED_ROWS:
        whiskers = np.column_stack([left - 2, row - 1, right + 2, row + 1])
        points = np.column_stack(chart.pixels(values, rank))
        size = 1.2 * picture_size(chart, count)
        draw_markers(chart, points, list(labels), thumbnails, whiskers, size)
    else:
        for label, a, b in zip(labels, left, row, strict=True):
            if label in thumbnails:
                box = (a - pitch - 4, b - pitch / 2 + 1, pitch - 2, pitch - 2)
                chart.picture(thumbnails[label], box, label, class_="stimulus")
    lines = f" Lines are {interval}." if scale.get("low") is not None else ""
    return Figure(
        "scale",
        chart,
        f"The scale. The closer two stimuli lie along it, the more alike they were judged.{lines}",
        f"{counted(count, 'stimulus', 'stimuli')} on one dimension, from low to high: "
        f"{listed(list(labels[order]), 12)}.",
    )


def _map(
    scale: Scale, parameters: Parameters, thumbnails: Mapping[str, bytes], plane: tuple[int, int]
) -> Figure:
    labels = np.array(scale["labels"], dtype=object)
    whole = np.array(scale["values"], dtype=float)
    values, count = whole[:, plane], len(labels)
    names = [f"Dimension {dimension + 1}" for dimension in plane]
    small = plane != (0, 1) and count <= NAMED_ROWS
    height = 340 if small else float(np.clip(380 + 4 * count, 420, 820))
    chart = plane_chart(values, names, 360 if small else min(WIDE, 1.3 * height), height)
    groups = classes(parameters, count)
    name_series(chart, groups)
    points = np.column_stack(chart.pixels(*values.T))
    frames = {i: series for series, members in enumerate(groups.values()) for i in members}
    for series, members in enumerate(groups.values()):
        across, up = values[members].T
        chart.points(across, up, series, list(labels[members]), count > 60 or bool(thumbnails))
    draw_markers(
        chart, points, list(labels), thumbnails, frames=frames if len(groups) > 1 else None
    )
    name, caption, caveat = "scale", "The scale.", ""
    if whole.shape[1] > 2:
        name = f"scale-{plane[0] + 1}-{plane[1] + 1}"
        caption = f"The scale, seen in dimensions {plane[0] + 1} and {plane[1] + 1}."
        caveat = ", though they may differ in the other dimensions"
    if plane == (0, 1):
        caption += (
            f" The closer two stimuli lie, the more alike they were judged{caveat}. "
            "A line ties any displaced marker to its point."
        )
    first, last = labels[values.argmin(axis=0)], labels[values.argmax(axis=0)]
    return Figure(
        name,
        chart,
        caption,
        f"A map of {count:,} stimuli. {names[0]} runs from {first[0]} to {last[0]}, "
        f"{names[1].lower()} from {first[1]} to {last[1]}.",
    )


def _against(
    scale: Scale,
    parameters: Parameters,
    name: str,
    dimension: int,
    interval: str,
    curves: Sequence[Mapping[str, Any]],
) -> Figure:
    labels = np.array(scale["labels"], dtype=object)
    numeric = _numeric(parameters)
    x = numeric.pop(name)
    values, low, high = _bounds(scale, dimension)
    groups = _lines(numeric, len(labels)) or classes(parameters, len(labels))
    series_of = {int(i): series for series, members in enumerate(groups.values()) for i in members}
    bands = [(c, np.array(c["mean"]), 2 * np.array(c["sd"])) for c in curves]
    reach = [mean + sign * width for _, mean, width in bands for sign in (-1, 1)]
    across = Axis.numeric(name, x, *(c["x"] for c in curves), margin=0 if curves else 0.06)
    what = "Scale value" if len(scale["values"][0]) == 1 else f"Dimension {dimension + 1}"
    chart = Chart(across, Axis.numeric(what, values, low, high, *reach))
    name_series(chart, groups)
    for curve, mean, width in bands:
        own = {series_of.get(stimulus, 0) for stimulus in curve["stimuli"]}
        series = own.pop() if len(own) == 1 else 0
        chart.band(curve["x"], mean - width, mean + width, series)
        chart.line(curve["x"], mean, series)
    for series, members in enumerate(groups.values()):
        members = members[np.argsort(x[members])]
        if not bands and len(set(x[members])) == len(members) <= NAMED_ROWS:
            chart.line(x[members], values[members], series)
        chart.whiskers(x[members], low[members], high[members], series)
        chart.points(x[members], values[members], series, list(labels[members]), len(x) > 60)
    caption = f"{what} against {name}"
    caption += f", with {interval}." if scale.get("low") is not None else "."
    if bands:
        caption += " Curves interpolate the scale, ± 2 standard deviations."
    first, last = np.nanargmin(x), np.nanargmax(x)
    return Figure(
        f"dimension-{dimension + 1}-against-{name}",
        chart,
        caption,
        f"{what} against {name}: {values[first]:.2f} at {x[first]:g}, "
        f"and {values[last]:.2f} at {x[last]:g}.",
    )


def _lines(others: Mapping[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
    """Group the stimuli by their other parameters, if those take only a few values."""
    others = {name: x for name, x in others.items() if np.isfinite(x).all()}
    keys = [", ".join(f"{name} {x[i]:g}" for name, x in others.items()) for i in range(count)]
    if not others or len(set(keys)) > min(MOST_SERIES, count - 1):
        return {}
    order = np.lexsort(list(others.values())[::-1])
    return {keys[i]: np.flatnonzero(np.array(keys) == keys[i]) for i in order}
