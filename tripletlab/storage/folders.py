"""Where sessions go: ``OUT/EXPERIMENT/PARTICIPANT/session-01``, and which one comes next."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tripletlab.errors import InputError, StorageError
from tripletlab.storage.hdf5 import JOURNAL_FILE, SESSION_FILE
from tripletlab.storage.history import History
from tripletlab.storage.journal import Record, to_json

_LEAST_FREE_BYTES = 20_000_000


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Create a participant's folder and keep other processes out of it."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise StorageError(
            f"Another process is recording in {folder}. Stop it, or use another participant id."
        ) from None
    except OSError as error:
        raise StorageError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder with out= or --out."
        ) from error
    try:
        if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            raise StorageError(
                f"The disk that holds {folder} is nearly full. Free some space and run again."
            )
        yield
    finally:
        lock.release()


def choose_session(parent: Path, header: Record, resume: bool) -> tuple[Path, History, list[Path]]:
    """The folder to record in, what it holds already, and the participant's earlier sessions.

    Simulated sessions are numbered apart, so that they never continue or join real ones.
    """
    prefix = "simulated" if header["simulated"] else "session"
    found = ((re.fullmatch(rf"{prefix}-(\d+)", path.name), path) for path in parent.iterdir())
    folders = dict(sorted((int(match[1]), path) for match, path in found if match))
    histories = {path: History.read(path / JOURNAL_FILE) for path in folders.values()}
    for path, history in histories.items():
        if history.header and history.header["participant"] != header["participant"]:
            raise InputError(
                f"{path} belongs to {history.header['participant']!r}, and this disk does not "
                f"tell that from {header['participant']!r}. Use the same spelling or another id."
            )
    earlier = [p for p, h in histories.items() if h.trials or (p / SESSION_FILE).exists()]
    if folders and resume:
        last = folders[max(folders)]
        history = histories[last]
        if history.header is None and last not in earlier:  # it was killed as it began
            return last, History(), earlier
        if history.header and not history.finished:
            changes = _changes(history.header, header)
            if not changes:
                return last, history, [path for path in earlier if path != last]
            if history.trials:
                raise InputError(
                    f"{last} is unfinished ({len(history.trials)} trials) and cannot be resumed, "
                    f"because the design has changed: {'; '.join(changes)}. Undo the change to "
                    "resume, or leave it as it is and begin another with new_session=True "
                    "(--new-session)."
                )
    return parent / f"{prefix}-{max(folders, default=0) + 1:02}", History(), earlier


def _changes(stored: Record, header: Record) -> list[str]:
    seed = stored["seed"] if header["seed"] is None else header["seed"]
    was = dict(_flatten(stored["design"] | {"seed": stored["seed"]}))
    now = dict(_flatten(json.loads(to_json(header["design"] | {"seed": seed}))))
    return [
        f"the {name.removesuffix(' digest')} differ in content or order"
        if name.endswith(" digest")
        else f"{name} was {was.get(name)!r} and is now {now.get(name)!r}"
        for name in was | now
        if was.get(name) != now.get(name)
    ]


def _flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name} ")
        else:
            yield prefix + name, value
