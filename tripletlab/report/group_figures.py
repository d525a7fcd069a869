"""The figures of the group's page."""

from collections.abc import Sequence

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.layouts import MOST_SERIES, NAMED_ROWS
from tripletlab.report.page import Figure
from tripletlab.report.sections import Results
from tripletlab.report.words import listed, p_text

MOST_DIMENSIONS = 3
MOST_LINES = 100
WIDE = 760


def _value_name(dimension: int, dimensions: int) -> str:
    return "Scale value" if dimensions == 1 else f"Dimension {dimension + 1}"


def _by_stimulus(labels: Sequence[str], order: np.ndarray, y: Axis) -> tuple[Chart, list[str]]:
    """A chart with the stimuli side by side in this order, at 0, 1, 2 and so on."""
    names, title = [labels[index] for index in order], "Stimuli in the order of the mean scale"
    x = Axis.numeric(title, [0, len(names) - 1], whole=True, margin=0.02)
    return Chart(Axis.named(title, names) if len(names) <= NAMED_ROWS else x, y, WIDE), names


def overlay_figures(group: Results) -> list[Figure]:
    """Every observer's aligned scale behind the mean."""
    aligned = np.array([group["aligned"][who] for who in group["in_mean"]])
    mean = np.array(group["scale"]["values"])
    figures = []
    for k in range(min(group["dimension"], MOST_DIMENSIONS)):
        what, order = _value_name(k, group["dimension"]), np.argsort(mean[:, k])
        y = Axis.numeric(what, aligned[..., k])
        (chart, names), at = _by_stimulus(group["scale"]["labels"], order, y), range(len(order))
        chart.legend({"mean": 0, "each observer": 1})
        for scale in aligned[:MOST_LINES]:
            chart.line(at, scale[order, k], 1, faint=True)
        chart.line(at, mean[order, k])
        chart.points(at, mean[order, k], 0, names, small=len(names) > NAMED_ROWS)
        whose = f"the first {MOST_LINES}" if len(aligned) > MOST_LINES else "all"
        caption = f"{what} of the mean, and of {whose} aligned scales in it."
        spread = np.median(aligned[..., k].std(axis=0))
        alt = f"{caption} They scatter around it with a standard deviation of about {spread:.2f}."
        figures.append(Figure(f"observers-dimension-{k + 1}", chart, caption, alt))
    return figures


def _strips(
    chart: Chart, columns: Sequence[Sequence[float]], names: Sequence[Sequence[str]]
) -> None:
    """A dot for each observer in each column, side by side, with a line at the median."""
    for place, (values, who) in enumerate(zip(columns, names, strict=True)):
        chart.points(place + np.linspace(-0.2, 0.2, len(values)), values, place, who)
        chart.line([place - 0.32, place + 0.32], [np.median(values)] * 2, place)


def model_figures(group: Results) -> list[Figure]:
    models, scale = group["models"], group["scale"]
    scores = list(models["r2"].values())
    chart = Chart(Axis.named("", list(models["r2"])), Axis.numeric("R²", *scores, [1]))
    _strips(chart, scores, [models["observers"]] * len(scores))
    medians = listed([f"{name} {r2:.2f}" for name, r2 in models["median_r2"].items()])
    caption = "How well each observer is predicted by models of the others. Lines are medians."
    figures = [Figure("model-scores", chart, caption, f"Median R²: {medians}.")]
    values, low, high = (np.array(scale[key]) for key in ("values", "low", "high"))
    for k in range(min(group["dimension"], MOST_DIMENSIONS) if models["curves"] else 0):
        curves = [curve for curve in models["curves"] if curve["dimension"] == k + 1][:MOST_SERIES]
        x, what = np.array(group["parameters"][models["along"]]), _value_name(k, group["dimension"])
        y = Axis.numeric(what, low[:, k], high[:, k], *(curve["y"] for curve in curves))
        chart = Chart(Axis.numeric(models["along"], x), y)
        if len(curves) > 1:
            titles = (", ".join(f"{n} {v:g}" for n, v in c["fixed"].items()) for c in curves)
            chart.legend({title: series for series, title in enumerate(titles)})
        for series, curve in enumerate(curves):
            rows = curve["stimuli"]
            chart.line(curve["x"], curve["y"], series)
            chart.whiskers(x[rows], low[rows, k], high[rows, k], series)
            chart.points(x[rows], values[rows, k], series, [scale["labels"][row] for row in rows])
        caption = f"{what} of the mean, with 90% intervals and the exponential model."
        alt = f"{caption} The curves run along {models['along']}."
        figures.append(Figure(f"exponential-dimension-{k + 1}", chart, caption, alt))
    return figures


def measure_figure(group: Results, test: Results, title: str) -> Figure:
    """One quality measure in the two groups."""
    groups, measure = group["groups"], test["measure"]
    used = [o for o in group["observers"] if o["id"] in group["in_mean"] and o[measure] is not None]
    sides = [[o for o in used if o["participant"] in members] for members in groups["members"]]
    columns = [[observer[measure] for observer in side] for side in sides]
    chart = Chart(Axis.named("", groups["names"]), Axis.numeric(title, *columns), 160, 180)
    _strips(chart, columns, [[observer["id"] for observer in side] for side in sides])
    medians = [f"{m:.2f} in {n}" for m, n in zip(test["medians"], groups["names"], strict=True)]
    caption = f"{title}, {p_text(test['p_value'])}."
    return Figure(
        f"groups-{measure}", chart, caption, f"Median {title.lower()}: {listed(medians)}."
    )


def difference_figures(labels: Sequence[str], compared: Results) -> list[Figure]:
    """Two scales side by side, and their difference."""
    one, other = compared["names"]
    keys = ("first", "second", "difference", "low", "high")
    parts = np.array([compared["difference"][key] for key in keys])
    figures = []
    for k in range(min(parts.shape[2], MOST_DIMENSIONS)):
        what, order = _value_name(k, parts.shape[2]), np.argsort(parts[0, :, k] + parts[1, :, k])
        first, second, difference, low, high = parts[:, order, k]
        at, small = range(len(order)), len(order) > NAMED_ROWS
        chart, names = _by_stimulus(labels, order, Axis.numeric(what, first, second, low, high))
        chart.legend({one: 0, other: 1, "difference": 2})
        chart.rule(y=0)
        for series, values in enumerate((first, second)):
            chart.line(at, values, series)
            chart.points(at, values, series, names, small)
        chart.whiskers(at, low, high, 2)
        chart.points(at, difference, 2, names, small)
        caption = f"{what}, and “{other}” less “{one}” with a 90% interval for each stimulus."
        largest = int(np.abs(difference).argmax())
        alt = f"{caption} The largest difference is {difference[largest]:.2f}, at {names[largest]}."
        figures.append(Figure(f"difference-{other}-dimension-{k + 1}", chart, caption, alt))
    return figures
