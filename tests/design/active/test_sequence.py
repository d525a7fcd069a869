"""The trials as a person and the trial loop meet them."""

import json
import threading
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from scipy.special import ndtr

import tripletlab as tl
from tripletlab.design.active import simulate_responses
from tripletlab.design.active.chooser import Chooser
from tripletlab.design.balancing import all_rows
from tripletlab.design.trial import Outcome

TASKS = [
    tl.Triplet(),
    tl.Triad(),
    tl.OddOneOut(),
    tl.MostCentral(),
    tl.Quadruplet(),
    tl.Quadruplet(ordered=True),
    tl.Rank(),
    tl.Choose(show=4),
]


def words(n, **parameters):
    return tl.Stimuli.from_words([f"w{k}" for k in range(n)], parameters)


def answer(trial, scale, late=()):
    """The same answer to the same trial, so that two sessions can be compared."""
    person = tl.AdditiveObserver(scale, seed=sum(k * s for k, s in enumerate(trial.stimuli, 1)))
    felt = person.perceive(trial.question, np.array([trial.stimuli]))
    picked = tuple(trial.question.answer(felt)[0].tolist())
    return Outcome(trial, () if trial.stimuli[0] in late else picked)


def session(selection, task, n, seed=0, history=(), earlier=(), late=()):
    scale, history = np.random.default_rng(n).normal(size=(n, 2)), list(history)
    picker = selection.start(task, words(n), seed, earlier)
    while trial := picker.next(history):
        history.append(answer(trial, scale, late))
    picker.close()
    return history


def asked(task, row):
    return frozenset(frozenset(row[p] for p in pair) for pair in task.question.pairs)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: type(task).__name__)
def test_the_sequence_is_bearable(task):
    rows = np.array([o.trial.stimuli for o in session(tl.ActiveTrials(130), task, 28)])
    assert len({asked(task, row) for row in rows}) == len(rows) == 130
    assert all(len(set(pair.ravel())) == pair.size for pair in np.stack([rows[1:], rows[:-1]], 1))
    assert set(rows.ravel()) == set(range(28))
    for row in rows:
        assert asked(task, row) in {asked(task, np.sort(row)[list(r)]) for r in task.roles}
    places = np.array([np.bincount(rows[:, o].ravel(), None, 28) for o in task.question.options])
    assert np.ptp(places, axis=0).mean() < 2.5  # chance would give 3 to 6


@pytest.mark.parametrize(
    ("task", "n"), [(tl.Triplet(), 3), (tl.Triplet(), 6), (tl.Rank(), 9), (tl.Triad(), 7)]
)
def test_a_small_set_is_used_up_before_anything_is_repeated(task, n):
    possible = {asked(task, row) for row in all_rows(task, n)}
    history = session(tl.ActiveTrials(2 * len(possible)), task, n)
    trials = [asked(task, outcome.trial.stimuli) for outcome in history]
    assert set(trials[: len(possible)]) == set(trials[len(possible) :]) == possible


def test_in_a_small_set_no_stimulus_comes_three_times_running():
    rows = [set(o.trial.stimuli) for o in session(tl.ActiveTrials(70), tl.Triplet(), 8)]
    assert not any(rows[k] & rows[k + 1] & rows[k + 2] for k in range(len(rows) - 2))


def test_easy_trials_come_at_their_share_and_are_easy():
    history = session(tl.ActiveTrials(310, easy=0.3), tl.Triplet(), 15)
    assert Counter(outcome.trial.reason for outcome in history) == {
        "random": 10 + 6,
        "active: easy": 90,
        "active: informative": 204,
    }
    scale, right = np.random.default_rng(15).normal(size=(15, 2)), {}
    for outcome in history[110:]:
        first, *options = scale[list(outcome.trial.stimuli)]
        margin = np.ptp(np.linalg.norm(options - first, axis=1))
        right.setdefault(outcome.trial.reason, []).append(ndtr(margin / (0.5 * pdist(scale).std())))
    assert np.mean(right["active: easy"]) > 0.85 > np.mean(right["active: informative"])


@pytest.mark.parametrize(
    ("selection", "task", "n"),
    [
        (tl.ActiveTrials(130), tl.Triplet(), 12),
        (tl.ActiveTrials(100, prior=np.arange(12)), tl.Quadruplet(), 12),
        (tl.ActiveTrials(60), tl.Rank(), 130),  # more stimuli than the covariance holds
    ],
)
def test_a_resumed_session_goes_on_as_if_never_interrupted(selection, task, n):
    whole = session(selection, task, n, seed=7, late=[2])
    for cut in (3, selection.n - 17):
        assert session(selection, task, n, seed=7, history=whole[:cut], late=[2]) == whole
    assert session(selection, task, n, seed=8, late=[2]) != whole


def test_a_simulation_without_the_thread_gives_the_same_trials():
    selection, task = tl.ActiveTrials(80), tl.OddOneOut()
    person = tl.AdditiveObserver(np.random.default_rng(12).normal(size=(12, 2)), noise=0)
    history = []
    with closing(selection.start(task, words(12), 5, ())) as picker:
        while trial := picker.next(history):
            history.append(Outcome(trial, (trial.stimuli.index(*person(trial)),)))
    direct = simulate_responses(selection, task, person, seed=5)
    np.testing.assert_array_equal(direct.shown, [outcome.trial.stimuli for outcome in history])


