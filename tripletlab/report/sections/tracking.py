"""Head movement, gaze and dwell times."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from tripletlab.inference.tracking import ANGLES
from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.layouts import plane_chart, ranked_chart
from tripletlab.report.page import Block, Figure
from tripletlab.report.sections import Results


def tracking_blocks(results: Results) -> list[Block]:
    tracking = results["tracking"]
    if not tracking:
        return []
    parts = {"head": _head, "gaze": _gaze, "dwell": _dwell}
    drawn = [draw(tracking[key]) for key, draw in parts.items() if tracking[key]]
    return [text for text, _ in drawn] + [figure for _, figure in drawn]


def _valid(part: dict[str, Any]) -> str:
    return f"The tracker's samples were {part['valid_share']:.1%} valid while stimuli were on."


def _head(head: dict[str, Any]) -> tuple[str, Figure]:
    means = ", ".join(f"{angle} {head['mean'][angle]:.1f}°/s" for angle in ANGLES)
    text = (
        f"The observer was {head['behaviour']}: while stimuli were on, the head turned at "
        f"{head['speed']:.1f}°/s about its fastest axis, and {head['threshold']:g}°/s divides "
        f"static from dynamic observers. By axis: {means}. {_valid(head)}"
    )
    trials = np.array(head["trials"]) + 1
    y = Axis.numeric("Mean speed (°/s)", *(head[angle] for angle in ANGLES), [0])
    chart = Chart(Axis.numeric("Trial", trials, whole=True), y)
    chart.legend({angle: series for series, angle in enumerate(ANGLES)})
    for series, angle in enumerate(ANGLES):
        chart.points(trials, head[angle], series, small=True)
    caption = "How fast the head turned while each trial's stimuli were on."
    return text, Figure("head-speeds", chart, caption, f"Head speeds by trial. Means: {means}.")


def _gaze(gaze: dict[str, Any]) -> tuple[str, Figure]:
    area = f"{gaze['solid_angle_deg2']:,.0f} square degrees ({gaze['solid_angle_sr']:.3f} sr)"
    text = f"While stimuli were on, 95% of the gaze fell within {area}. {_valid(gaze)}"
    density = np.pad(np.array(gaze["density"]), 1)  # a border of zeros closes every contour
    x, y = (np.pad(gaze[key], 1, mode="edge") for key in ("longitude", "latitude"))
    contours = contour_generator(x, y, density)
    levels = np.linspace(gaze["level_95"], density.max(), 8)[:-1]
    rings: list[Any] = [contours.lines(level) for level in levels]
    extent = np.vstack([*rings[0], [[-10, -10], [10, 10]]])
    chart = plane_chart(extent, ["Longitude (°)", "Latitude (°)"], 330, 236)
    for level in rings:
        chart.region(level, 0)
    for ring in rings[0]:
        chart.line(ring[:, 0], ring[:, 1], 1)
    caption = (
        "Where the eyes pointed, relative to the head: darker is more often. The line holds 95%."
    )
    return text, Figure("gaze-density", chart, caption, f"Gaze density. 95% lies within {area}.")


def _dwell(dwell: dict[str, Any]) -> tuple[str, Figure]:
    seconds = np.array(dwell["seconds"], dtype=float)
    labels = dwell["labels"]
    chart = ranked_chart("Dwell time (s)", labels, seconds)
    text = "The tracked gaze never lay on a stimulus."
    if (seconds > 0).any():
        most, least = np.nanargmax(seconds), np.nanargmin(seconds)
        text = (
            f"On average per showing, the gaze dwelt longest on “{labels[most]}” "
            f"({seconds[most]:.2f} s) and least on “{labels[least]}” ({seconds[least]:.2f} s)."
        )
    caption = "How long the gaze rested on each stimulus, on average per showing."
    return f"{text} {_valid(dwell)}", Figure("dwell-times", chart, caption, text)
