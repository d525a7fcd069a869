"""The page of a study with several observers."""

from collections.abc import Mapping
from pathlib import Path

from tripletlab.report.group_figures import (
    difference_figures,
    measure_figure,
    model_figures,
    overlay_figures,
)
from tripletlab.report.page import (
    Block,
    Facts,
    Headline,
    Items,
    Link,
    Note,
    Section,
    Table,
    write_page,
)
from tripletlab.report.references import references_in
from tripletlab.report.scale import scale_figures
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, listed, p_text

MEASURES = {
    "train_accuracy": "Training accuracy",
    "test_accuracy": "Held-out accuracy",
    "train_test_gap": "Train-test gap",
    "catch_accuracy": "Catch-trial accuracy",
    "consistency": "Same answer on repeats",
    "response_time": "Median time (s)",
    "agreement": "Agreement with the others",
}
_LONG = 40  # rows, past which a table starts folded


def write_group_report(group: Results, path: Path, thumbnails: Mapping[str, bytes]) -> Path:
    headline, *rest = group["finding"]
    finding: list[Block] = [Headline(headline), *filter(None, [" ".join(rest)])]
    methods: list[Block] = []
    if text := group["methods"]:
        methods = [text, _OWN_METHODS, Items(references_in(text))]
    sections = [
        Section("Finding", [*finding, *_facts(group), *map(Note, group["warnings"])]),
        Section("Mean scale", _scale(group, thumbnails)),
        Section("Observers", _observers(group["observers"])),
        Section("Models", _models(group)),
        Section("Groups", _groups(group)),
        Section(
            "Conditions", [b for pair in group["conditions"] for b in _difference(group, pair)]
        ),
        Section("Files", _files(group)),
        Section("Methods", methods),
    ]
    people = counted(len({o["participant"] for o in group["observers"]}), "observer")
    applies = {"Simulated data": group["simulated"], "Uncalibrated display": group["uncalibrated"]}
    marks = [mark for mark in applies if applies[mark]]
    return write_page(path, "Group report", sections, marks, people)


_OWN_METHODS = "Each observer's report has the paragraph on how their own scale was estimated."


def _facts(group: Results) -> list[Block]:
    if not group["scale"]:
        return []
    trials = sum(o["n_trials"] for o in group["observers"] if o["id"] in group["in_mean"])
    counts = {
        "Dimensions of the mean": group["dimension"],
        "Observers": group["n_observers"],
        "Stimuli": len(group["scale"]["labels"]),
        "Answers": trials,
    }
    return [Facts({name: f"{count:,}" for name, count in counts.items()})]


def _scale(group: Results, thumbnails: Mapping[str, bytes]) -> list[Block]:
    if not (scale := group["scale"]):
        return []
    units = "The mean is centred and has a root mean square of 1."
    if anchors := group["anchors"]:
        units = f"In the mean, “{anchors[0]}” is the origin and “{anchors[1]}” is 1 away from it."
    if group["n_observers"] == 1:
        scale = scale | {"low": None, "high": None}
    numbers = range(1, group["dimension"] + 1)
    header = [name for k in numbers for name in (f"Dimension {k}", "Standard error")]
    rows = [
        [label, *(cell for pair in zip(values, errors, strict=True) for cell in pair)]
        for label, values, errors in zip(
            *map(scale.get, ("labels", "values", "error")), strict=True
        )
    ]
    return [
        f"Each scale was shifted, turned, mirrored and resized to lie closest to the mean. {units}",
        *scale_figures(scale, group["parameters"], thumbnails, "90% intervals of the mean"),
        *overlay_figures(group),
        Table(["Stimulus", *header], rows, "The mean scale, as in mean_scale.csv.", folded=True),
    ]


def _observers(observers: list[Results]) -> list[Block]:
    known = [name for name in MEASURES if any(o[name] is not None for o in observers)]
    rows = [
        [
            Link(o["id"], o["report"]),
            o["n_trials"],
            f"≥ {o['dimension']}" if o["dimension_at_least"] else o["dimension"],
            *(o[name] for name in known),
            "; ".join(filter(None, [o["not_in_mean"], *o["flags"]])),
        ]
        for o in observers
    ]
    header = ["Observer", "Trials", "Dimensions", *map(MEASURES.__getitem__, known), "Notes"]
    caption = (
        "Each id leads to that observer's report. Agreement is the correlation of their scale with "
        "the mean of the others. The notes hold the doubts that their report raises, and what is "
        "far worse than the group's median."
    )
    return [Table(header, rows, caption, folded=len(rows) > _LONG)]


