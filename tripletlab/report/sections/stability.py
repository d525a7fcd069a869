"""How firmly the answers pin each stimulus down."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.layouts import NAMED_ROWS, classes, name_series, plane_chart, ranked_chart
from tripletlab.report.markers import draw_markers
from tripletlab.report.page import Block, Figure, Note, Table
from tripletlab.report.sections import Results
from tripletlab.report.words import listed, quoted


def stability_blocks(results: Results) -> list[Block]:
    stability = results["stability"]
    if not stability:
        return []
    blocks: list[Block] = [Note(note) for note in stability["notes"]]
    if not stability["converged"]:
        return blocks
    count = max(1, min(3, len(stability["labels"]) // 3))
    most, least = (quoted(stability[key][:count]) for key in ("most_stable", "least_stable"))
    text = f"The answers place {most} most firmly, and {least} least."
    if (noise := stability["noise"]) and not results["violations"]:
        kind = "proportional to" if noise["weber"] > 0.5 else "independent of"
        text += (
            f" The fitted observer lapses on {noise['lapse']:.1%} of trials, with noise that is "
            f"more nearly {kind} the distance between stimuli."
        )
    blocks.append(text)
    if stability["regions"]:
        blocks.append(_region_figure(stability, results["parameters"]))
    if stability["class_regions"]:
        blocks.append(_class_figure(stability, results["parameters"]))
    blocks.append(_spread_figure(stability))
    if stability["above"] and results["dimension"] == 1:
        blocks += _order_blocks(stability)
    return blocks


def _plane(stability: dict[str, Any], regions: Sequence[Sequence[Any]]) -> Chart:
    corners = [np.array(polygon) for region in regions for polygon in region]
    extent = np.vstack([np.array(stability["scale"])[:, :2], *corners])
    height = 420 if len(stability["labels"]) <= 12 else 560
    return plane_chart(extent, ["Dimension 1", "Dimension 2"], 1.3 * height, height, margin=0.05)


def _region_figure(stability: dict[str, Any], parameters: Mapping[str, Any]) -> Figure:
    labels, regions = stability["labels"], stability["regions"]
    values = np.array(stability["scale"])[:, :2]
    chart = _plane(stability, regions["90"])
    groups = classes(parameters, len(labels))
    name_series(chart, groups)
    crowded = len(labels) > 60
    for series, members in enumerate(groups.values()):
        for stimulus in members:
            for level in ["90"] if crowded else ["90", "50"]:
                chart.region(regions[level][stimulus], series, labels[stimulus])
    for series, members in enumerate(groups.values()):
        x, y = values[members].T
        chart.points(x, y, series, [labels[i] for i in members], small=True)
    if len(labels) <= NAMED_ROWS:
        draw_markers(chart, np.column_stack(chart.pixels(*values.T)), labels, {})
    shares = "90%" if crowded else "50% (dark) and 90% (pale)"
    return Figure(
        "regions",
        chart,
        f"Where each stimulus lies with a probability of {shares}.",
        f"A region of uncertainty around each of {len(labels):,} stimuli. "
        f"{stability['least_stable'][0]} is the least certain.",
    )


def _class_figure(stability: dict[str, Any], parameters: Mapping[str, Any]) -> Figure:
    regions, values = stability["class_regions"], np.array(stability["scale"])[:, :2]
    chart = _plane(stability, [levels["95"] for levels in regions.values()])
    chart.legend({name: series for series, name in enumerate(regions)})
    for series, (name, levels) in enumerate(regions.items()):
        for outlines in levels.values():
            chart.region(outlines, series, name)
        members = [i for i, own in enumerate(parameters["class"]) if str(own) == name]
        x, y = values[members].T
        chart.points(x, y, series, [stability["labels"][i] for i in members], len(values) > 60)
    return Figure(
        "class-regions",
        chart,
        "The regions that hold 65% (dark) and 95% (pale) of each class, uncertainty included.",
        f"The regions of the classes {listed(list(regions))} in dimensions 1 and 2.",
    )


def _spread_figure(stability: dict[str, Any]) -> Figure:
    spread = stability["spread"]
    return Figure(
        "spread",
        ranked_chart("Spread (scale units)", stability["labels"], spread),
        "How far each stimulus moves among the scales that the answers allow (root mean square).",
        f"The spread runs from {min(spread):.2f} for {stability['most_stable'][0]} "
        f"to {max(spread):.2f} for {stability['least_stable'][0]}.",
    )


def _order_blocks(stability: dict[str, Any]) -> list[Block]:
    labels, above = stability["labels"], stability["above"]
    order = np.argsort(np.array(stability["scale"])[:, 0]).tolist()
    steps = [(labels[high], labels[low], above[high][low]) for low, high in pairwise(order)]
    chances = [100 * chance for _, _, chance in steps]
    at = np.arange(1, len(steps) + 1)
    chart = Chart(
        Axis.numeric("Step along the scale", at, whole=True),
        Axis.numeric("Probability of this order (%)", chances, [50, 100]),
        height=180,
    )
    chart.rule(y=50)
    names = [f"{high} above {low}: {chance:.0%}" for high, low, chance in steps]
    chart.points(at, chances, 0, names, small=len(steps) > NAMED_ROWS)
    figure = Figure(
        "order",
        chart,
        "The probability that each stimulus truly lies above its lower neighbour.",
        f"The order of neighbours has a probability of {min(chances):.0f}% to {max(chances):.0f}%.",
    )
    rows = [[high, low, f"{chance:.0%}"] for high, low, chance in steps]
    caption = "The probability of each step; results.json has every pair"
    return [figure, Table(["Stimulus", "Lies above", "Probability"], rows, caption, folded=True)]
