from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.analysis.made_up import answered_trials, observed, recording_of, true_scale
from tripletlab.inference.attention import reversal
from tripletlab.inference.behaviour import summarize_behaviour
from tripletlab.scaling.questions import (
    MOST_CENTRAL,
    ODD_ONE_OUT,
    PAIR_RATING,
    QUADRUPLET,
    TRIPLET,
    from_reference,
)

COMPARISONS = [
    TRIPLET,
    ODD_ONE_OUT,
    MOST_CENTRAL,
    QUADRUPLET,
    from_reference(8, 2),
    from_reference(5, 2, ranked=False),
]


def triplets(rows, **columns):
    trials = pd.DataFrame(rows, columns=["stimulus_1", "stimulus_2", "stimulus_3", "option_1"])
    return recording_of(trials.assign(**{"kind": "main", "answered": True, **columns}), 4)


def both_ways(option):
    return [[0, 1, 2, option], [0, 2, 1, option]]


def test_catch_accuracy_counts_answered_catch_trials_only():
    kinds = ["catch"] * 5 + ["practice", "main"]
    correct = [1, 1, 1, 0, np.nan, 0, np.nan]
    answered = [True] * 4 + [False, True, True]
    found = summarize_behaviour(
        triplets([[0, 1, 2, 0]] * 7, kind=kinds, correct=correct, answered=answered)
    )
    assert (found["catch"]["n"], found["catch"]["accuracy"]) == (4, 0.75)
    assert found["catch"]["p_above_chance"] == pytest.approx(5 / 16)
    assert found["catch"]["p_below_chance"] == pytest.approx(15 / 16)
    assert found["practice"]["accuracy"] == 0


def test_repeats_compare_the_stimulus_chosen_and_not_the_side():
    same_stimulus = [[0, 1, 2, 0], [0, 2, 1, 1]]
    same_side = [[3, 1, 2, 0], [3, 2, 1, 0]]
    other_reference = [[1, 0, 2, 0]]
    repeats = summarize_behaviour(triplets(same_stimulus + same_side + other_reference))["repeats"]
    assert repeats == {"n": 2, "consistency": 0.5, "chance": 0.5}


@pytest.mark.parametrize("question", COMPARISONS, ids=lambda question: question.name)
def test_consistency_is_perfect_without_noise_and_at_chance_when_guessing(question):
    perfect, guessing = (
        summarize_behaviour(observed(question.size, 2, 3000, question, noise))["repeats"]
        for noise in (0, 1e6)
    )
    assert perfect["consistency"] == 1
    assert guessing["consistency"] == pytest.approx(guessing["chance"], abs=0.03)


def test_repeated_ratings_are_correlated():
    repeats = summarize_behaviour(observed(6, 2, 200, PAIR_RATING, noise=0))["repeats"]
    assert repeats["n"] == 200 - 15
    assert repeats["correlation"] == pytest.approx(1)
    assert repeats["mean_difference"] == pytest.approx(0)


def test_side_bias_agrees_with_a_chi_square_test():
    sides = summarize_behaviour(triplets(both_ways(0) * 15 + both_ways(1) * 35))["side_bias"]
    assert (sides["shares"], sides["favourite"], sides["biased"]) == ([0.3, 0.7], 2, True)
    assert sides["p_value"] == pytest.approx(stats.chisquare([30, 70]).pvalue)


def test_a_design_that_keeps_stimuli_to_one_side_shows_no_bias():
    sides = summarize_behaviour(triplets([[0, 1, 2, 0]] * 10 + [[0, 1, 2, 1]] * 90))["side_bias"]
    assert not sides["balanced"] and not sides["biased"]


def test_one_option_throughout_is_a_bias_but_not_in_a_table_sorted_by_answer():
    rows = both_ways(0) * 20
    assert summarize_behaviour(triplets(rows, sorted_by_answer=True))["side_bias"] is None
    assert summarize_behaviour(triplets(rows))["side_bias"]["biased"]


def test_response_times():
    found = summarize_behaviour(triplets([[0, 1, 2, 0]] * 5, rt=[0.1, 1, 2, 3, 400]))
    times = found["response_time"]
    assert (times["median"], times["quartiles"], times["hasty_share"]) == (2, [1, 3], 0.2)
    assert sum(times["histogram"]["counts"]) == 5
    assert summarize_behaviour(triplets([[0, 1, 2, 0]]))["response_time"] is None


def test_drift_is_found_in_a_tiring_observer_and_not_in_a_steady_one():
    rng = np.random.default_rng(0)
    steady = observed(10, 1, 400)
    slowing = replace(steady, trials=steady.trials.assign(rt=steady.trials.rt * np.r_[1:2:400j]))
    tired = summarize_behaviour(slowing, 1.0 * (rng.random(400) < np.linspace(0.95, 0.5, 400)))
    fresh = summarize_behaviour(steady, 1.0 * (rng.random(400) < 0.8))
    for measure in ("agreement", "response_time"):
        assert tired["drift"][measure]["changed"]
        assert not fresh["drift"][measure]["changed"]


def test_harder_adaptive_trials_are_no_drift():
    recording = observed(10, 1, 400)
    reasons = np.where((np.arange(400) > 100) & (np.arange(400) % 5 > 0), "active: hard", "random")
    recording = replace(recording, trials=recording.trials.assign(reason=reasons))
    found = summarize_behaviour(recording, np.where(reasons == "random", 1, 0.5))
    assert found["drift"]["agreement"]["last_third"] == 1


@pytest.mark.parametrize("question", COMPARISONS, ids=lambda question: question.name)
def test_opposite_answers_show_without_catch_trials(question):
    opposite = replace(question, picks_farthest=not question.picks_farthest)
    trials = answered_trials(true_scale(12, 1), 400, opposite)
    responses = recording_of(trials, 12, question).responses
    assert reversal(responses, None) == "fit"
    assert reversal(responses, {"p_below_chance": 1, "p_above_chance": 0.001}) is None
    for noise in (0.4, 1e6):
        assert reversal(observed(12, 1, 400, question, noise).responses, None) is None


@pytest.mark.parametrize("n", [4, 6, 8])
def test_a_few_stimuli_in_many_dimensions_are_not_declared_reversed(n):
    for seed in range(15):
        assert reversal(observed(n, n - 1, 600, noise=0, seed=seed).responses, None) != "fit"


def test_catch_trials_show_reversed_keys_in_a_short_session():
    recording = triplets([[0, 1, 2, 0]] * 8, kind="catch", correct=0.0)
    assert reversal(recording.responses, summarize_behaviour(recording)["catch"]) == "catch"


def test_identical_pairs_show_a_reversed_rating_scale():
    trials = answered_trials(true_scale(8, 2), 80, PAIR_RATING)
    trials.loc[:7, "stimulus_2"] = trials["stimulus_1"]
    trials.loc[:7, "rating"] = 0
    assert reversal(recording_of(trials, 8, PAIR_RATING).responses, None) is None
    trials["rating"] = 1 - trials["rating"]
    assert reversal(recording_of(trials, 8, PAIR_RATING).responses, None) == "identical"
