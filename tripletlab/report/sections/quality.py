"""Whether the observer did the task, and which trials went into the fit."""

from typing import Any

import numpy as np

from tripletlab.inference.behaviour import ALPHA
from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.page import Block, Figure, Table
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, listed, p_text
from tripletlab.scaling.questions import PAIR_RATING

COURSES = {
    "agreement": ("Agreement with the scale", " (%)", 100, "{:.0%}"),
    "rating": ("Mean dissimilarity rating", "", 1, "{:.2f}"),
    "response_time": ("Median response time", " (s)", 1, "{:.2f} s"),
}
"""For each measure of drift: its name, unit, factor for the figure and format for the table."""


def quality_blocks(results: Results) -> list[Block]:
    behaviour = results["behaviour"]
    drift = {key: course for key, course in (behaviour["drift"] or {}).items() if course}
    matrix = results["source"] == "matrix"
    rows = _fit_rows(results) + _behaviour_rows(behaviour, matrix)
    for key, course in drift.items():
        name, _, _, form = COURSES[key]
        change = f"{form.format(course['first_third'])} → {form.format(course['last_third'])}"
        verdict = _verdict(course["p_value"], course["sizeable"], "drift")
        reading = f"From the first third to the last. {verdict} ({p_text(course['p_value'])})."
        rows.append([name, change, reading])
    blocks: list[Block] = [Table(["Measure", "Value", "Reading"], rows)] if rows else []
    if behaviour["response_time"]:
        blocks.append(_time_figure(behaviour["response_time"], bool(results["sessions"])))
    blocks += [_course_figure(key, course) for key, course in drift.items()]
    counts = [
        [
            "Fitted" if results["scale"] else "Read" if matrix else "Answered main trials",
            results["n_trials"],
        ]
    ]
    counts += [[f"Left out: {reason}", count] for reason, count in results["left_out"].items()]
    return [*blocks, Table(["Entries" if matrix else "Trials and rows", "Count"], counts)]


def _verdict(p_value: float, sizeable: bool, effect: str) -> str:
    """How clear an effect is and how large are two questions, and neither answers the other."""
    if p_value < ALPHA:
        return f"A clear {effect}" if sizeable else f"A clear but small {effect}"
    if p_value < 0.05:
        return f"A possible {effect}"
    return f"Large, but perhaps chance and no {effect}" if sizeable else f"No clear {effect}"


def _fit_rows(results: Results) -> list[list[str]]:
    if not (quality := results["quality"]):
        return []
    if results["task"] == PAIR_RATING.name:
        reading = "Pairs of values put in the right order, by a scale fitted without them."
    else:
        reading = "Comparisons predicted, in trials that the scale was not fitted to."
    reading += " Chance is 50%."
    if quality["reweighted"]:
        reading += (
            " This is what random trials would give; on those that were chosen it was "
            f"{quality['accuracy_as_shown']:.1%}."
        )
    gap = f"Training accuracy, {quality['train_accuracy']:.1%}, less held-out accuracy."
    if results["in_order"]:
        gap += " The larger the gap, the more further trials would help."
    return [
        ["Held-out accuracy", f"{quality['test_accuracy']:.1%}", reading],
        ["Train-test gap", f"{100 * quality['train_test_gap']:z.1f} points", gap],
    ]


def _behaviour_rows(behaviour: dict[str, Any], matrix: bool) -> list[list[str]]:
    rows = []
    for kind in ("catch", "practice"):
        if known := behaviour[kind]:
            reading = f"Correct of {counted(known['n'], 'trial')}. Chance is {known['chance']:.0%}."
            rows.append([f"{kind.capitalize()} accuracy", f"{known['accuracy']:.1%}", reading])
    if repeats := behaviour["repeats"]:
        among = counted(repeats["n"], "repeated pair" if matrix else "repeated trial")
        if repeats["consistency"] is not None:
            value = f"{repeats['consistency']:.1%}"
            reading = f"The same choice as before, in {among}. Chance is {repeats['chance']:.0%}."
        else:
            value = "–" if repeats["correlation"] is None else f"r = {repeats['correlation']:.2f}"
            reading = f"In {among}, ratings moved by {repeats['mean_difference']:.2f} on average."
        rows.append(["Consistency on repeats", value, reading])
    if sides := behaviour["side_bias"]:
        shares = listed([f"{share:.0%}" for share in sides["shares"]], 24)
        reading = f"Positions were not balanced, so no bias can be told. The options drew {shares}."
        if sides["balanced"]:
            verdict = _verdict(sides["p_value"], sides["biased"], "bias")
            reading = f"The options drew {shares}. {verdict} ({p_text(sides['p_value'])})."
        value = f"{max(sides['shares']):.0%} option {sides['favourite']}"
        rows.append(["Side bias", value, reading])
    if times := behaviour["response_time"]:
        reading = "The median. The middle half of the answers took {:.2f} to {:.2f} s.".format(
            *times["quartiles"]
        )
        rows.append(["Response time", f"{times['median']:.2f} s", reading])
    return rows


def _time_figure(times: dict[str, Any], recorded_here: bool) -> Figure:
    origin = "from the first stimulus's onset" if recorded_here else "as the table gives them"
    edges, counts = np.array(times["histogram"]["edges"]), times["histogram"]["counts"]
    y = Axis.numeric("Trials", [0, 1.1 * max(counts)], margin=0, whole=True)
    chart = Chart(Axis.numeric("Response time (s)", edges, margin=0.02), y, height=170)
    chart.bars((edges[:-1] + edges[1:]) / 2, counts, spacing=edges[1])
    return Figure(
        "response-times",
        chart,
        f"Response times, {origin}. The last bar also holds all longer ones.",
        f"A histogram of {times['n']:,} response times, with a median of {times['median']:.2f} s.",
    )


def _course_figure(key: str, course: dict[str, Any]) -> Figure:
    name, unit, factor, form = COURSES[key]
    values = factor * np.array(course["values"])
    span = {"agreement": [50, 100], "rating": [0], "response_time": [0]}[key]
    x = Axis.numeric("Trial", course["trials"], [1], whole=True)
    chart = Chart(x, Axis.numeric(name + unit, values, span), height=170)
    chart.line(course["trials"], values)
    chart.points(course["trials"], values, 0, [form.format(value) for value in course["values"]])
    return Figure(
        f"drift-in-{key}",
        chart,
        f"{name} over the trials.",
        f"{name} went from {form.format(course['first_third'])} in the first third to "
        f"{form.format(course['last_third'])} in the last.",
    )
