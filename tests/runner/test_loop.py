import json

import numpy as np
import pytest

import tripletlab as tl
from tests.sessions import WORDS, Scripted, answering, experiment, nearest
from tripletlab.devices.display import Input, Interrupted

ONE = tl.RandomTrials(1)


def run(tmp_path, react, keys=None, **changes):
    display = Scripted(react, keys)
    return experiment(display=display, **changes).run("p", tmp_path, analyze=False), display


def messages(display):
    return list(dict.fromkeys(screen.message for _, screen in display.shown if screen.message))


@pytest.mark.parametrize("presentation", [tl.Simultaneous(), tl.Sequential(0.1, 0.05)])
@pytest.mark.parametrize(
    ("task", "per_trial"),
    [
        (tl.Triplet(), 1),
        (tl.OddOneOut(), 2),
        (tl.MostCentral(), 2),
        (tl.Quadruplet(), 1),
        (tl.Rank(), 13),
        (tl.Choose(), 12),
        (tl.Rank(show=3, rank=3), 3),
    ],
)
def test_every_stored_comparison_is_true_of_the_observer(tmp_path, task, per_trial, presentation):
    study = experiment(task=task, presentation=presentation)
    responses = study.simulate(nearest, out=tmp_path, analyze=False).responses
    a, b, c, d = responses.quadruplets().T
    assert len(a) == 12 * per_trial
    assert np.all(abs(a - b) <= abs(c - d))


def test_the_response_time_runs_from_the_onset_flip(tmp_path):
    session, display = run(tmp_path, answering("right", after=30), trials=ONE)
    onset, screen = next((t, s) for t, s in display.shown if s.panels)
    trial = session.trials.iloc[0]
    assert (trial.onset, trial.rt, trial.key) == (onset, pytest.approx(0.302), "right")
    assert trial.choice_1 == WORDS.labels[max(screen.panels, key=lambda p: p.x).stimulus]


def test_presses_from_before_the_onset_are_no_answer(tmp_path):
    def react(screen, frames):
        if screen.awaits == "answer":
            return {0: [Input(display.time - 0.001, "left")], 9: ["right"]}.get(frames)

    display = Scripted(react)
    session = experiment(display=display, trials=ONE).run("p", tmp_path, analyze=False)
    assert session.trials.key[0] == "right"


def test_ranks_are_shown_and_can_be_undone(tmp_path):
    keys = {1: ["3"], 2: ["space", "5"], 3: ["7", "3"], 4: ["8", "backspace", "1"], 9: ["space"]}
    session, display = run(
        tmp_path, lambda s, n: s.awaits == "answer" and keys.get(n), task=tl.Rank(), trials=ONE
    )
    badges = [
        {p.option: p.badge for p in s.panels if p.badge} for _, s in display.shown if s.panels
    ]
    assert badges[2:6] == [{2: "1"}, {2: "1", 4: "2"}, {4: "1"}, {4: "1", 0: "2"}]
    assert session.responses.picked.tolist() == [[4, 0]]
    assert session.trials.rt[0] == pytest.approx(0.042)


def test_a_sequence_lasts_whole_frames_and_fades(tmp_path):
    session, display = run(
        tmp_path, answering("left"), trials=ONE, presentation=tl.Sequential(0.104, 0.03, gap=0.05)
    )
    intervals, trial = session.recording.intervals, session.trials.iloc[0]
    assert list(intervals.stimulus) == [trial.stimulus_2, trial.stimulus_1, trial.stimulus_3]
    assert list(intervals.offset - intervals.onset) == pytest.approx([0.16] * 3)
    assert list(intervals.onset.diff()[1:]) == pytest.approx([0.21] * 2)
    assert list(intervals.intended_offset) == pytest.approx(list(intervals.offset))
    opacities = [screen.opacity for _, screen in display.shown if len(screen.panels) == 1]
    assert opacities[:16] == [0.25, 0.5, 0.75, *[1] * 10, 0.75, 0.5, 0.25]


def test_dropped_frames_are_counted_and_do_not_lengthen_the_stimulus(tmp_path):
    def react(screen, frames):
        return screen.awaits == "answer" and {3: [0.02], 50: ["left"]}.get(frames)

    session, _ = run(tmp_path, react, trials=ONE, presentation=tl.Simultaneous(0.2))
    intervals = session.recording.intervals
    assert session.trials.dropped_frames[0] == 2
    assert list(intervals.dropped_frames) == [2] * 3
    assert list(intervals.offset - intervals.onset) == pytest.approx([0.2] * 3)


