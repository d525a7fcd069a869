"""Names, paths and drives as other systems have them."""

import errno
import os
import stat
import subprocess
import sys
from types import SimpleNamespace

import pytest

import tripletlab as tl
from tests.sessions import experiment, failing_after, nearest
from tests.storage.test_resuming import simulate
from tripletlab.storage import journal
from tripletlab.storage.paths import extended

SCRIPT = """
import sys
import tripletlab as tl

stimuli = tl.Stimuli.from_words(list("abcde"))
experiment = tl.Experiment("study", stimuli, tl.Triplet(), tl.RandomTrials(3))
if __name__ == "__main__":
    experiment.simulate(participant="Łukasz", out=sys.argv[1])
"""


def test_any_id_resumes_and_gets_a_report_when_output_is_piped(tmp_path):
    design = {"stimuli": tl.Stimuli.from_words(list("abcde")), "trials": tl.RandomTrials(3)}
    for who in ("Łukasz", "王"):
        with pytest.raises(RuntimeError):
            simulate(tmp_path, failing_after(1, RuntimeError), who, **design)
    script = tmp_path / "script.py"
    script.write_text(SCRIPT, encoding="utf-8")
    run = ["-c", "from tripletlab.cli import main; main()", "run", script, "--simulate"]
    for arguments in ([script, tmp_path], [*run, "--participant", "王", "--out", tmp_path]):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        assert b"Resuming" in done.stdout and b"Report: " in done.stdout
    assert len(list(tmp_path.glob("study/*/simulated-01/report.html"))) == 2


def test_ids_in_any_script_have_folders_of_their_own(tmp_path):
    for who in ("राम", "王", "Zoe\u0308", "Zoë"):
        simulate(tmp_path / "data", participant=who, trials=tl.RandomTrials(2))
    done = tl.analyze(tmp_path / "data", tmp_path / "out", jobs=1)
    trials = {who: found["n_trials"] for who, found in done.participants.items()}
    assert trials == {"Zoë": 4, "राम": 2, "王": 2}
    for name in ("zoë", "राम", "王"):
        assert (tmp_path / f"out/participants/id-{name}/report.html").exists()


def test_paths_longer_than_windows_allows(tmp_path):
    deep = tmp_path / ("a" * max(1, 190 - len(str(tmp_path))))
    study = experiment(trials=tl.RandomTrials(2))
    for who in ("p" * 64, "q" * 64):
        session = study.simulate(nearest, who, deep / "data")
        assert len(str(session.report)) > 260 and session.report.exists()
    assert len(tl.analyze(deep / "data", deep / "results", jobs=1).participants) == 2
    assert tl.export(deep / "data", deep / "bids", "bids").exists()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (r"C:\data", r"C:\data"),
        (r"C:/lab/../data/long/name", r"\\?\C:\data\long\name"),
        (r"\\server\share\data", r"\\?\UNC\server\share\data"),
        (r"\\?\C:\data\long\name", r"\\?\C:\data\long\name"),
    ],
)
def test_a_windows_path_is_extended_only_if_it_needs_the_room(path, expected):
    assert extended(path, 235) == expected


def test_a_drive_that_cannot_flush_a_folder_still_records(tmp_path, monkeypatch):
    def fsync(descriptor, real=os.fsync):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")
        real(descriptor)

    monkeypatch.setattr(os, "fsync", fsync)
    assert len(simulate(tmp_path).trials) == 12


def test_macos_falls_back_to_fsync_only_where_the_full_flush_is_not_offered(monkeypatch):
    def fcntl(descriptor, command):
        raise OSError(descriptor, "")

    flushed = []
    monkeypatch.setattr(journal, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=51))
    monkeypatch.setattr(os, "fsync", flushed.append)
    journal.sync(errno.ENOTSUP)
    with pytest.raises(OSError):
        journal.sync(errno.EIO)
    assert flushed == [errno.ENOTSUP]
