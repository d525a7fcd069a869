import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import tripletlab as tl
from tests.sessions import Scripted, answering, experiment, nearest
from tests.storage.test_resuming import SHOWN, interrupt, simulate
from tripletlab.storage.journal import Journal, read_journal
from tripletlab.storage.session import find_sessions
from tripletlab.storage.streams import screen_gaze_stream


def victim(fault, out):
    command = [sys.executable, "-m", "tests.storage.victim", fault, out]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def finish_like_an_unbroken_session(out):
    from tests.storage import victim

    resumed, unbroken = victim.simulate(out), victim.simulate(out / "unbroken")
    assert resumed.path.parent.name == "simulated-01"
    pd.testing.assert_frame_equal(resumed.trials[SHOWN], unbroken.trials[SHOWN])


def test_200_kills_lose_no_acknowledged_answer(tmp_path):
    victim("kill", tmp_path)
    (path,) = find_sessions(tmp_path)
    assert len(tl.open_session(path).trials) > 50
    finish_like_an_unbroken_session(tmp_path)


def test_a_full_disk_stops_the_session_and_it_resumes(tmp_path):
    asked, message = victim("fill", tmp_path).split(" ", 1)
    assert "Free some space" in message
    assert len(tl.open_session(tmp_path / "study/p/simulated-01").trials) >= int(asked) - 1 > 5
    finish_like_an_unbroken_session(tmp_path)


def test_a_second_process_on_the_same_participant_is_refused(tmp_path):
    script = "from tests.storage.test_resuming import simulate; import sys; simulate(sys.argv[1])"
    errors = []

    def observer(trial):
        if not errors:
            command = [sys.executable, "-c", script, tmp_path]
            errors.append(subprocess.run(command, capture_output=True, text=True).stderr)
        return nearest(trial)

    assert len(simulate(tmp_path, observer).trials) == 12
    assert "Another process is recording" in errors[0]


def test_a_journal_cut_off_or_damaged_anywhere_resumes(tmp_path):
    whole = (interrupt(tmp_path / "first", 8) / "answers.journal").read_bytes()
    expected = sorted(simulate(tmp_path / "unbroken").responses.triplets().tolist())
    for case, at in enumerate(np.random.default_rng(0).integers(len(whole), size=40)):
        folder = tmp_path / str(case) / "study/p/simulated-01"
        folder.mkdir(parents=True)
        flipped = whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]
        (folder / "answers.journal").write_bytes(flipped if case % 2 else whole[:at])
        session = simulate(tmp_path / str(case))
        assert session.path.parent == folder
        assert sorted(session.responses.triplets().tolist()) == expected


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=1, max_size=5), st.binary(max_size=30), st.floats(0, 1))
def test_junk_in_a_journal_costs_at_most_one_record(tmp_path_factory, texts, junk, where):
    path = tmp_path_factory.getbasetemp() / "fuzzed.journal"
    path.unlink(missing_ok=True)
    records = [{"number": number, "text": text} for number, text in enumerate(texts)]
    journal = Journal(path)
    journal.append(*records, durable=False)
    journal.close()
    data = path.read_bytes()
    at = int(where * len(data))
    path.write_bytes(data[:at] + junk + data[at:])
    read = [record for record in read_journal(path) if record is not None]
    assert read == [record for record in records if record in read]
    assert len(read) >= len(records) - 1


def test_stream_samples_are_stored_whole_and_cut_by_trial(tmp_path):
    def react(screen, frames):
        time = display.time + np.arange(10) / 1000
        rows = np.column_stack([time, np.arange(10) > 0, np.full((10, 3), len(screen.panels))])
        display.setup.record(screen_gaze_stream("left", 1000), rows)
        return answering("left")(screen, frames)

    display = Scripted(react)
    session = experiment(display=display).run("p", tmp_path, analyze=False)
    stream = session.streams["gaze_left"]
    assert len(stream.time) == 10 * len(display.shown)
    assert stream.valid.mean() == pytest.approx(0.9)
    with h5py.File(session.path) as file:
        trial = file["streams/gaze_left/trial"][()]
    assert np.array_equal(trial >= 0, stream.values[:, 0] == 3)
    assert np.bincount(trial[trial >= 0]).tolist() == [210] * 12


def test_the_session_file_alone_is_enough(tmp_path):
    session = simulate(tmp_path)
    copy = shutil.copy(session.path, tmp_path / "p.h5")
    pd.testing.assert_frame_equal(tl.open_session(copy).trials, session.trials)


def test_a_file_that_is_no_session_is_named(tmp_path):
    (tmp_path / "notes.h5").write_text("notes")
    with pytest.raises(tl.InputError, match=r"notes\.h5 is not a tripletlab session"):
        tl.open_session(tmp_path / "notes.h5")
