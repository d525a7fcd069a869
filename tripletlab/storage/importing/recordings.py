"""Gather each participant's trials, from one file or several, into a `Recording`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tripletlab.errors import InputError
from tripletlab.storage.importing.coding import Coding
from tripletlab.storage.importing.naming import describe_stimuli
from tripletlab.storage.importing.trials import TrialTable, read_trials
from tripletlab.storage.recording import Recording, numbered


def import_tables(files: str | Path | Iterable[str | Path], **flags: Any) -> list[Recording]:
    """A `Recording` for each participant in these tables. ``flags`` are the fields of `Coding`."""
    coding = Coding(**flags)
    paths = [files] if isinstance(files, str | Path) else files
    parts = by_participant([read_trials(path, coding) for path in paths])
    return [to_recording(who, tables, coding) for (who, _), tables in parts.items()]


def by_participant(tables: Sequence[TrialTable]) -> dict[tuple[str, str], list[TrialTable]]:
    """The parts of the tables that belong to each participant and condition.

    A file that names no participant is one participant, called by its stem, or by more of its
    path where stems repeat.
    """
    paths = [table.path.resolve() for table in tables]
    names = [path.stem for path in paths]
    for depth in range(1, max((len(path.parts) for path in paths), default=0)):
        counts = Counter(names)
        for number, path in enumerate(paths):
            if counts[names[number]] > 1:
                names[number] = "/".join((*path.parent.parts[-depth:], path.stem))
    parts: dict[tuple[str, str], list[TrialTable]] = {}
    for name, table in zip(names, tables, strict=True):
        groups = table.trials.groupby(["participant", "condition"], sort=False)
        whole = "in the whole file, " * (groups.ngroups > 1)
        left_out = {whole + reason: count for reason, count in table.left_out.items()}
        for (who, condition), trials in groups:
            part = replace(table, trials=trials, left_out=left_out)
            parts.setdefault((who or name, condition), []).append(part)
    return parts


def to_recording(participant: str, tables: Sequence[TrialTable], coding: Coding) -> Recording:
    """Join tables of one task. The stimuli to be scaled are those of the main trials."""
    question = tables[0].question
    for table in tables:
        if table.question != question:
            raise InputError(
                f"{tables[0].path.name} holds {question.name} trials of {participant}, and "
                f"{table.path.name} holds {table.question.name} trials. Analyse them separately."
            )
    trials = pd.concat([table.trials for table in tables], ignore_index=True)
    trials = trials.drop(columns=["participant", "condition"])
    trials = trials.fillna({"reason": "random", "experiment": "", "simulated": False})
    trials = trials.fillna({"matrix": False, "sorted_by_answer": False})
    places = numbered("stimulus", question.size)
    scaled = set(trials.loc[trials["kind"] == "main", places].to_numpy().ravel())
    extra = sorted(set(trials[places].to_numpy().ravel()) - scaled)
    known = pd.concat([table.parameters for table in tables])
    known = known[~known.index.duplicated()]
    parameters = describe_stimuli(scaled, known, tables[0].parameter_file, coding.labels_are)
    index = {label: number for number, label in enumerate([*parameters.index, *extra])}
    for place in places:
        trials[place] = trials[place].map(index)
    return Recording(
        participant,
        question,
        trials,
        labels=tuple(parameters.index),
        extra_labels=tuple(extra),
        parameters=parameters.reset_index(drop=True) if parameters.size else pd.DataFrame(),
        sources=tuple(dict.fromkeys(table.path.name for table in tables)),
        left_out=dict(sum((Counter(table.left_out) for table in tables), Counter())),
    )
