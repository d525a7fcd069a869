"""Whatever happens to the files beside it, a session file never comes to hold less."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import tripletlab as tl
from tests.sessions import Scripted, experiment, failing_after, nearest
from tests.storage.test_formats import FORMAT_1
from tests.storage.test_resuming import SHOWN, interrupt, simulate
from tripletlab.storage import saving
from tripletlab.storage.merging import merge
from tripletlab.storage.streams import head_stream


def farthest(trial):
    return tuple(set(trial.stimuli[1:]) - set(nearest(trial)))


def tracked(out, answers=12, key="left"):
    """Run or resume a session with a head sample in each frame, and stop after some answers."""
    given = []

    def react(screen, frames):
        display.setup.record(head_stream(100), np.array([display.time, 1, 0, 1, 0, 0, 0, 0, 1]))
        if screen.awaits == "answer" and frames == 3:
            given.append(key)
            return [key, "escape"] if len(given) == answers else [key]

    display = Scripted(react)
    return experiment(display=display).run("p", out, analyze=False)


def assert_holds(session, earlier):
    pd.testing.assert_frame_equal(session.trials[: len(earlier.trials)], earlier.trials)
    pd.testing.assert_frame_equal(session.events[: len(earlier.events)], earlier.events)
    intervals = earlier.recording.intervals
    pd.testing.assert_frame_equal(session.recording.intervals[: len(intervals)], intervals)
    times = earlier.streams["head"].time
    assert np.array_equal(session.streams["head"].time[: len(times)], times)


MISHAPS = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "without its start": lambda path: path.write_bytes(path.read_bytes()[3500:]),
    "CRLF": lambda path: path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n")),
    "doubled": lambda path: path.write_bytes(path.read_bytes() * 2),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_mishap_to_the_journals_costs_nothing(tmp_path, mishap):
    first = tracked(tmp_path, 5)
    before = first.path.read_bytes()
    for path in first.path.parent.glob("*.journal"):
        MISHAPS[mishap](path)
    assert_holds(tl.open_session(first.path), first)
    assert first.path.read_bytes() == before
    resumed = tracked(tmp_path, key="right")
    assert_holds(resumed, first)
    assert list(resumed.trials.key) == ["left"] * 5 + ["right"] * 7
    assert len(resumed.trials[SHOWN[:-1]].drop_duplicates()) == 12
    assert [opening["trials"] for opening in resumed.info["openings"]] == [5, 7]
    assert not list(tmp_path.rglob("*.bak"))


def test_samples_outlive_their_journal(tmp_path):
    first = tracked(tmp_path, 5)
    first.path.with_name("streams.journal").unlink()
    assert_holds(tracked(tmp_path), first)


def test_an_older_journal_does_not_reopen_a_finished_session(tmp_path):
    journal = interrupt(tmp_path) / "answers.journal"
    older = journal.read_bytes()
    finished = simulate(tmp_path)
    before = finished.path.read_bytes()
    journal.write_bytes(older)
    assert simulate(tmp_path, farthest).path.parent.name == "simulated-02"
    assert finished.path.read_bytes() == before


def test_an_older_session_file_is_brought_up_to_date(tmp_path):
    path = interrupt(tmp_path) / "session.h5"
    older = path.read_bytes()
    simulate(tmp_path)
    path.write_bytes(older)
    assert len(tl.open_session(path).trials) == 12


@pytest.mark.parametrize("task", [tl.Rank(show=4), tl.PairRating()])
def test_a_session_file_alone_resumes(tmp_path, task):
    observer = nearest if task.question.picks else lambda trial: (1 + trial.stimuli[0] % 5,)
    design = {"task": task, "protocol": tl.Protocol(practice=tl.Practice(2), catch=3)}
    with pytest.raises(RuntimeError):
        simulate(tmp_path, failing_after(9, RuntimeError, observer), **design)
    (tmp_path / "study/p/simulated-01/answers.journal").unlink()
    resumed, unbroken = (simulate(out, observer, **design) for out in (tmp_path, tmp_path / "b"))
    columns = resumed.trials.filter(regex="kind|stimulus|option|level|correct").columns
    pd.testing.assert_frame_equal(resumed.trials[columns], unbroken.trials[columns])


def test_reading_a_released_session_leaves_it_as_it_is(tmp_path):
    folder = shutil.copytree(FORMAT_1, tmp_path / "session")
    (folder / "streams.journal").unlink()
    MISHAPS["CRLF"](folder / "answers.journal")
    assert len(tl.open_session(folder).streams["head"].time) == 21
    assert (folder / "session.h5").read_bytes() == (FORMAT_1 / "session.h5").read_bytes()


@pytest.fixture(scope="module")
def branches(tmp_path_factory):
    """Five trials on one computer, then the other seven on each of two."""
    root = tmp_path_factory.mktemp("branches")
    tracked(root / "a", 5)
    shutil.copytree(root / "a", root / "b")
    return tracked(root / "a", key="right"), tracked(root / "b", key="left")


def assert_both_branches(recording, branches):
    assert recording.trials.key.value_counts().to_dict() == {"left": 12, "right": 7}
    assert list(recording.intervals.onset[::3]) == list(recording.trials.onset)
    assert list(recording.intervals.trial[::3]) == list(range(19))
    times = np.union1d(*(branch.streams["head"].time for branch in branches))
    assert np.array_equal(recording.streams["head"].time, times)


def test_a_session_resumed_on_two_computers_keeps_both_branches(branches, tmp_path):
    assert_both_branches(merge([branch.recording for branch in branches]), branches)
    out = tl.export([branch.path for branch in branches], tmp_path / "tables")
    assert len(pd.read_csv(out / "trials.csv")) == 19
    assert pd.read_csv(out / "events.csv").name.value_counts()["opened"] == 3


@pytest.mark.parametrize(
    ("files", "name"),
    [("*.journal", "{}"), ("*.journal", "{} (conflicted copy)"), ("*.h5", "{}-LAB-PC")],
)
def test_the_other_computers_files_add_to_a_folder(branches, tmp_path, files, name):
    folder = shutil.copytree(branches[0].path.parent, tmp_path / "session")
    for path in branches[1].path.parent.glob(files):
        shutil.copy(path, folder / path.with_stem(name.format(path.stem)).name)
    tl.open_session(folder)
    alone = shutil.copy(folder / "session.h5", tmp_path / "alone.h5")
    assert_both_branches(tl.open_session(alone).recording, branches)


@pytest.mark.parametrize("name", ["answers.journal", "streams.journal"])
def test_another_sessions_journal_is_refused(branches, tmp_path, name):
    session = tracked(tmp_path, 5)
    before = session.path.read_bytes()
    shutil.copy(branches[0].path.with_name(name), session.path.parent)
    for attempt in (lambda: tl.open_session(session.path), lambda: tracked(tmp_path)):
        with pytest.raises(tl.InputError, match=f"{name} belongs to another session"):
            attempt()
    assert session.path.read_bytes() == before
    assert len(simulate(tmp_path).trials) == 12


def test_a_folder_that_cannot_be_written_is_read_whole(tmp_path):
    folder = interrupt(tmp_path)
    (folder / "session.h5").unlink()
    (folder / ".lock").unlink(missing_ok=True)
    (folder / ".lock").mkdir()  # unlike permissions, this also stops an administrator
    assert len(tl.open_session(folder).trials) == 5
    assert not (folder / "session.h5").exists()


@pytest.mark.parametrize("change", ["damaged", "added to", "not gathered"])
def test_a_file_that_would_lose_anything_is_kept(tmp_path, monkeypatch, change):
    path = interrupt(tmp_path) / "session.h5"
    if change == "damaged":
        path.write_bytes(path.read_bytes()[:5000])
    elif change == "added to":
        with h5py.File(path, "r+") as file:
            file["notes"] = "wore glasses"
    else:  # the last guard holds even if gathering overlooks the session file
        path.with_name("answers.journal").write_bytes(
            b"".join(path.with_name("answers.journal").read_bytes().splitlines(True)[:-4])
        )
        monkeypatch.setattr(saving, "unite", lambda copies: copies[1])
    before = path.read_bytes()
    simulate(tmp_path)
    assert path.with_name("session.h5.1.bak").read_bytes() == before
