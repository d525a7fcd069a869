"""Ways of laying stimuli out that several figures share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart

NAMED_ROWS = 40
"""Up to this many stimuli can each have their name on an axis."""
MOST_SERIES = 7

Parameters = Mapping[str, Sequence[Any]]


def plane_chart(
    extent: np.ndarray, names: Sequence[str], width: float, most_height: float, margin: float = 0.1
) -> Chart:
    """A chart that holds these points, (points, 2), with a unit equally long on both axes."""
    centre = (extent.max(axis=0) + extent.min(axis=0)) / 2
    span = np.maximum(np.ptp(extent, axis=0), 1e-9) * (1 + 2 * margin)
    per_unit = min(width / span[0], most_height / span[1])
    height = max(per_unit * span[1], most_height / 2)
    half = np.array([width, height]) / per_unit / 2
    x, y = (Axis.numeric(names[k], centre[k] + [-half[k], half[k]], margin=0) for k in (0, 1))
    return Chart(x, y, width, round(height), grid=False)


def classes(parameters: Parameters, count: int) -> dict[str, np.ndarray]:
    """The stimuli of each class, or all under an empty name if classes are none or too many."""
    column = np.array(["none" if c is None else str(c) for c in parameters.get("class", ())])
    names = list(dict.fromkeys(column.tolist()))
    if not 1 < len(names) <= MOST_SERIES:
        return {"": np.arange(count)}
    return {name: np.flatnonzero(column == name) for name in names}


def name_series(chart: Chart, groups: Mapping[str, np.ndarray]) -> None:
    if len(groups) > 1:
        chart.legend({name: series for series, name in enumerate(groups)})


def ranked_chart(measure: str, labels: Sequence[str], values: ArrayLike) -> Chart:
    """A dot for each stimulus, in ascending order of its value."""
    values = np.asarray(values, dtype=float)
    order = np.argsort(values, kind="stable")
    names, at = [labels[i] for i in order], np.arange(len(order))
    y = Axis.numeric(measure, values, [0])
    if len(order) <= NAMED_ROWS:
        chart = Chart(Axis.named("", names), y, max(330, 18 * len(order)), 180)
    else:
        at = at + 1
        chart = Chart(Axis.numeric("Stimuli in ascending order", at, whole=True), y, height=180)
    chart.points(at, values[order], 0, names, small=len(order) > NAMED_ROWS)
    return chart