def test_an_observer_who_never_answers_in_time_still_gets_trials():
    assert len(session(tl.ActiveTrials(30), tl.Triplet(), 10, late=range(10))) == 30


def test_earlier_sessions_are_built_on_and_not_repeated():
    task = tl.Triplet()
    first = session(tl.RandomTrials(200), task, 12)
    second = session(tl.ActiveTrials(50, precision=0.01), task, 12, earlier=first)
    assert sum(outcome.trial.reason == "random" for outcome in second) <= 2
    assert len({asked(task, outcome.trial.stimuli) for outcome in first + second}) == 250
    assert 0 < len(session(tl.ActiveTrials(50, precision=0.25), task, 12, earlier=first)) < 10


def test_a_trial_is_handed_out_while_the_next_is_still_being_chosen(monkeypatch):
    picker = tl.ActiveTrials(9).start(tl.Triplet(), words(6), 0, ())
    threads, answered, choose = [], threading.Event(), Chooser.choose

    def slow(self):
        threads.append(threading.current_thread())
        assert len(threads) == 1 or answered.wait(60)
        return choose(self)

    monkeypatch.setattr(Chooser, "choose", slow)
    first = picker.next([])
    answered.set()
    assert picker.next([Outcome(first, (0,))]).stimuli != first.stimuli
    picker.close()
    assert threads[0] is threading.current_thread() and threads[0] not in threads[1:]
    assert not threads[1].is_alive()


def test_a_thousand_stimuli_are_all_shown_and_then_chosen_actively():
    person = tl.AdditiveObserver(np.random.default_rng(0).normal(size=(1000, 2)), seed=0)
    responses = simulate_responses(tl.ActiveTrials(250), tl.Rank(), person)
    assert np.bincount(responses.shown.ravel(), minlength=1000).min() >= 2
    assert responses.adaptive[-20:].mean() > 0.8


def test_an_experiment_records_reasons_resumes_and_serves_as_a_pilot(tmp_path):
    scale, calls = np.random.default_rng(0).normal(size=(10, 2)), []

    def person(trial):
        calls.append(trial)
        if len(calls) == 100:
            raise ConnectionError
        return (trial.stimuli[1 + answer(trial, scale).picked[0]],)

    def simulate(participant, trials):
        study = tl.Experiment("study", words(10), tl.Triplet(), trials)
        return study.simulate(person, participant, tmp_path, seed=3, analyze=False)

    whole = simulate("whole", tl.ActiveTrials(70))
    with pytest.raises(ConnectionError):
        simulate("cut", tl.ActiveTrials(70))
    resumed = simulate("cut", tl.ActiveTrials(70))
    assert len(calls) == 141
    np.testing.assert_array_equal(resumed.responses.triplets(), whole.responses.triplets())
    assert set(whole.trials.reason) == {"random", "active: informative", "active: easy"}
    assert simulate("next", tl.ActiveTrials(10, prior=whole)).responses.adaptive[4:].any()


def test_the_description_tells_priors_apart():
    priors = [None, "parameters", ["size"], [1, 2, 3], [1, 3, 2]]
    assert len({json.dumps(tl.ActiveTrials(9, prior=p).describe()) for p in priors}) == len(priors)


OTHER_LABELS = tl.AdditiveObserver(np.arange(3)).respond(tl.Triplet.question, np.array([[0, 1, 2]]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n": 0}, "number of trials"),
        ({"easy": 10}, "easy must be a number from 0 to 0.9"),
        ({"precision": 0}, "precision must be"),
        ({"prior": "pilot.h5"}, "open_session"),
        ({"prior": "sizes"}, "These stimuli have: size"),
        ({"prior": [1, 2]}, "2 rows for 4 stimuli"),
        ({"prior": [1, 1, 1, 1]}, "one place"),
        ({"prior": [1, 2, 3, np.nan]}, "finite coordinates"),
        ({"prior": {"a": 1}}, "finite coordinates"),
        ({"prior": OTHER_LABELS}, "never showed 4 of the stimuli, such as 'w0'"),
    ],
)
def test_bad_settings_are_refused_when_the_script_is_loaded(settings, message):
    with pytest.raises(tl.InputError, match=message):
        trials = tl.ActiveTrials(**{"n": 10} | settings)
        tl.Experiment("study", words(4, size=[1, 2, 3, 4]), tl.Triplet(), trials)


@pytest.mark.filterwarnings("ignore:.*did not mix")
def test_ratings_are_chosen_actively_too():
    def error(selection, seed):
        observer = tl.AdditiveObserver(np.random.default_rng(0).normal(size=(20, 2)), seed=seed)
        responses = simulate_responses(selection, tl.PairRating(), observer, seed)
        assert responses.n_distinct == 150
        return procrustes(
            observer.scale, tl.estimate_stability(responses, 2, random_state=0).scale
        )[2]

    active, random = (
        np.median([error(kind(150), seed) for seed in range(9)])
        for kind in (tl.ActiveTrials, tl.RandomTrials)
    )
    assert active < min(0.1, 1.5 * random)
