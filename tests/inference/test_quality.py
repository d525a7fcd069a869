import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.observers_with_known_dimension import RANK, Condition
from tripletlab.inference.quality import assess
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.questions import ODD_ONE_OUT, TRIPLET
from tripletlab.scaling.scoring import trial_accuracy


def quality(*arguments, **options):
    condition = Condition(*arguments, **options)
    responses = condition.session(np.random.default_rng(0))
    return assess(responses, random_state=0, dimension=condition.d).quality


def test_few_trials_and_much_noise_are_told_apart():
    good, few, noisy = quality(20, 2, 8), quality(20, 2, 1.2, 0.25), quality(20, 2, 12, 2)
    assert (good.too_few, good.too_noisy) == (False, False)
    assert (few.too_few, few.too_noisy) == (True, False)
    assert (noisy.too_few, noisy.too_noisy) == (False, True)
    assert few.train_test_gap > 2 * good.train_test_gap > 0


@pytest.mark.parametrize("question", [TRIPLET, RANK])
def test_test_accuracy_is_that_on_new_trials(question):
    rng, condition = np.random.default_rng(0), Condition(30, 2, 4, 1, question=question)
    observer = condition.observer(rng)
    responses = condition.session(rng, observer)
    found = assess(responses, random_state=0, dimension=2)
    new = replace(condition, amount=40).session(rng, observer)
    expected = trial_accuracy(new, fit_scales(responses, 2)).mean()
    assert found.quality.test_accuracy == pytest.approx(expected, abs=0.035)
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("noise", [0.25, 0.5])
def test_hard_trials_do_not_make_a_good_observer_look_noisy(noise):
    rng, condition = np.random.default_rng(0), Condition(30, 2, 3, noise, active=True)
    observer = condition.observer(rng)
    found = assess(condition.session(rng, observer), random_state=0)
    random = replace(condition, amount=8, active=False).session(rng, observer)
    expected = assess(random, random_state=0).quality.test_accuracy
    assert found.dimension == 2 and found.quality.reweighted
    assert found.quality.test_accuracy == pytest.approx(expected, abs=0.05)
    assert not found.quality.too_noisy and not found.quality.too_few


def test_hard_trials_do_not_excuse_guessing():
    assert quality(15, 1, 8, 1000, active=True).too_noisy


@pytest.mark.parametrize("question", [TRIPLET, ODD_ONE_OUT, RANK])
def test_a_stimulus_that_is_judged_at_random_is_named(question):
    rng = np.random.default_rng(0)
    responses = Condition(25, 2, 10, question=question).session(rng)
    assert assess(responses, random_state=0).quality.poorly_predicted == ()
    guesses = question.answer(rng.random((len(responses), len(question.pairs))))
    affected = (responses.shown == 7).any(axis=1, keepdims=True)
    spoilt = replace(responses, picked=np.where(affected, guesses, responses.picked))
    worst = assess(spoilt, random_state=0).quality.poorly_predicted[0]
    assert worst.stimulus == 7 and worst.accuracy < worst.expected_accuracy
