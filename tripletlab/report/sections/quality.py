"""Whether the observer did the task, and which trials went into the fit."""

from typing import Any

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.page import Block, Figure, Table
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, listed, p_text

COURSES = {
    "agreement": ("Agreement with the scale", " (%)", 100, "{:.0%}"),
    "rating": ("Mean dissimilarity rating", "", 1, "{:.2f}"),
    "response_time": ("Median response time", " (s)", 1, "{:.2f} s"),
}
"""For each measure of drift: its name, unit, factor for the figure and format for the table."""


def quality_blocks(results: Results) -> list[Block]:
    behaviour = results["behaviour"]
    drift = {key: course for key, course in (behaviour["drift"] or {}).items() if course}
    rows = _fit_rows(results["quality"], bool(results["violations"])) + _behaviour_rows(behaviour)
    for key, course in drift.items():
        name, _, _, form = COURSES[key]
        change = f"{form.format(course['first_third'])} → {form.format(course['last_third'])}"
        verdict = f"a clear drift ({p_text(course['p_value'])})" if course["changed"] else "steady"
        rows.append([name, change, f"From the first third to the last: {verdict}."])
    blocks: list[Block] = [Table(["Measure", "Value", "Reading"], rows)] if rows else []
    if behaviour["response_time"]:
        blocks.append(_time_figure(behaviour["response_time"]))
    blocks += [_course_figure(key, course) for key, course in drift.items()]
    counts = [["Fitted" if results["scale"] else "Answered main trials", results["n_trials"]]]
    counts += [[f"Left out: {reason}", count] for reason, count in results["left_out"].items()]
    return [*blocks, Table(["Trials and rows", "Count"], counts)]


def _fit_rows(quality: dict[str, Any] | None, rated: bool) -> list[list[str]]:
    if not quality:
        return []
    what = "Pairs of ratings put in the right order" if rated else "Comparisons predicted"
    reading = f"{what}, in trials that the scale was not fitted to. Chance is 50%."
    if quality["reweighted"]:
        reading += (
            " This is what random trials would give; on the harder ones that were chosen it was "
            f"{quality['accuracy_as_shown']:.1%}."
        )
    gap = (
        f"Training accuracy, {quality['train_accuracy']:.1%}, less held-out accuracy. "
        "The larger the gap, the more further trials would help."
    )
    return [
        ["Held-out accuracy", f"{quality['test_accuracy']:.1%}", reading],
        ["Train-test gap", f"{100 * quality['train_test_gap']:z.1f} points", gap],
    ]


def _behaviour_rows(behaviour: dict[str, Any]) -> list[list[str]]:
    rows = []
    for kind in ("catch", "practice"):
        if known := behaviour[kind]:
            reading = f"Correct of {counted(known['n'], 'trial')}. Chance is {known['chance']:.0%}."
            rows.append([f"{kind.capitalize()} accuracy", f"{known['accuracy']:.1%}", reading])
    if repeats := behaviour["repeats"]:
        among = counted(repeats["n"], "repeated trial")
        if repeats["consistency"] is not None:
            value = f"{repeats['consistency']:.1%}"
            reading = f"The same choice as before, in {among}. Chance is {repeats['chance']:.0%}."
        else:
            value = "–" if repeats["correlation"] is None else f"r = {repeats['correlation']:.2f}"
            reading = f"In {among}, ratings moved by {repeats['mean_difference']:.2f} on average."
        rows.append(["Consistency on repeats", value, reading])
    if sides := behaviour["side_bias"]:
        shares = listed([f"{share:.0%}" for share in sides["shares"]], 24)
        reading = f"{'A clear' if sides['biased'] else 'No clear'} bias. The options drew {shares}"
        if not sides["balanced"]:
            reading = (
                f"Positions were not balanced, so no bias can be told. The options drew {shares}"
            )
        value = f"{max(sides['shares']):.0%} option {sides['favourite']}"
        rows.append(["Side bias", value, f"{reading} ({p_text(sides['p_value'])})."])
    if times := behaviour["response_time"]:
        reading = "The median. Half of the answers took {:.2f} to {:.2f} s.".format(
            *times["quartiles"]
        )
        rows.append(["Response time", f"{times['median']:.2f} s", reading])
    return rows


def _time_figure(times: dict[str, Any]) -> Figure:
    edges, counts = np.array(times["histogram"]["edges"]), times["histogram"]["counts"]
    y = Axis.numeric("Trials", [0, 1.1 * max(counts)], margin=0, whole=True)
    chart = Chart(Axis.numeric("Response time (s)", edges, margin=0.02), y, height=170)
    chart.bars((edges[:-1] + edges[1:]) / 2, counts, spacing=edges[1])
    return Figure(
        "response-times",
        chart,
        "Response times, from the first stimulus's onset. The last bar also holds all longer ones.",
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
        f"{name} over the session.",
        f"{name} went from {form.format(course['first_third'])} in the first third to "
        f"{form.format(course['last_third'])} in the last.",
    )
