"""Builds a session's HDF5 file from its journals, and reads its tables back.

docs/files.md describes the layout.
"""

import itertools
import os
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from tripletlab.errors import InputError, StorageError
from tripletlab.scaling.questions import Question
from tripletlab.storage.cutting import cut
from tripletlab.storage.history import FORMAT_VERSION, History
from tripletlab.storage.journal import Record, sync, sync_folder, to_json
from tripletlab.storage.stream_journal import read_streams
from tripletlab.storage.streams import Stream, StreamInfo

SESSION_FILE, JOURNAL_FILE, STREAMS_FILE = "session.h5", "answers.journal", "streams.journal"
PLAIN_ATTRIBUTES = ("experiment", "participant", "seed", "started", "simulated")
JSON_ATTRIBUTES = ("design", "question", "software")


def build(folder: Path) -> Path:
    """Write the folder's session file under another name, check it, and put it in place."""
    journal, path = folder / JOURNAL_FILE, folder / SESSION_FILE
    size = journal.stat().st_size
    history = History.read(journal)
    if history.header is None:
        raise InputError(f"{journal} holds no session: it was stopped before it began.")
    partial = folder / f".building-{os.getpid()}"
    try:
        with partial.open("w+b") as raw:
            with h5py.File(raw, "w") as file:
                _write_session(file, history.header, history, folder)
                file.attrs["journal_bytes"] = size
            raw.flush()
            sync(raw.fileno())
        if _count_trials(partial) != len(history.trials):
            raise OSError("the file did not read back as written")
        if path.exists() and not _count_trials(path) <= len(history.trials):
            # The journal has lost trials since that file was built, so that file is kept.
            spares = (folder / f"{SESSION_FILE}.{number}.bak" for number in itertools.count(1))
            path.rename(next(spare for spare in spares if not spare.exists()))
        partial.replace(path)
        sync_folder(folder)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise StorageError(
            f"Cannot write {path}: {error.strerror or error}. The answers are safe in {journal}. "
            "Free some space, close programs that have the file open, or copy the folder to where "
            f'you may write; then run: tripletlab analyze "{folder}"'
        ) from error
    return path


def is_current(folder: Path) -> bool:
    """Whether the folder's session file holds all that its journal does."""
    try:
        with h5py.File(folder / SESSION_FILE, "r") as file:
            return bool(file.attrs["journal_bytes"] >= (folder / JOURNAL_FILE).stat().st_size)
    except (OSError, KeyError):
        return False


def _count_trials(path: Path) -> float:
    try:
        with h5py.File(path, "r") as file:
            return len(read_columns(file["trials"]))
    except (OSError, KeyError):
        return np.nan


def _write_session(file: h5py.File, header: Record, history: History, folder: Path) -> None:
    streams, damaged = read_streams(folder / STREAMS_FILE)
    openings = history.named("opened")
    file.attrs.update(
        {name: header[name] for name in PLAIN_ATTRIBUTES}
        | {name: to_json(header[name]) for name in JSON_ATTRIBUTES},
        format_version=FORMAT_VERSION,
        finished=history.finished,
        damaged_records=history.damaged + damaged,
        display=openings[-1]["detail"] if openings else "{}",
    )
    labels = header["stimuli"]["label"]
    stimuli = _write_columns(file, "stimuli", pd.DataFrame(header["stimuli"]))
    thumbnails = stimuli.create_dataset("thumbnail", (len(labels),), h5py.vlen_dtype(np.uint8))
    for index, label in enumerate(labels):
        if label in history.thumbnails:
            thumbnails[index] = np.frombuffer(history.thumbnails[label], np.uint8)
    _write_columns(stimuli, "parameters", pd.DataFrame(header["parameters"]))
    trials = history.trial_table(to_question(header["question"]), labels)
    intervals = history.interval_table()
    _write_columns(file, "trials", trials)
    _write_columns(file, "intervals", intervals)
    _write_columns(file, "events", history.event_table())
    file.create_group("streams")
    for name, stream in streams.items():
        group, info = file["streams"].create_group(name), stream.info
        group.update(time=stream.time, valid=stream.valid, values=stream.values)
        for part, numbers in cut(stream.time, trials, intervals).items():
            group.create_dataset(part, data=numbers, dtype=np.int32, compression="gzip")
        group.attrs.update(
            columns=info.columns, units=info.units, frame=info.frame, nominal_rate=info.rate
        )


def _write_columns(parent: h5py.Group, name: str, table: pd.DataFrame) -> h5py.Group:
    group = parent.create_group(name, track_order=True)
    group.attrs["columns"] = np.array(table.columns, dtype=h5py.string_dtype())
    for column, values in table.items():
        if pd.api.types.is_numeric_dtype(values):
            group[_dataset_name(column)] = values.to_numpy()
        else:
            texts = [str(value) for value in values.fillna("")]
            group[_dataset_name(column)] = np.array(texts, dtype=h5py.string_dtype())
    return group


def read_columns(group: h5py.Group) -> pd.DataFrame:
    datasets = {column: group[_dataset_name(column)] for column in group.attrs["columns"]}
    return pd.DataFrame(
        {
            column: pd.Series(data.asstr()[()], dtype=str) if data.dtype == object else data[()]
            for column, data in datasets.items()
        }
    )


def _dataset_name(column: str) -> str:
    """A parameter such as ``cd/m2`` must not become a path."""
    return column.replace("%", "%25").replace("/", "%2F") if column.strip(".") else f"%{column}"


def read_stream(group: h5py.Group) -> Stream:
    attrs = group.attrs
    info = StreamInfo(
        group.name.rpartition("/")[2],
        tuple(attrs["columns"]),
        tuple(attrs["units"]),
        attrs["frame"],
        float(attrs["nominal_rate"]),
    )
    return Stream(info, group["time"][()], group["valid"][()], group["values"][()])


def to_question(stored: Record) -> Question:
    nested: Record = {name: tuple(map(tuple, stored[name])) for name in ("options", "pairs")}
    return Question(**(stored | nested))
