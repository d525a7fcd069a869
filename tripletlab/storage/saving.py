"""Gathers all that a session's folder holds, and keeps its session file up to date.

Sync clients, backups and people put older, shorter and diverged files into these folders. So no
file is trusted to be whole: the session is the union of its journals, its session file and their
copies. `_put_in_place` alone replaces a session file, and never by one that holds less.
"""

import hashlib
import itertools
import os
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from filelock import FileLock

from tripletlab.errors import InputError, StorageError
from tripletlab.storage import hdf5
from tripletlab.storage.contents import Contents, from_journal, unite, unite_streams
from tripletlab.storage.history import History
from tripletlab.storage.journal import sync, sync_folder
from tripletlab.storage.stream_journal import read_streams

SESSION_FILE, JOURNAL_FILE, STREAMS_FILE = "session.h5", "answers.journal", "streams.journal"

# These match copies too, such as "answers (conflicted copy).journal" and "session.h5.1.bak".
JOURNALS, _STREAMS, _SESSIONS = "answers*.journal", "streams*.journal", "session*.h5*"
_PATIENCE = 120  # seconds to wait for another process that is building the same file


def gather(folder: Path) -> tuple[Contents | None, bool]:
    """All of the folder's session, if one began there, and whether its file holds all that."""
    files = {path: _read_if_whole(path) for path in _files(folder, _SESSIONS)}
    own = files.pop(folder / SESSION_FILE, None)
    journals = {path: History.read(path) for path in _files(folder, JOURNALS)}
    copies = {folder / SESSION_FILE: own} if own else {}
    copies |= {p: from_journal(h.header, h) for p, h in journals.items() if h.header}
    for path, history in journals.items():
        onsets = {onset for copy in copies.values() for onset in copy.recording.trials["onset"]}
        if not history.header and any(trial["onset"] not in onsets for trial in history.trials):
            raise InputError(
                f"The start of {path} is damaged, so its {len(history.trials)} trials cannot be "
                "matched to stimuli. Restore the file from a backup, or move it out of its folder."
            )
    if not copies:
        return None, False
    first, *_ = copies
    started = copies[first].info["started"]
    samples = {path: read_streams(path) for path in _files(folder, _STREAMS)}
    foreign = [path for path, copy in copies.items() if copy.info["started"] != started]
    foreign += [path for path, found in samples.items() if found.sessions - {started}]
    if foreign:
        raise InputError(
            f"{foreign[0]} belongs to another session than {first.name} beside it. Nothing was "
            "changed. Move it into a folder of its own, or back to its session."
        )
    spares = [copy for copy in files.values() if copy and copy.info["started"] == started]
    united = unite([*copies.values(), *spares])
    streams = [united.recording.streams, *(found.streams for found in samples.values())]
    damaged = sum(history.damaged for history in journals.values())
    damaged += sum(found.damaged for found in samples.values())
    info = united.info | {"damaged_records": max(damaged, united.info["damaged_records"])}
    recording = replace(united.recording, streams=unite_streams(streams), sessions=(info,))
    united = replace(united, recording=recording)
    return (own, True) if own and own.size == united.size else (united, False)


def is_current(folder: Path) -> bool:
    """Whether the session file was built from just the files beside it. Quicker than `gather`."""
    return not _sources(folder) or hdf5.built_from(folder / SESSION_FILE) == _digest(folder)


def save(folder: Path) -> Path:
    """Bring the folder's session file up to date. One that lacks nothing is left as it is."""
    path, partial = folder / SESSION_FILE, folder / f".building-{os.getpid()}"
    try:
        with FileLock(folder / ".lock", timeout=_PATIENCE):
            digest = _digest(folder)
            contents, is_saved = gather(folder)
            if contents is None:
                raise InputError(f"{folder} holds no session: it was stopped before it began.")
            if is_saved:
                return path
            try:
                with partial.open("w+b") as raw:
                    hdf5.write(contents, raw, digest)
                    raw.flush()
                    sync(raw.fileno())
                if not (written := _read_if_whole(partial)) or written.size != contents.size:
                    raise OSError("the file did not read back as written")
                _put_in_place(partial, path)
            finally:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror or error}. The answers are safe in "
            f"{folder / JOURNAL_FILE}. Free some space, close programs that have the file open, or "
            f'copy the folder to where you may write; then run: tripletlab analyze "{folder}"'
        ) from error
    return path


def _put_in_place(new: Path, path: Path) -> None:
    """An old file that holds anything which the new one lacks, or is damaged, is kept beside it."""
    if path.exists() and not _holds_all_of(new, path):
        spares = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        path.rename(next(spare for spare in spares if not spare.exists()))
    new.replace(path)
    sync_folder(path.parent)


def _holds_all_of(new: Path, old: Path) -> bool:
    """Compares the files themselves, so that it does not rest on `gather` being right."""
    try:
        with hdf5.opened(new) as after, hdf5.opened(old) as before:
            names = ["/"]
            before.visit(names.append)
            return after.attrs["started"] == before.attrs["started"] and all(
                name in after and _covers(after[name], before[name]) for name in names
            )
    except hdf5.UNREADABLE:
        return False


def _covers(after: h5py.HLObject, before: h5py.HLObject) -> bool:
    if set(before.attrs) - set(after.attrs) - {"journal_bytes"}:  # an older mark of being current
        return False
    if isinstance(before, h5py.Group):
        return True
    if before.name.endswith(("/time", "/onset")) and not np.isin(before, after).all():
        return False
    return before.size <= after.size


def _read_if_whole(path: Path) -> Contents | None:
    try:
        return hdf5.read(path)
    except hdf5.UNREADABLE:
        return None


def _files(folder: Path, pattern: str) -> list[Path]:
    """The file itself, then its copies."""
    return sorted(folder.glob(pattern), key=lambda path: (len(path.name), path.name))


def _sources(folder: Path) -> list[Path]:
    files = (path for kind in (JOURNALS, _STREAMS, _SESSIONS) for path in _files(folder, kind))
    return [path for path in files if path != folder / SESSION_FILE]


def _digest(folder: Path) -> str:
    digests = []
    for path in _sources(folder):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:16])
    return " ".join(digests)
