from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import tripletlab as tl
from tests.sessions import WORDS
from tripletlab.design.balancing import count_possible

TASKS = [
    tl.Triplet(),
    tl.Triad(),
    tl.OddOneOut(),
    tl.MostCentral(),
    tl.Quadruplet(),
    tl.Quadruplet(ordered=True),
    tl.Rank(),
    tl.Choose(show=5, choose=2),
    tl.PairRating(),
]


def words(count):
    return tl.Stimuli.from_words(map(str, range(count)))


def planned(selection, task, stimuli, seed=0):
    picker = selection.start(task, stimuli, seed, [])
    return list(iter(lambda: picker.next([]), None))


def asked(trial):
    """What a trial asks, whatever its sides."""
    return frozenset(frozenset(trial.stimuli[p] for p in pair) for pair in trial.question.pairs)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(TASKS), st.integers(9, 25), st.integers(1, 300), st.integers(0, 99))
def test_random_trials_are_distinct_and_show_stimuli_equally_often(task, count, n, seed):
    trials = planned(tl.RandomTrials(n), task, words(count), seed)
    assert len(trials) == n
    assert all(len(set(trial.stimuli)) == task.question.size for trial in trials)
    assert len(set(map(asked, trials))) == min(n, count_possible(task, count))
    shown = np.bincount(np.ravel([trial.stimuli for trial in trials]), minlength=count)
    assert np.ptp(shown) <= max(3, 0.1 * shown.mean())


@pytest.mark.parametrize("task", [tl.Triplet(), tl.OddOneOut(), tl.Rank(), tl.PairRating()])
def test_each_stimulus_takes_each_place_equally_often(task):
    rows = np.array([trial.stimuli for trial in planned(tl.RandomTrials(400), task, words(20))])
    places = np.array([np.bincount(column, minlength=20) for column in rows.T])
    assert np.abs(places - 20).max() <= 4  # independent draws would stray by about 12


@pytest.mark.parametrize(
    ("task", "count"),
    [(tl.Triplet(), 495), (tl.Triad(), 165), (tl.Quadruplet(ordered=True), 330)],
)
def test_all_trials_of_eleven_stimuli_twice_with_the_sides_swapped(task, count):
    trials = planned(tl.AllTrials(repeats=2), task, words(11))
    assert list(Counter(map(asked, trials)).values()) == [2] * count
    assert len({trial.stimuli for trial in trials}) == 2 * count


def test_a_triads_reference_lies_between_the_others():
    for trial in planned(tl.RandomTrials(100), tl.Triad(), WORDS):
        assert trial.stimuli[0] == sorted(trial.stimuli)[1]


def test_a_repeat_follows_its_first_showing():
    seen = {}
    for trial in planned(tl.RandomTrials(50, repeated=10), tl.Triplet(), WORDS):
        assert (trial.reason == "repeat") == (asked(trial) in seen)
        assert seen.get(asked(trial)) != trial.stimuli
        seen[asked(trial)] = trial.stimuli
    assert len(seen) == 40


def test_the_seed_fixes_the_trials():
    first, again, other = (planned(tl.RandomTrials(30), tl.Rank(), WORDS, s) for s in (1, 1, 2))
    assert first == again != other


def test_listed_trials_are_given_by_label():
    trials = planned(tl.ListedTrials([("a", "b", "l")], repeats=2), tl.Triplet(), WORDS)
    assert sorted(trial.stimuli for trial in trials) == [(0, 1, 11), (0, 11, 1)]
