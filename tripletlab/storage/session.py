"""Opens recorded sessions."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from tripletlab.errors import InputError
from tripletlab.scaling.responses import Responses
from tripletlab.storage import hdf5
from tripletlab.storage.history import check_version
from tripletlab.storage.journal import read_journal
from tripletlab.storage.recording import Recording
from tripletlab.storage.streams import Stream


@dataclass(frozen=True, eq=False, repr=False)
class Session:
    """One participant's sitting, read from its HDF5 file."""

    path: Path
    recording: Recording
    events: pd.DataFrame

    @property
    def trials(self) -> pd.DataFrame:
        return self.recording.trials

    @property
    def responses(self) -> Responses:
        return self.recording.responses

    @property
    def streams(self) -> dict[str, Stream]:
        return self.recording.streams

    @property
    def info(self) -> dict[str, Any]:
        """The file's attributes: design, display, seed, software and so on."""
        return self.recording.sessions[0]

    @property
    def finished(self) -> bool:
        return self.info["finished"]

    @property
    def report(self) -> Path:
        """Where the report is written after the session."""
        return self.path.with_name("report.html")

    def __repr__(self) -> str:
        state = "finished" if self.finished else "unfinished"
        return f"<Session {self.path}: {len(self.trials)} trials, {state}>"


def open_session(path: str | PathLike[str]) -> Session:
    """Read a session from its HDF5 file or its folder.

    After a crash the journal beside the file is ahead of it, and the file is first rebuilt.
    """
    path = Path(path)
    if path.is_dir():
        path /= hdf5.SESSION_FILE
    elif path.name == hdf5.JOURNAL_FILE:
        path = path.with_name(hdf5.SESSION_FILE)
    has_journal = path.name == hdf5.SESSION_FILE and path.with_name(hdf5.JOURNAL_FILE).exists()
    if has_journal and not hdf5.is_current(path.parent):
        hdf5.build(path.parent)
    if not path.exists():
        raise InputError(f"There is no session at {path}. Give a session's .h5 file or its folder.")
    try:
        with h5py.File(path, "r") as file:
            check_version(file.attrs["format_version"], path)
            return Session(path, _read_recording(file, path), hdf5.read_columns(file["events"]))
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} is not a tripletlab session file, or it is damaged ({error}). If its folder "
            f"holds {hdf5.JOURNAL_FILE}, move the file aside and it will be built anew."
        ) from error


def find_sessions(folder: Path) -> list[Path]:
    """The session files under a folder, those that a crash left unbuilt included."""
    unbuilt = (
        journal.with_name(hdf5.SESSION_FILE)
        for journal in folder.rglob(hdf5.JOURNAL_FILE)
        if any(record and record["type"] == "trial" for record in read_journal(journal))
    )
    return sorted({*folder.rglob("[!.]*.h5"), *unbuilt})


def _read_recording(file: h5py.File, path: Path) -> Recording:
    plain = (*hdf5.PLAIN_ATTRIBUTES, "finished", "damaged_records")
    info = {name: np.asarray(file.attrs[name]).item() for name in plain}
    info |= {name: json.loads(file.attrs[name]) for name in (*hdf5.JSON_ATTRIBUTES, "display")}
    stimuli = hdf5.read_columns(file["stimuli"])
    pictures = zip(stimuli["label"], file["stimuli/thumbnail"][()], strict=True)
    return Recording(
        participant=info["participant"],
        question=hdf5.to_question(info.pop("question")),
        trials=hdf5.read_columns(file["trials"]),
        labels=tuple(stimuli["label"][stimuli["scaled"]]),
        extra_labels=tuple(stimuli["label"][~stimuli["scaled"]]),
        parameters=hdf5.read_columns(file["stimuli/parameters"]),
        thumbnails={label: png.tobytes() for label, png in pictures if len(png)},
        intervals=hdf5.read_columns(file["intervals"]),
        streams={name: hdf5.read_stream(group) for name, group in file["streams"].items()},
        sessions=(info,),
        sources=(f"{path.parent.name}/{path.name}",),
    )
