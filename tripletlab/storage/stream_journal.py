"""Keeps the samples of streams in a journal of their own, written by a background thread."""

import base64
import threading
from collections import defaultdict, deque
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tripletlab.errors import StorageError
from tripletlab.storage.journal import Journal, read_journal
from tripletlab.storage.streams import Stream, StreamInfo

_EVERY = 0.1  # seconds between writes


class StreamWriter:
    def __init__(self, path: Path, started: str) -> None:
        """Each record says when its session ``started``, so that it can join no other."""
        self._path, self._started = path, started
        self._journal: Journal | None = None
        self._waiting: deque[tuple[StreamInfo, np.ndarray]] = deque()
        self._error: OSError | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, daemon=True)
        self._thread.start()

    def record(self, info: StreamInfo, rows: np.ndarray) -> None:
        self._waiting.append((info, np.asarray(rows, "<f8").reshape(-1, 2 + len(info.columns))))

    def check(self) -> None:
        """Raise if samples could not be written."""
        if self._error:
            raise StorageError(f"Tracking samples could not be saved. {self._error}")

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        if self._journal:
            self._journal.close()

    def _keep_writing(self) -> None:
        try:
            while not self._closing.wait(_EVERY):
                self._write_waiting()
            self._write_waiting()
        except OSError as error:
            self._error = error

    def _write_waiting(self) -> None:
        batches = defaultdict(list)
        for _ in range(len(self._waiting)):
            info, rows = self._waiting.popleft()
            batches[info].append(rows.tobytes())
        if batches:
            self._journal = self._journal or Journal(self._path)
            self._journal.append(
                *(
                    {
                        "session": self._started,
                        "stream": asdict(info),
                        "rows": base64.b64encode(b"".join(parts)).decode(),
                    }
                    for info, parts in batches.items()
                )
            )


@dataclass(frozen=True)
class Samples:
    streams: dict[str, Stream]
    """By name, each in time order."""
    damaged: int
    """The number of records that could not be read."""
    sessions: set[str]
    """When the sessions started that the records name. Records need not name one."""


def read_streams(path: Path) -> Samples:
    samples: dict[str, bytearray] = defaultdict(bytearray)
    infos, damaged, sessions = {}, 0, set()
    for record in read_journal(path):
        if record is None or "stream" not in record:
            damaged += 1
            continue
        if "session" in record:
            sessions.add(record["session"])
        name = record["stream"]["name"]
        infos[name] = record["stream"]
        samples[name] += base64.b64decode(record["rows"])
    streams = {}
    for name, stored in infos.items():
        columns, units = tuple(stored["columns"]), tuple(stored["units"])
        rows = np.frombuffer(samples.pop(name), "<f8").reshape(-1, 2 + len(columns))
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        info = StreamInfo(name, columns, units, stored["frame"], stored["rate"])
        streams[name] = Stream(info, rows[:, 0], rows[:, 1] > 0, rows[:, 2:])
    return Samples(streams, damaged, sessions)