def test_an_answer_just_before_escape_is_kept(tmp_path):
    session, _ = run(tmp_path, answering("left", "escape"))
    assert (len(session.trials), session.finished) == (1, False)


@pytest.mark.parametrize("cause", ["p", Interrupted("tracking was lost")])
def test_a_paused_trial_is_shown_again(tmp_path, cause):
    causes = [cause]

    def react(screen, frames):
        if screen.awaits == "answer" and frames == 5 and causes:
            if isinstance(causes.pop(), Exception):
                raise cause
            return [cause]
        return answering("left")(screen, frames)

    session, display = run(tmp_path, react, trials=ONE)
    assert "Paused." in messages(display)
    assert session.trials.onset[0] > session.events.set_index("name").time["paused"]
    assert len(session.responses) == 1


def test_a_replay_shows_the_sequence_again(tmp_path):
    keys = ["left", "r"]
    session, _ = run(
        tmp_path,
        lambda screen, frames: screen.awaits == "answer" and frames == 3 and [keys.pop()],
        trials=ONE,
        presentation=tl.Sequential(0.1, 0),
        protocol=tl.Protocol(replay=True),
    )
    intervals = session.recording.intervals
    assert session.trials.replays[0] == 1
    assert list(intervals.replay) == [0, 0, 0, 1, 1, 1]
    assert list(intervals.interval) == [0, 1, 2] * 2


def test_trials_past_the_deadline_stay_out_of_the_fit(tmp_path):
    answers = iter([True, False] * 6)
    session = experiment(protocol=tl.Protocol(deadline=1.0)).simulate(
        lambda trial: nearest(trial) if next(answers) else (), out=tmp_path, analyze=False
    )
    missed = session.trials[~session.trials.answered]
    assert (len(missed), len(session.responses)) == (6, 6)
    assert list(missed.end - missed.onset) == pytest.approx([1.0] * 6, abs=0.04)


def test_keys_can_be_remapped(tmp_path):
    keys = tl.Keys(options=("f", "j"))
    session, display = run(tmp_path, answering("left", "j"), keys, trials=ONE)
    assert session.responses.picked.tolist() == [[1]]
    assert any(screen.hint == "Press F or J." for _, screen in display.shown)


def test_practice_and_catch_trials_are_scored_but_not_fitted(tmp_path):
    extra = tl.Stimuli.from_words(["far"])
    catch = [tl.Known(["a", "far", "b"], correct="b"), tl.Known(["far", "far", "c"], correct="c")]
    protocol = tl.Protocol(practice=tl.Practice(4, criterion=1), catch=catch, extra_stimuli=extra)
    session = experiment(protocol=protocol).simulate(nearest, out=tmp_path, analyze=False)
    scores = session.trials.groupby("kind").correct.agg(list)
    assert scores["practice"] == [1] * 4
    assert sorted(scores["catch"]) == [0, 1]
    assert (len(session.responses), session.responses.labels) == (12, WORDS.labels)


def test_failed_practice_is_repeated_and_then_stops_the_session(tmp_path):
    protocol = tl.Protocol(practice=tl.Practice(4, criterion=0.75, attempts=2))
    session, display = run(tmp_path, answering("left"), protocol=protocol)
    assert list(session.trials.kind) == ["practice"] * 8
    assert not session.finished
    assert {screen.feedback for _, screen in display.shown} == {None, True, False}
    assert "You got 2 of 4 right. Let us practise once more." in messages(display)


def test_blocks_have_breaks_between_them_and_trials_a_fixation(tmp_path):
    protocol = tl.Protocol(instructions=["One.", "Two."], blocks=3, rest=2, fixation=0.1)
    session, display = run(tmp_path, answering("left"), protocol=protocol)
    assert messages(display)[:2] == ["One.", "Two."]
    assert list(session.trials.block) == [1] * 4 + [2] * 4 + [3] * 4
    assert list(np.flatnonzero(session.trials.onset.diff() > 2)) == [4, 8]
    assert sum(screen.fixation for _, screen in display.shown) == 12 * 10
    assert json.loads(session.events.detail[0]) == {"frame_rate": 100, "methods": []}


def test_ratings_follow_a_preview_of_all_stimuli(tmp_path):
    session, display = run(tmp_path, answering("4"), task=tl.PairRating(), trials=ONE)
    assert [panel.stimulus for panel in display.shown[0][1].panels] == list(range(12))
    assert (session.trials.level[0], session.responses.ratings[0]) == (4, 0.25)
