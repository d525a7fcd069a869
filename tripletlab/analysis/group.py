"""Everything that the group's report shows, as plain JSON values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import cast

import numpy as np
import pandas as pd

from tripletlab.analysis.covariates import (
    as_numbers,
    covariate,
    name_groups,
    split_groups,
    tracked_covariates,
)
from tripletlab.analysis.gathering import Unit
from tripletlab.analysis.neighbours import neighbourhood
from tripletlab.errors import InputError
from tripletlab.inference.groups.comparisons import (
    mann_whitney,
    scale_difference,
    single_difference,
)
from tripletlab.inference.groups.effects import linear_effects
from tripletlab.inference.groups.mean import (
    Anchors,
    agreement,
    align_scales,
    mean_scale,
    means_of_the_others,
)
from tripletlab.inference.groups.models import compare_models
from tripletlab.inference.groups.screening import flag_outliers
from tripletlab.inference.json_values import json_values
from tripletlab.report.words import listed
from tripletlab.results.display import Summarised
from tripletlab.results.group import (
    Common,
    Conditions,
    GroupResults,
    Groups,
    Mean,
    Measures,
    NoMean,
    Observer,
)
from tripletlab.results.participant import FittedResults, Results
from tripletlab.results.scale import Matrix
from tripletlab.stimuli.parameters import numeric_parameters
from tripletlab.storage.importing.coding import Names, split

_FEWEST_STIMULI = 3
_FEWEST_FOR_MODELS = 3
_COMPARED = ["train_accuracy", "test_accuracy", "catch_accuracy"]


@dataclass(frozen=True)
class GroupOptions:
    """docs/studies.md explains each field."""

    anchors: Sequence[str] = ()
    exclude: Names = ()
    covariates: str | Path | Sequence[str | Path] = ()
    groups: str | None = None
    model: Names = ()


def anchor_indices(anchors: Sequence[str], labels: Sequence[str]) -> Anchors | None:
    if not anchors:
        return None
    if isinstance(anchors, str) or len(anchors) != 2 or len(set(anchors) & set(labels)) != 2:
        raise InputError(
            f"The anchors must be two stimuli that every observer saw, but got {anchors!r}. "
            f"The stimuli are {listed(list(map(repr, labels)), 30)}."
        )
    return labels.index(anchors[0]), labels.index(anchors[1])


def compute_group(
    results: Mapping[Unit, Results],
    options: GroupOptions,
    covariates: pd.DataFrame,
    seed: int,
    average_conditions: bool = False,
) -> GroupResults:
    """Compare the participants' results. `describe_group` adds the sentences.

    The mean, the models and the groups are those of the first condition alone, unless
    ``average_conditions`` says that the conditions measure one thing.
    """
    excluded = split(options.exclude)
    why_not = {unit: "no scale" for unit, found in results.items() if not found["scale"]}
    why_not |= {unit: "excluded on request" for unit in results if unit.participant in excluded}
    seen = {unit: set(found["labels"]) for unit, found in results.items() if unit not in why_not}
    counts = Counter(label for labels in seen.values() for label in labels)
    usual = {label for label, count in counts.items() if 2 * count > len(seen)}
    why_not |= {u: "other stimuli" for u, own in seen.items() if 2 * len(own & usual) < len(usual)}
    used = {
        unit: found for unit, found in results.items() if found["scale"] and unit not in why_not
    }
    shared = usual.intersection(*(seen[unit] for unit in used))

    measures = pd.DataFrame(
        [_measures(found) for found in results.values()], list(results), None, float
    )
    mean: Mean | NoMean
    if len(shared) >= _FEWEST_STIMULI:
        conditions = sorted({unit.condition for unit in used})
        conditions = conditions if average_conditions else conditions[:1]
        mean = _mean(used, conditions, shared, measures, options, covariates, seed)
    else:
        mean = {"scale": None, "conditions": [], "groups": None, "models": None, "effects": None}
        why_not |= dict.fromkeys(used, "other stimuli")
    observers: list[Observer] = [
        {
            "id": str(unit),
            "participant": unit.participant,
            "condition": unit.condition,
            "n_trials": found["n_trials"],
            "dimension": found["dimension"],
            "dimension_at_least": found["dimension_at_least"],
            **cast(Measures, measures.loc[unit].to_dict()),
            "flags": found["doubts"] + flags,
            "not_in_mean": why_not.get(unit),
            "report": "",
        }
        for (unit, found), flags in zip(results.items(), flag_outliers(measures), strict=True)
    ]
    agreements = measures["agreement"].dropna()
    compared = {unit.participant for unit in used if unit in agreements.index}
    common: Common = {
        "finding": [],
        "warnings": [],
        "methods": "",
        "simulated": any(found["simulated"] for found in results.values()),
        "uncalibrated": any(found["calibrated"] is False for found in results.values()),
        "observers": observers,
        "least_typical": str(agreements.index[agreements.argmin()]) if len(compared) > 2 else None,
        "files": [],
        "problems": [],
    }
    return cast(GroupResults, Summarised(json_values({**common, **mean})))


def _measures(found: Results) -> Measures:
    behaviour = found["behaviour"]
    catch, repeats, times = behaviour["catch"], behaviour["repeats"], behaviour["response_time"]
    return {
        "train_accuracy": found["train_accuracy"],
        "test_accuracy": found["test_accuracy"],
        "train_test_gap": found["train_test_gap"],
        "catch_accuracy": catch["accuracy"] if catch else None,
        "consistency": repeats["consistency"] if repeats else None,
        "response_time": times["median"] if times else None,
        "agreement": None,
    }


def _mean(
    used: Mapping[Unit, FittedResults],
    mean_conditions: list[str],
    shared: set[str],
    measures: pd.DataFrame,
    options: GroupOptions,
    covariates: pd.DataFrame,
    seed: int,
) -> Mean:
    """The mean scale and all that rests on it. Fills in the agreement in ``measures``."""
    first = next(iter(used.values()))
    labels = [label for label in first["labels"] if label in shared]
    parameters = pd.DataFrame(first["parameters"], index=first["labels"]).loc[labels]
    scales = [_rows(found, found["scale"]["values"], labels) for found in used.values()]
    in_mean = np.array([unit.condition in mean_conditions for unit in used])
    units = [unit for unit in used if unit.condition in mean_conditions]
    dimension = median_low(used[unit]["dimension"] for unit in units)
    anchors = anchor_indices(options.anchors, labels)
    aligned = align_scales(scales, dimension, parameters, anchors, in_mean)

    whose = [unit.participant for unit in units]
    participants = list(dict.fromkeys(whose))
    by_person = np.array(
        [aligned[in_mean][np.equal(whose, who)].mean(axis=0) for who in participants]
    )
    if len(participants) > 1:
        others = dict(zip(participants, means_of_the_others(by_person), strict=True))
        for unit, scale in zip(used, scales, strict=True):
            if unit.condition in mean_conditions:
                measures.loc[unit, "agreement"] = agreement(scale, others[unit.participant])
    jointly = aligned
    if not in_mean.all():  # a frame that favoured one condition would make the others differ
        joint_dimension = median_low(scale.shape[1] for scale in scales)
        jointly = align_scales(scales, joint_dimension, parameters, anchors)
    mean = mean_scale(by_person, anchors)
    group: Mean = {
        "scale": {
            "labels": labels,
            "values": mean.values.tolist(),
            "error": mean.error.tolist(),
            "low": mean.low.tolist(),
            "high": mean.high.tolist(),
            **neighbourhood(mean.values),
        },
        "dimension": dimension,
        "n_observers": len(participants),
        "in_mean": list(map(str, units)),
        "mean_conditions": mean_conditions,
        "unshared_stimuli": len({s for found in used.values() for s in found["labels"]} - shared),
        "anchors": list(options.anchors) or None,
        "parameters": {str(name): list(values) for name, values in parameters.items()},
        "aligned": dict(zip(map(str, used), aligned.tolist(), strict=True)),
        "conditions": _conditions(used, labels, jointly, seed),
        "groups": None,
        "models": None,
        "effects": None,
    }

    tracking: dict[str, list] = {who: [] for who in participants}
    for unit in units:
        tracking[unit.participant].append(used[unit]["tracking"])
    tracked = tracked_covariates(tracking)
    measured = set(tracked) - set(covariates)
    covariates = covariates.loc[participants].combine_first(tracked).loc[participants]
    usable = [name for name in tracked if tracked[name].nunique() > 1]
    in_model = [covariate(covariates, name) for name in split(options.model) or usable]
    by_head = "head" in usable and covariates["head"].value_counts().min() > 1
    if rule := options.groups or ("head" if by_head else None):
        own = measures.loc[units, _COMPARED].groupby(np.array(whose), sort=False).mean()
        group["groups"] = _groups(covariates, rule, measured, own, by_person, seed)
        in_model.insert(0, split_groups(covariates, rule))
    numeric = numeric_parameters(parameters)
    if len(participants) >= _FEWEST_FOR_MODELS and numeric.shape[1]:
        group["models"] = {**compare_models(by_person, numeric, seed), "observers": participants}
        group["effects"] = linear_effects(
            by_person, numeric, as_numbers(in_model, covariates.index)
        )
    elif options.model:
        raise InputError("--model needs three observers with a scale, and numeric --parameters.")
    return group


def _rows(found: FittedResults, values: Matrix, labels: list[str]) -> np.ndarray:
    return pd.DataFrame(values, index=found["labels"]).loc[labels].to_numpy(float)


def _groups(
    covariates: pd.DataFrame,
    rule: str,
    tracked: set[str],
    measures: pd.DataFrame,
    aligned: np.ndarray,
    seed: int,
) -> Groups:
    """``tracked`` names the covariates that come from the head and gaze streams."""
    groups = split_groups(covariates, rule)
    names = sorted(set(groups))
    variable, unit, titles = name_groups(covariates, rule, names, tracked)
    in_second = (groups == names[1]).to_numpy()
    return {
        "names": names,
        "rule": rule,
        "variable": variable,
        "unit": unit,
        "titles": titles,
        "by_head_speed": variable == "head" and "head" in tracked,
        "members": [list(groups.index[groups == name]) for name in names],
        "tests": mann_whitney(measures, in_second),
        "difference": json_values(
            scale_difference(aligned[~in_second], aligned[in_second], False, seed)
        ),
    }


def _conditions(
    used: Mapping[Unit, FittedResults], labels: list[str], aligned: np.ndarray, seed: int
) -> list[Conditions]:
    """Each further condition against the first, within observers where they did both."""
    rows: dict[str, dict[str, int]] = {}
    for row, unit in enumerate(used):
        rows.setdefault(unit.condition, {})[unit.participant] = row
    baseline, *others = sorted(rows)
    compared: list[Conditions] = []
    for other in others:
        both = [who for who in rows[baseline] if who in rows[other]]
        first, second = ([rows[c][who] for who in both or rows[c]] for c in (baseline, other))
        difference = None
        if min(len(first), len(second)) > 1:
            difference = scale_difference(aligned[first], aligned[second], bool(both), seed)
        elif len(first) == len(second):
            two = [list(used.values())[row] for row in first + second]
            scales = [_rows(found, found["scale"]["values"], labels) for found in two]
            sds = [_rows(found, sd, labels) for found in two if (sd := found["scale"]["sd"])]
            if len(sds) == 2:
                difference = single_difference(aligned[first + second], scales, sds)
        counts = [len(first), len(second)]
        compared.append(
            {"names": [baseline, other], "counts": counts, "difference": json_values(difference)}
        )
    return compared
