"""A forecast as one page: what each design needs, and the curves behind that."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart, colour, path
from tripletlab.report.page import Block, Figure, Headline, Note, Section, Table, write_page

if TYPE_CHECKING:
    from tripletlab.planning.study import Forecast

_ERROR, _CHANCE = "Recovery error", "Chance of the true dimension"


def needs_table(forecast: "Forecast") -> Table:
    longest = forecast.curves.groupby("task")[["trials", "minutes"]].max()
    rows = []
    for need in forecast.needs.itertuples():
        beyond = math.isnan(need.trials)
        amounts = longest.loc[need.task] if beyond else (need.trials, need.minutes)
        rows.append([need.task, need.selection, *(f"{'> ' * beyond}{a:,.0f}" for a in amounts)])
    return Table(["Task", "Selection", "Trials", "Minutes"], rows)


def write_plan(page: Path, forecast: "Forecast", seconds: Mapping[str, float]) -> None:
    paces = ", ".join(f"{each:.1f} s for {task}" for task, each in seconds.items())
    answer: list[Block] = [
        Headline(str(forecast)),
        needs_table(forecast),
        Note(
            "These observers are simulated. They are as precise in every task and never tire. The "
            "one comparison with people that we know of found no saving from active trials."
        ),
    ]
    method = [
        f"{forecast.repeats} observers did each task: {forecast.observers}.",
        "Recovery error is the share of the true scale's variance that soft ordinal embedding in "
        "the true dimension misses after Procrustes alignment, as a geometric mean over observers. "
        "The dimension is that of the default test. A chance near 90% has a standard error of "
        f"{100 * math.sqrt(0.09 / forecast.repeats):.0f} points; more --repeats narrow it.",
        f"A trial is taken to last {paces}. Time a few trials, and correct that with --seconds.",
    ]
    figures = [_figure(forecast, y, x) for y in (_ERROR, _CHANCE) for x in ("trials", "minutes")]
    sections = [Section("Answer", answer), Section("Curves", figures), Section("Method", method)]
    write_page(page, "Study plan", sections, ["Simulated data"], forecast.observers)


def _log_axis(label: str, values: pd.Series) -> Axis:
    """An axis for the decimal logarithms of ``values``."""
    low, high = math.log10(values.min()) - 0.06, math.log10(values.max()) + 0.06
    steps = (1, 2, 5) if high - low < 3 else (1,)
    marks = [step * 10.0**power for power in range(-12, 6) for step in steps]
    ticks = ((math.log10(mark), f"{mark:g}") for mark in marks)
    return Axis(label, low, high, tuple(tick for tick in ticks if low <= tick[0] <= high))


def _figure(forecast: "Forecast", measure: str, against: str) -> Figure:
    curves = forecast.curves
    if measure == _ERROR:
        y_axis = _log_axis(measure, pd.Series([*curves.error, forecast.error]))
        heights, goal = np.log10(curves.error), math.log10(forecast.error)
    else:
        y_axis = Axis.numeric(f"{measure} (%)", [0, 100])
        heights, goal = 100 * curves.true_dimension, 100 * forecast.chance
    chart = Chart(_log_axis(against.capitalize(), curves[against]), y_axis)
    series = {task: number for number, task in enumerate(curves.task.unique())}
    chart.rule(y=goal)
    for (task, selection), curve in curves.groupby(["task", "selection"], sort=False):
        x, y, active = np.log10(curve[against]), heights[curve.index], selection == "active"
        style = {"stroke": colour(series[task]), "stroke_dasharray": "none" if active else "2 3"}
        chart.add("path", d=path(*chart.pixels(x, y)), fill="none", stroke_width=1.6, **style)
        names = [f"{row.trials:,} {selection} {task} trials" for row in curve.itertuples()]
        chart.points(x, y, series[task], names, small=not active)
    chart.legend(series)
    title = f"{measure} against {against}"
    caption = f"{title}. Solid lines are active trials, dotted ones random; grey is the goal."
    return Figure(title, chart, caption, f"{title}, for each task. The values are in plan.csv.")
