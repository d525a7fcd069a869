"""Stimuli that no single space can hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.layouts import plane_chart
from tripletlab.report.markers import draw_markers
from tripletlab.report.page import Block, Figure, Table
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, p_text, quoted

LISTED = 10


def violation_blocks(results: Results, thumbnails: Mapping[str, bytes]) -> list[Block]:
    labels, found = results["labels"], results["violations"]
    if not found:
        return _misfit_blocks(results) if results["scale"] else []
    blocks: list[Block] = [_verdict(found, labels), _spectrum_figure(found)]
    blocks.append(_projection_figure(found, "positive", labels, thumbnails))
    if np.any(found["negative"]):
        blocks.append(_projection_figure(found, "negative", labels, thumbnails))
    if found["triangles"]:
        d = found["dissimilarities"]
        rows = [
            [labels[i], labels[j], labels[via], d[i][j], d[i][via] + d[via][j]]
            for i, j, via in found["triangles"][:LISTED]
        ]
        caption = "The worst violated triangles, in which a detour is shorter than the direct way."
        blocks.append(Table(["From", "To", "By way of", "Direct", "Detour"], rows, caption))
    return blocks


def _misfit_blocks(results: Results) -> list[Block]:
    misfits = results["quality"]["poorly_predicted"]
    if not misfits:
        return ["The scale predicts no stimulus's trials worse than chance variation allows."]
    names = [results["labels"][misfit["stimulus"]] for misfit in misfits]
    rows = [
        [name, f"{m['accuracy']:.0%}", f"{m['expected_accuracy']:.0%}", p_text(m["p_value"])]
        for name, m in zip(names, misfits, strict=True)
    ]
    return [
        f"The scale predicts the trials of {quoted(names)} worse than chance variation allows. "
        "Such a stimulus may be ambiguous, or be judged by different features in different "
        "company, so that no one point stands for it.",
        Table(["Stimulus", "Predicted", "Expected", "Significance"], rows),
    ]


def _verdict(found: dict[str, Any], labels: list[str]) -> str:
    if found["real"] is None:
        text = "Too few pairs have two values to tell real violations from noise."
    elif found["real"]:
        text = "The data depart from Euclidean distances by more than their noise explains"
    else:
        text = "Noise can explain how the data depart from Euclidean distances"
    if found["real"] is not None:
        text += f" ({p_text(found['p_value'])})."
    text += f" The mean dissimilarities violate {counted(found['n_triangles'], 'triangle')}"
    beyond = found["n_real_triangles"]
    text += (
        f", {beyond:,} by more than noise." if found["n_triangles"] and beyond is not None else "."
    )
    if not found["real"]:
        text += " No stimulus can be named as a cause."
    elif found["suspects"]:
        text += f" The conflict comes from {quoted([labels[i] for i in found['suspects']])}."
        if left := sorted(set(range(len(labels))) - set(found["euclidean_subset"])):
            text += (
                f" Without {quoted([labels[i] for i in left])}, the remaining "
                f"{len(found['euclidean_subset']):,} stimuli are essentially Euclidean."
            )
    else:
        text += " No stimulus stands out as a cause of conflict."
    if found["missing_pairs"]:
        text += f" A fitted scale stands in for {counted(found['missing_pairs'], 'missing pair')}."
    return text


def _spectrum_figure(found: dict[str, Any]) -> Figure:
    values, subset = np.array(found["eigenvalues"]), found["subset_eigenvalues"]
    at, floor = np.arange(1, len(values) + 1), found["noise_floor"]
    y = Axis.numeric("Eigenvalue", values, [floor or 0])
    chart = Chart(Axis.numeric("Direction", at, whole=True), y, height=240)
    if floor is not None:
        chart.rule(y=floor, label="noise floor")
    chart.points(at, values, small=len(at) > 60)
    if found["real"] and len(subset) < len(values):
        chart.legend({"all stimuli": 0, "Euclidean subset": 1})
        chart.points(at[: len(subset)], subset, 1, small=True)
    return Figure(
        "spectrum",
        chart,
        "The spectrum of the pseudo-Gram matrix. Euclidean distances have no negative eigenvalues.",
        f"The eigenvalues fall from {values[0]:.2f} to {values[-1]:.2f}.",
    )


def _projection_figure(
    found: dict[str, Any], sign: str, labels: list[str], thumbnails: Mapping[str, bytes]
) -> Figure:
    values = np.array(found[sign])
    names = [f"{sign.capitalize()} direction {number}" for number in (1, 2)]
    chart = plane_chart(values, names, *((330, 260) if len(labels) <= 25 else (760, 600)))
    chart.points(values[:, 0], values[:, 1], 0, labels, small=True)
    draw_markers(chart, np.column_stack(chart.pixels(*values.T)), labels, thumbnails)
    reading = {
        "positive": "the part of the dissimilarities that a space can hold",
        "negative": "a stimulus far from the rest is in conflict with them",
    }
    if not found["real"]:
        reading["negative"] = "the part that no space can hold, which may be only noise"
    return Figure(
        f"{sign}-directions",
        chart,
        f"The stimuli along the two leading {sign} directions: {reading[sign]}.",
        f"The first {sign} direction runs from {labels[values[:, 0].argmin()]} "
        f"to {labels[values[:, 0].argmax()]}.",
    )
