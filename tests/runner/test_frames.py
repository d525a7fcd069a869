"""Slow work beside the frames of a display that needs them all."""

import threading

import pytest

import tripletlab as tl
from tests.sessions import Scripted, answering, experiment
from tripletlab.devices.display import Interrupted, Stopped
from tripletlab.storage.recorder import Recorder


def run_with_slow_disk(tmp_path, monkeypatch, meanwhile, trials=2):
    """Each answer takes until ``meanwhile`` has been a frame's reaction to be written."""
    writing, reacted, write = threading.Event(), threading.Event(), Recorder.trial

    def slow(*arguments, **measured):
        writing.set()
        assert reacted.wait(60)
        write(*arguments, **measured)

    def react(screen, frames):
        if writing.is_set() and not reacted.is_set():
            assert screen.awaits == "answer"
            reacted.set()
            if isinstance(meanwhile, Exception):
                raise meanwhile
            return [meanwhile]
        writing.wait(0.001 if screen.trial else 0)  # a real frame gives other threads time too
        return answering("left")(screen, frames)

    monkeypatch.setattr(Recorder, "trial", slow)
    display = Scripted(react)
    display.needs_every_frame = True
    study = experiment(display=display, trials=tl.RandomTrials(trials))
    return study.run("p", tmp_path, analyze=False)


@pytest.mark.parametrize("stop", ["escape", Stopped("the runtime has quit")])
def test_a_stop_while_the_answer_is_written_keeps_the_answer(tmp_path, monkeypatch, stop):
    session = run_with_slow_disk(tmp_path, monkeypatch, stop)
    assert (len(session.trials), session.finished) == (1, False)


def test_a_stop_while_the_last_answer_is_written_finishes_the_session(tmp_path, monkeypatch):
    assert run_with_slow_disk(tmp_path, monkeypatch, Stopped("quit"), trials=1).finished


@pytest.mark.parametrize("event", ["p", "right", Interrupted("tracking was lost")])
def test_a_trial_whose_answer_is_being_written_is_over(tmp_path, monkeypatch, event):
    trials = run_with_slow_disk(tmp_path, monkeypatch, event).trials
    assert list(trials.key) == ["left", "left"]
    assert not trials.duplicated(["stimulus_1", "stimulus_2", "stimulus_3"]).any()


def test_a_failure_to_write_reaches_the_experimenter(tmp_path, monkeypatch):
    def full(*arguments, **measured):
        raise tl.StorageError("The disk is full.")

    monkeypatch.setattr(Recorder, "trial", full)
    display = Scripted(answering("left"))
    display.needs_every_frame = True
    with pytest.raises(tl.StorageError, match="disk is full"):
        experiment(display=display).run("p", tmp_path, analyze=False)