def _p(p_value: float) -> str:
    return p_text(p_value).removeprefix("p ").removeprefix("= ")


def _digits(value: float | None) -> str | None:
    """Coefficients come in the parameters' units, so they can be of any size."""
    return None if value is None else f"{value:.3g}".replace("-", "−")


def _models(group: Results) -> list[Block]:
    if not (models := group["models"]):
        return []
    blocks: list[Block] = list(model_figures(group))
    if curves := models["curves"]:
        rows = [
            [
                ", ".join(f"{k} {v:z.3g}" for k, v in curve["fixed"].items()) or "all stimuli",
                curve["dimension"],
                *(_digits(curve[key]) for key in "abc"),
            ]
            for curve in curves
        ]
        caption = f"The curves a + b·cˣ that fit the mean scale best, where x is {models['along']}."
        blocks.append(Table(["At", "Dimension", "a", "b", "c"], rows, caption, len(rows) > 6))
    return blocks + _effects(group["effects"], group["dimension"])


def _effects(effects: Results, dimension: int) -> list[Block]:
    def figures(row: Results, estimate: str) -> list[str | None]:
        return [
            _digits(row[estimate]),
            _digits(row["error"]),
            _p(row["p_value"]),
            _p(row["p_holm"]),
        ]

    caption = (
        "The linear model. Variables are centred, so each slope holds at the mean of the others. "
        f"The t-tests compare observers' own slopes, with {effects['freedom']} degrees of freedom."
    )
    if dimension > 1:
        caption += (
            " The answers do not fix how the scale is turned, so a slope is the distance moved for "
            "each unit, in whatever direction."
        )
    if effects["not_fitted"]:
        caption += f" These data leave no room to fit {listed(effects['not_fitted'])} as well."
    tested = ["Standard error", "p", "p (Holm)"]
    rows = [[term["term"], *figures(term, "coefficient")] for term in effects["terms"]]
    blocks: list[Block] = [Table(["Term", "Slope", *tested], rows, caption, len(rows) > _LONG)]
    if angles := effects["angles"]:
        rows = [[listed(angle["parameters"]), *figures(angle, "degrees")] for angle in angles]
        caption = (
            "The angle between the directions in which two parameters move a stimulus, tested "
            "against 90°. Below 90°, a rise in one looks partly like a rise in the other."
        )
        blocks.append(Table(["Parameters", "Angle (°)", *tested], rows, caption))
    return blocks


def _groups(group: Results) -> list[Block]:
    if not (groups := group["groups"]):
        return []
    names, tests = groups["names"], groups["tests"]
    members = [f"“{n}” are {listed(m, 20)}" for n, m in zip(names, groups["members"], strict=True)]
    rows = [
        [MEASURES[t["measure"]], *t["medians"], f"{t['u']:g}", _p(t["p_value"]), _p(t["p_holm"])]
        for t in tests
    ]
    header = ["Measure", *(f"Median, {name}" for name in names), "U", "p", "p (Holm)"]
    return [
        f"By {groups['rule']}: {'; '.join(members)}.",
        *(measure_figure(group, test, MEASURES[test["measure"]]) for test in tests),
        Table(header, rows, "Two-sided Mann-Whitney tests."),
        *_difference(group, groups | {"counts": list(map(len, groups["members"]))}),
    ]


def _difference(group: Results, compared: Results) -> list[Block]:
    (first, second), (few, more) = compared["names"], compared["counts"]
    if not (difference := compared["difference"]):
        return [f"“{first}” and “{second}” have too few scales to tell a difference from noise."]
    basis = {
        "paired": f"within the {few} observers who did both",
        "unpaired": f"between {more} and {few} observers",
        "single": "as one scale against another; the intervals say nothing of other observers",
    }[difference["method"]]
    text = f"“{second}” is compared with “{first}” {basis}. Only a difference in shape can show."
    if difference["p_value"] is not None:
        text += f" Over all stimuli, {p_text(difference['p_value'])} in a permutation test."
    return [text, *difference_figures(group["scale"]["labels"], compared)]


def _files(group: Results) -> list[Block]:
    rows = [
        [
            f["name"],
            f["trials"],
            "; ".join(f"{k}: {n:,}" for k, n in f["left_out"].items()) or "none",
        ]
        for f in group["files"]
    ]
    caption = f"{counted(len(rows), 'file')} read. Trials include any catch and unanswered ones."
    folded = len(rows) > _LONG or not any(file["left_out"] for file in group["files"])
    table = Table(["File", "Trials", "Rows left out"], rows, caption, folded)
    return [table, Items(group["problems"])] if group["problems"] else [table]
