"""The group's finding, warnings and methods, in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from tripletlab.inference.groups import ALPHA
from tripletlab.inference.groups.comparisons import SHUFFLES
from tripletlab.inference.groups.models import TREES
from tripletlab.report.group import MEASURES
from tripletlab.report.references import cite
from tripletlab.report.sections import Results
from tripletlab.report.words import counted, listed, p_text


def describe_group(group: Results, results: Sequence[Results]) -> Results:
    return {
        "finding": list(_finding(group)),
        "warnings": list(_warnings(group, results)),
        "methods": " ".join(_methods(group, results)),
        "simulated": any(found["simulated"] for found in results),
    }


def _finding(group: Results) -> Iterator[str]:
    observers = group["observers"]
    if not group["scale"]:
        yield "There is no mean scale."
        if any(observer["not_in_mean"] == "other stimuli" for observer in observers):
            yield "The observers have fewer than three stimuli in common."
        return
    used = [observer for observer in observers if not observer["not_in_mean"]]
    noun = "scale" if group["conditions"] else "observer"
    dimensions = Counter(observer["dimension"] for observer in used)
    if len(dimensions) == 1:
        few = {1: f"The {noun} has", 2: f"Both {noun}s have"}
        who = few.get(len(used), f"All {len(used)} {noun}s have")
        yield f"{who} {counted(group['dimension'], 'dimension')}."
    else:
        shares = [f"{d}-D for {dimensions[d]}" for d in sorted(dimensions)]
        yield f"The {len(used)} {noun}s differ in dimension: {listed(shares)}."
        yield f"The mean scale has {counted(group['dimension'], 'dimension')}, the median."
        if min(dimensions) < group["dimension"]:
            yield "A scale with fewer lies flat in it, which shortens the later dimensions."
        if max(dimensions) > group["dimension"]:
            yield "Further dimensions are only in the observers' own reports."
    if agreements := [o["agreement"] for o in used if o["agreement"] is not None]:
        yield (
            f"A scale's correlation with the mean of the other observers is typically "
            f"{median(agreements):.2f}, and at the lowest {min(agreements):.2f}."
        )
    if models := group["models"]:
        scores = [f"{r2:.2f} ({name})" for name, r2 in models["median_r2"].items()]
        yield (
            f"Models of {listed(models['parameters'])} predict a new observer's scale with a "
            f"median R² of {listed(scores)}."
        )
    if groups := group["groups"]:
        for side, name in enumerate(groups["names"]):
            higher = [
                f"{MEASURES[test['measure']].lower()} ({p_text(test['p_value'])})"
                for test in groups["tests"]
                if test["p_value"] < ALPHA and test["higher"] == side
            ]
            if higher:
                yield f"The group “{name}” has the higher {listed(higher)}, before correction."
    for compared in filter(None, [groups, *group["conditions"]]):
        first, second = compared["names"]
        if (p_value := (compared["difference"] or {}).get("p_value")) is not None:
            verdict = "differ" if p_value < ALPHA else "do not clearly differ"
            yield f"The scales of “{first}” and “{second}” {verdict} in shape ({p_text(p_value)})."
        else:
            yield f"“{first}” and “{second}” have too few observers for a test over all stimuli."


def _warnings(group: Results, results: Sequence[Results]) -> Iterator[str]:
    observers = group["observers"]
    if problems := group["problems"]:
        yield from (f"Not used: {problem}" for problem in problems[:5])
        if len(problems) > 5:
            yield f"{len(problems) - 5:,} more problems are listed under Files."
    for reason in dict.fromkeys(filter(None, (o["not_in_mean"] for o in observers))):
        ids = [o["id"] for o in observers if o["not_in_mean"] == reason]
        yield f"Not in the mean scale ({reason}): {listed(ids)}."
        if reason == "no scale" and 2 * len(ids) > len(observers):
            yield (
                "Most observers have no scale, and their own reports say why. If many people gave "
                "a few answers each, --pool fits one scale to them all."
            )
    flagged = [o for o in observers if o["flags"] and not o["not_in_mean"]]
    if flagged:
        named = listed([f"{o['id']} ({', '.join(o['flags'])})" for o in flagged])
        yield f"Flagged, and kept in the mean scale: {named}. --exclude leaves a participant out."
    digests = {s["design"]["stimuli"]["digest"] for found in results for s in found["sessions"]}
    if len(digests) > 1 and not group["conditions"]:
        yield "The stimuli were not the same in all sessions. They are matched by their labels."
    if count := group.get("unshared_stimuli"):
        yield (
            f"The mean scale leaves out {counted(count, 'stimulus', 'stimuli')} "
            "that not every observer saw."
        )


def _methods(group: Results, results: Sequence[Results]) -> Iterator[str]:
    if not group["scale"]:
        return
    trials = [o["n_trials"] for o in group["observers"] if not o["not_in_mean"]]
    span = f"{min(trials):,}" + f" to {max(trials):,}" * (max(trials) > min(trials))
    tasks = listed(list(dict.fromkeys(found["task"] for found in results)))
    yield (
        f"We estimated a scale for each of {counted(group['n_observers'], 'observer')}"
        f"{' and each condition' * bool(group['conditions'])}, from {span} {tasks} trials. "
        f"The scales of {len(group['scale']['labels']):,} stimuli were aligned in "
        f"{counted(group['dimension'], 'dimension')} by generalised Procrustes analysis "
        f"{cite('gower')} and averaged, following an earlier study {cite('sauer')}."
    )
    if anchors := group["anchors"]:
        yield f"The mean scale has “{anchors[0]}” at the origin and “{anchors[1]}” at distance 1."
    yield "Its standard errors come from the jackknife over observers."
    if models := group["models"]:
        yield (
            f"We predicted each observer's scale from {listed(models['parameters'])} with "
            f"{listed(list(models['r2']))} ({TREES} trees) models fitted to the other observers. "
            "The slopes of a linear model with centred variables were fitted for each observer "
            f"and tested between observers, with Holm's correction {cite('holm')}."
        )
    if group["groups"]:
        yield "The groups' quality measures were compared by two-sided Mann-Whitney tests."
    compared = filter(None, [group["groups"], *group["conditions"]])
    if any((pair["difference"] or {}).get("p_value") for pair in compared):
        yield f"Differences in the scales' shape were tested by {SHUFFLES:,} permutations."
