"""From files and folders to one recording for each participant and condition."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import pandas as pd
from natsort import natsorted
from tqdm import tqdm

from tripletlab.errors import InputError, TripletlabError
from tripletlab.report.words import listed
from tripletlab.storage.importing import Coding, TrialTable, read_trials, to_recording
from tripletlab.storage.importing.naming import read_parameters
from tripletlab.storage.importing.recordings import by_participant
from tripletlab.storage.merging import merge
from tripletlab.storage.recording import Recording
from tripletlab.storage.saving import JOURNALS
from tripletlab.storage.session import find_sessions, open_session
from tripletlab.tables import TABLE_SUFFIXES

OUTPUT_TABLES = ("scale.csv", "mean_scale.csv", "aligned_scales.csv", "quality.csv")
POOLED = "pooled"


@dataclass(frozen=True)
class Unit:
    """What gets one scale."""

    participant: str
    condition: str = ""

    def __str__(self) -> str:
        return f"{self.participant} ({self.condition})" if self.condition else self.participant


@dataclass
class Study:
    recordings: dict[Unit, Recording] = field(default_factory=dict)
    files: list[dict] = field(default_factory=list)
    """For each file read: its ``name``, its ``trials``, and the rows ``left_out`` by reason."""
    problems: list[str] = field(default_factory=list)
    """A message for each file or participant that could not be used."""


def find_files(inputs: Sequence[Path], ignore: Collection[Path]) -> list[Path]:
    """The files named, and under each folder its sessions or, without any, its tables."""
    found: list[Path] = []
    for path in inputs:
        if not path.is_dir():
            # A Windows shell leaves wildcards to the program.
            matches = [] if path.exists() or not path.name else list(path.parent.glob(path.name))
            found += natsorted(matches) or [path]
            continue
        files = find_sessions(path) or list(filter(_may_hold_trials, natsorted(path.rglob("*"))))
        if not files:
            raise InputError(f"The folder {path} holds no session and no table. Check its name.")
        found += files
    return [file for key, file in {f.resolve(): f for f in found}.items() if key not in ignore]


def _may_hold_trials(file: Path) -> bool:
    """Tables do, except hidden ones and those that tripletlab wrote for another purpose."""
    if file.suffix.lower() not in TABLE_SUFFIXES or file.name.startswith((".", "~")):
        return False
    if all(file.with_name(name).exists() for name in ("trials.csv", "events.csv", "intervals.csv")):
        return file.name == "trials.csv"
    return not (file.name in OUTPUT_TABLES and file.with_name("results.json").exists())


def gather(files: Sequence[Path], coding: Coding, condition: str | None, pool: bool) -> Study:
    """Read every file that can be read. Raises only if none can, or they do not belong together."""
    study = Study()
    sessions: dict[Unit, list[Recording]] = {}
    tables: dict[tuple[str, int], TrialTable] = {}
    for path in tqdm(files, "Reading", delay=2, leave=False, disable=None):
        read: Recording | TrialTable
        try:
            if path.suffix.lower() in (".h5", ".hdf5") or path.match(JOURNALS):
                read = open_session(path).recording
                unit = Unit(read.participant, _session_condition(read, path, condition))
                sessions.setdefault(unit, []).append(read)
            else:
                read = _read_table(path, coding, condition)
                _add_unless_copy(tables, read)
        except (TripletlabError, OSError) as error:
            study.problems.append(str(error) if path.name in str(error) else f"{path}: {error}")
        else:
            counts = {"trials": len(read.trials), "left_out": read.left_out}
            study.files.append({"name": path.as_posix(), **counts})

    parts = {Unit(*key): part for key, part in by_participant(list(tables.values())).items()}
    if both := [unit for unit in parts if unit in sessions]:
        raise InputError(
            f"There are both session files and tables of {listed(both)}, which may hold the same "
            "trials. Analyse one or the other."
        )
    _check_alike(sessions, parts, condition)
    several = len({unit.participant for unit in [*sessions, *parts]}) > 1
    if pool:
        sessions, parts = _pooled(sessions), _pooled(parts)
        if sessions and parts:
            raise InputError("--pool joins sessions or tables, not both. Export the sessions.")
    for unit in natsorted([*sessions, *parts], key=str):
        try:
            recording = _joined(unit, sessions.get(unit), parts.get(unit, []), coding, pool)
            if pool and several:
                recording = replace(recording, trials=recording.trials.assign(pooled=True))
            study.recordings[unit] = replace(recording, participant=str(unit))
        except InputError as error:
            study.problems.append(f"{unit}: {error}")
    if not study.recordings:
        more = len(study.problems) - 1
        lines = [*study.problems[:1], *[f"{more} more could not be read either."] * (more > 0)]
        raise InputError("\n".join(lines) or "Name at least one file or folder of responses.")
    if pool and parts:
        left_out = dict(sum((Counter(file["left_out"]) for file in study.files), Counter()))
        study.recordings = {u: replace(r, left_out=left_out) for u, r in study.recordings.items()}
    return study


def _session_condition(recording: Recording, path: Path, condition: str | None) -> str:
    if condition not in (None, "experiment"):
        raise InputError(f"{path} is a session, so --condition can only be 'experiment'.")
    return recording.sessions[0]["experiment"] if condition else ""


def _read_table(path: Path, coding: Coding, condition: str | None) -> TrialTable:
    if condition != "folder":
        return read_trials(path, coding, condition)
    table = read_trials(path, coding)
    return replace(table, trials=table.trials.assign(condition=path.resolve().parent.name))


def _add_unless_copy(tables: dict[tuple[str, int], TrialTable], table: TrialTable) -> None:
    """The same trials twice would be on both sides of a cross-validation."""
    named = (table.trials["participant"] != "").any()
    answers = table.trials.filter(regex="^(participant|condition|stimulus_|option_|rating)")
    digest = int(pd.util.hash_pandas_object(answers.reset_index(drop=True)).sum())
    first = tables.setdefault(("" if named else str(table.path.with_suffix("")), digest), table)
    if first is not table:
        raise InputError(f"{table.path} holds the same trials as {first.path}; they count once.")


def _pooled(parts: dict[Unit, list]) -> dict[Unit, list]:
    pooled: dict[Unit, list] = {}
    for unit, items in parts.items():
        pooled.setdefault(Unit(POOLED, unit.condition), []).extend(items)
    return pooled


def _joined(
    unit: Unit,
    sessions: list[Recording] | None,
    tables: list[TrialTable],
    coding: Coding,
    pool: bool,
) -> Recording:
    if not sessions:
        return to_recording(unit.participant, tables, coding)
    recording = merge([replace(s, streams={}) for s in sessions] if pool else sessions, pool)
    if coding.parameters is None:
        return recording
    parameters = read_parameters(coding.parameters, recording.labels).loc[list(recording.labels)]
    return replace(recording, parameters=parameters.reset_index(drop=True))


def _check_alike(
    sessions: dict[Unit, list[Recording]],
    tables: dict[Unit, list[TrialTable]],
    condition: str | None,
) -> None:
    kinds = [(u, s.simulated, s.sessions[0]["experiment"]) for u in sessions for s in sessions[u]]
    for unit, parts in tables.items():
        for part in parts:
            marks = set(part.trials.get("simulated", [False]))
            kinds += product([unit], marks, set(part.trials.get("experiment", [""])))
    simulated, real = (natsorted({str(u) for u, m, _ in kinds if m == is_so}) for is_so in (1, 0))
    experiments = {experiment for _, _, experiment in kinds if experiment}
    if simulated and real:
        raise InputError(
            f"The data of {listed(simulated)} are simulated and those of {listed(real)} are not. "
            "Name only the files or folders of one kind."
        )
    if len(experiments) > 1 and condition is None:
        raise InputError(
            f"These files come from the experiments {listed(sorted(experiments))}. Name the files "
            "of one, or compare them with --condition experiment."
        )
