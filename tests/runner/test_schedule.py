"""Catch trials and blocks in sessions whose length is not known beforehand."""

import numpy as np
import pandas as pd
import pytest

import tripletlab as tl
from tests.sessions import experiment, failing_after, nearest
from tripletlab.design.selection import Picker
from tripletlab.storage.journal import Journal, read_journal

PROTOCOL = tl.Protocol(catch=20, blocks=4, gap=0)
SHOWN = ["kind", "block", "stimulus_1", "stimulus_2", "stimulus_3"]


def simulate(out, observer=nearest, trials=None, protocol=PROTOCOL):
    study = experiment(trials=trials or tl.ActiveTrials(2000, precision=0.2), protocol=protocol)
    return study.simulate(observer, "p", out, analyze=False)


def interrupt(out, after, **changes):
    with pytest.raises(RuntimeError):
        simulate(out, failing_after(after, RuntimeError), **changes)


def check_spread(trials):
    catch = (trials.kind == "catch").to_numpy()
    assert catch.sum() == 20 and len(trials) < 400
    assert min(quarter.sum() for quarter in np.array_split(catch, 4)) >= 2
    assert not (catch[2:] & catch[1:-1] & catch[:-2]).any()
    assert trials.block.is_monotonic_increasing
    assert sorted(set(trials.block)) == [1, 2, 3, 4]
    assert trials.block.value_counts().min() >= 10


def test_a_session_that_ends_early_has_its_catch_trials_and_blocks_throughout(tmp_path):
    session = simulate(tmp_path)
    assert session.finished
    check_spread(session.trials)
    check_spread(simulate(tmp_path).trials)  # the scale is precise enough from the start


def test_resuming_changes_neither_catch_trials_nor_blocks(tmp_path):
    unbroken = simulate(tmp_path / "unbroken").trials
    first_catch = np.flatnonzero(unbroken.kind == "catch")[0]
    for after in (first_catch, 1, 20, len(unbroken) - first_catch - 25):
        interrupt(tmp_path, after)
    pd.testing.assert_frame_equal(simulate(tmp_path).trials[SHOWN], unbroken[SHOWN])


def test_a_journal_without_places_resumes_and_gets_its_catch_trials(tmp_path):
    interrupt(tmp_path, 5)
    path = tmp_path / "study/p/simulated-01/answers.journal"
    records = [{k: v for k, v in r.items() if k != "place"} for r in read_journal(path)]
    path.unlink()
    journal = Journal(path)
    journal.append(*records)
    journal.close()
    check_spread(simulate(tmp_path).trials)


def test_resuming_from_the_session_file_alone_goes_back_no_block(tmp_path):
    interrupt(tmp_path, len(simulate(tmp_path / "unbroken").trials) - 10)
    (tmp_path / "study/p/simulated-01/answers.journal").unlink()
    trials = simulate(tmp_path).trials
    assert trials.block.is_monotonic_increasing and (trials.kind == "catch").sum() == 20


def test_without_catch_trials_or_blocks_no_trial_is_added(tmp_path, monkeypatch):
    monkeypatch.setattr("tripletlab.design.active.selection._OneAhead.extra", None)
    assert simulate(tmp_path, protocol=tl.Protocol(gap=0)).finished


def test_a_selection_that_ends_without_warning_still_gets_every_catch_trial(tmp_path):
    class Brief(tl.RandomTrials):
        def start(self, *arguments):
            planned = super().start(*arguments)

            class Five(Picker):
                def next(self, history):
                    return planned.next(history) if len(history) < 5 else None

            return Five()

    kinds = simulate(tmp_path, trials=Brief(500)).trials.kind
    assert kinds.value_counts().to_dict() == {"catch": 20, "main": 5}
