"""How many dimensions: both tests, with the size of each gain."""

from typing import Any

import numpy as np

from tripletlab.report.axis import Axis
from tripletlab.report.chart import Chart
from tripletlab.report.page import Block, Figure, Table
from tripletlab.report.sections import Results
from tripletlab.report.words import dimensions_text, listed, p_text

NAMES = {"likelihood": "likelihood test", "accuracy": "accuracy test"}
UNTESTED = (
    "Such a design cannot test for more dimensions, for another order of the stimuli, or for a "
    "scale that turns back."
)


def dimension_blocks(results: Results) -> list[Block]:
    tests = results["dimension_tests"]
    if results["design_assumption"]:
        return [f"The trials follow an ordered design, which assumes one dimension. {UNTESTED}"]
    if not tests:
        return []
    blocks: list[Block] = [_verdicts(tests)]
    if results["trials_for_dimension"]:
        blocks.append("With so few data, a test gives only a lower bound.")
    if "accuracy" in tests:
        blocks.append(_accuracy_figure(tests["accuracy"]["accuracy"]))
    if tests["likelihood"]["gains"]:
        blocks.append(_gain_figure(tests["likelihood"]))
    rows = [
        [
            NAMES[method].capitalize(),
            f"{gain['dimension'] - 1} → {gain['dimension']}",
            _signed(gain["gain"], method),
            _signed(gain["needed"], method),
            None if gain["p_value"] is None else p_text(gain["p_value"]),
            gain["accepted"],
        ]
        for method, test in tests.items()
        for gain in test["gains"]
    ]
    units = " and in ".join(test["unit"] for test in tests.values())
    header = ["Test", "Dimensions", "Gain", "Needed", "Significance", "Accepted"]
    if rows:
        blocks.append(Table(header, rows, f"What each added dimension gains, in {units}."))
    return blocks


def _verdicts(tests: dict[str, Any]) -> str:
    found = {m: dimensions_text(test["dimension"], test["at_least"]) for m, test in tests.items()}
    text = f"The likelihood test finds {found['likelihood']}."
    if "accuracy" not in tests:
        return f"{text} The published accuracy test does not apply to ratings."
    text += f" The published accuracy test finds {found['accuracy']}."
    difference = tests["likelihood"]["dimension"] - tests["accuracy"]["dimension"]
    if difference > 0:
        text += " The accuracy test is the less sensitive one, and often misses a weak dimension."
    elif difference < 0:
        text += " It is unusual for that test to find more, so treat the extra dimension as open."
    if any(test["at_least"] for test in tests.values()):
        text += " “At least” means that the range tested, or the design, allowed no more."
    return text


def _signed(value: float | None, method: str) -> str | None:
    if value is None:
        return None
    return format(value, "+z.2%" if method == "accuracy" else "+z,.1f").replace("-", "−")


def _accuracy_figure(curve: dict[str, Any]) -> Figure:
    train, test, error = (100 * np.array(curve[key]) for key in ("train", "test", "test_error"))
    at = np.arange(len(test))
    y = Axis.numeric("Comparisons predicted (%)", train, test - error, test + error)
    chart = Chart(Axis.named("Dimensions", curve["dimensions"]), y)
    chart.legend({"held-out trials": 0, "training trials": 1})
    for series, values in enumerate([test, train]):
        chart.line(at, values, series)
        chart.points(at, values, series, [f"{value:.1f}%" for value in values])
    chart.whiskers(at, test - error, test + error)
    steps = [f"{value:.1f}% in {d}" for d, value in zip(curve["dimensions"], test, strict=True)]
    return Figure(
        "accuracy-by-dimension",
        chart,
        "The accuracy of SOE scales by dimension, ± 1 standard error. A real dimension raises it "
        "on held-out trials, and not only on those that the scale was fitted to.",
        f"Held-out accuracy by number of dimensions: {listed(steps, 12)}.",
    )


def _gain_figure(test: dict[str, Any]) -> Figure:
    gains = test["gains"]
    sizes, needed = (np.array([g[key] for g in gains], dtype=float) for key in ("gain", "needed"))
    accepted, at = np.array([gain["accepted"] for gain in gains]), np.arange(len(gains))
    steps = [f"{gain['dimension'] - 1}→{gain['dimension']}" for gain in gains]
    chart = Chart(Axis.named("Dimensions", steps), Axis.numeric("Gain", sizes, needed, [0]))
    chart.legend({"accepted": 0, "not accepted": 1, "gain needed": 6})
    chart.bars(at[accepted], sizes[accepted], 0)
    chart.bars(at[~accepted], sizes[~accepted], 1)
    chart.points(at, needed, 6)
    described = [
        f"{step}: {size:.1f}, needing {limit:.1f}"
        for step, size, limit in zip(steps, sizes, needed, strict=True)
    ]
    return Figure(
        "gain-by-dimension",
        chart,
        f"What each added dimension gains in the likelihood test, in {test['unit']}. "
        "The dot is the gain that it needs.",
        f"Gains by added dimension. {'; '.join(described)}.",
    )
