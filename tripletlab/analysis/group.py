"""Everything that the group's report shows, as plain JSON values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd

from tripletlab.analysis.covariates import as_numbers, covariate, split_groups, tracked_covariates
from tripletlab.analysis.gathering import Unit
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
from tripletlab.inference.plain import plain
from tripletlab.report.sections import Results
from tripletlab.report.words import listed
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
) -> Results:
    """Compare the participants' results. Without scales to align, ``scale`` is None.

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
    used = {unit: found for unit, found in results.items() if unit not in why_not}
    shared = usual.intersection(*(seen[unit] for unit in used))

    measures = pd.DataFrame(
        [_measures(found) for found in results.values()], list(results), None, float
    )
    group: Results = dict.fromkeys(["scale", "models", "effects", "groups"]) | {"conditions": []}
    if len(shared) >= _FEWEST_STIMULI:
        conditions = sorted({unit.condition for unit in used})
        group["mean_conditions"] = conditions if average_conditions else conditions[:1]
        group |= _scales(
            used, group["mean_conditions"], shared, measures, options, covariates, seed
        )
        group["unshared_stimuli"] = len(counts) - len(shared)
    elif used:
        why_not |= dict.fromkeys(used, "other stimuli")
    group["observers"] = [
        {"id": str(unit), "participant": unit.participant, "condition": unit.condition}
        | {key: results[unit][key] for key in ("n_trials", "dimension", "dimension_at_least")}
        | measures.loc[unit].to_dict()
        | {"flags": results[unit]["doubts"] + flags, "not_in_mean": why_not.get(unit)}
        for unit, flags in zip(results, flag_outliers(measures), strict=True)
    ]
    return plain(group)


def _measures(found: Results) -> dict[str, float | None]:
    behaviour = found["behaviour"]
    return {
        **{key: found[key] for key in ("train_accuracy", "test_accuracy", "train_test_gap")},
        "catch_accuracy": (behaviour["catch"] or {}).get("accuracy"),
        "consistency": (behaviour["repeats"] or {}).get("consistency"),
        "response_time": (behaviour["response_time"] or {}).get("median"),
        "agreement": None,
    }


def _scales(
    used: Mapping[Unit, Results],
    mean_conditions: list[str],
    shared: set[str],
    measures: pd.DataFrame,
    options: GroupOptions,
    covariates: pd.DataFrame,
    seed: int,
) -> Results:
    """The mean scale and all that rests on it. Fills in the agreement in ``measures``."""
    first = next(iter(used.values()))
    labels = [label for label in first["labels"] if label in shared]
    parameters = pd.DataFrame(first["parameters"], index=first["labels"]).loc[labels]
    scales = [_rows(found, "values", labels) for found in used.values()]
    in_mean = np.array([unit.condition in mean_conditions for unit in used])
    units = [unit for unit in used if unit.condition in mean_conditions]
    dimension = median_low(used[unit]["dimension"] for unit in units)
    anchors = anchor_indices(options.anchors, labels)
    aligned = align_scales(scales, dimension, parameters, anchors, in_mean)

    whose = [unit.participant for unit in units]
    people = list(dict.fromkeys(whose))
    by_person = np.array([aligned[in_mean][np.equal(whose, who)].mean(axis=0) for who in people])
    if len(people) > 1:
        others = dict(zip(people, means_of_the_others(by_person), strict=True))
        for unit, scale in zip(used, scales, strict=True):
            if unit.condition in mean_conditions:
                measures.loc[unit, "agreement"] = agreement(scale, others[unit.participant])
    jointly = aligned
    if not in_mean.all():  # a frame that favoured one condition would make the others differ
        joint_dimension = median_low(scale.shape[1] for scale in scales)
        jointly = align_scales(scales, joint_dimension, parameters, anchors)
    group: Results = {
        "dimension": dimension,
        "n_observers": len(people),
        "anchors": options.anchors or None,
        "parameters": {name: list(values) for name, values in parameters.items()},
        "scale": {"labels": labels, **plain(mean_scale(by_person, anchors))},
        "aligned": dict(zip(map(str, used), aligned, strict=True)),
        "in_mean": list(map(str, units)),
        "conditions": _conditions(used, labels, jointly, seed),
    }

    tracking: dict[str, list] = {who: [] for who in people}
    for unit in units:
        tracking[unit.participant].append(used[unit]["tracking"])
    tracked = tracked_covariates(tracking)
    head_is_tracked = "head" in tracked and "head" not in covariates
    covariates = covariates.loc[people].combine_first(tracked).loc[people]
    usable = [name for name in tracked if tracked[name].nunique() > 1]
    in_model = [covariate(covariates, name) for name in split(options.model) or usable]
    by_head = "head" in usable and covariates["head"].value_counts().min() > 1
    if rule := options.groups or ("head" if by_head else None):
        groups = split_groups(covariates, rule)
        own = measures.loc[units, _COMPARED].groupby(np.array(whose), sort=False).mean()
        how = {"rule": rule, "by_head_speed": rule == "head" and head_is_tracked}
        group["groups"] = _groups(groups, own, by_person, seed) | how
        in_model.insert(0, groups)
    numeric = numeric_parameters(parameters)
    if len(people) >= _FEWEST_FOR_MODELS and numeric.shape[1]:
        group["models"] = compare_models(by_person, numeric, seed) | {"observers": people}
        group["effects"] = linear_effects(
            by_person, numeric, as_numbers(in_model, covariates.index)
        )
    elif options.model:
        raise InputError("--model needs three observers with a scale, and numeric --parameters.")
    return group


def _rows(found: Results, key: str, labels: list[str]) -> np.ndarray:
    return pd.DataFrame(found["scale"][key], index=found["labels"]).loc[labels].to_numpy(float)


def _groups(groups: pd.Series, measures: pd.DataFrame, aligned: np.ndarray, seed: int) -> Results:
    names = sorted(set(groups))
    in_second = (groups == names[1]).to_numpy()
    return {
        "names": names,
        "members": [list(groups.index[groups == name]) for name in names],
        "tests": mann_whitney(measures, in_second),
        "difference": scale_difference(aligned[~in_second], aligned[in_second], False, seed),
    }


def _conditions(
    used: Mapping[Unit, Results], labels: list[str], aligned: np.ndarray, seed: int
) -> list[dict[str, Any]]:
    """Each further condition against the first, within observers where they did both."""
    rows: dict[str, dict[str, int]] = {}
    for row, unit in enumerate(used):
        rows.setdefault(unit.condition, {})[unit.participant] = row
    baseline, *others = sorted(rows)
    compared = []
    for other in others:
        both = [who for who in rows[baseline] if who in rows[other]]
        first, second = ([rows[c][who] for who in both or rows[c]] for c in (baseline, other))
        difference = None
        if min(len(first), len(second)) > 1:
            difference = scale_difference(aligned[first], aligned[second], bool(both), seed)
        elif len(first) == len(second):
            two = [list(used.values())[row] for row in first + second]
            if all(found["scale"]["sd"] for found in two):
                scales, sds = ([_rows(found, k, labels) for found in two] for k in ("values", "sd"))
                difference = single_difference(aligned[first + second], scales, sds)
        counts = [len(first), len(second)]
        compared.append({"names": [baseline, other], "counts": counts, "difference": difference})
    return compared
