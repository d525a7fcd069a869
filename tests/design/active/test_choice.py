"""What the chosen trials teach, against observers whose scale is known."""

import numpy as np
import pytest
from scipy.spatial import procrustes

import tripletlab as tl
from tripletlab.design.active import simulate_responses
from tripletlab.design.active.belief import Belief, settle
from tripletlab.design.active.guess import as_guess, template
from tripletlab.design.active.uncertainty import Uncertainty
from tripletlab.design.balancing import draw_rows
from tripletlab.inference.quality import assess
from tripletlab.planning.simulation import recovery_error
from tripletlab.scaling.observer import answer_probabilities


def observer(seed, n=16, d=2, noise=0.5):
    return tl.AdditiveObserver(np.random.default_rng(seed).normal(size=(n, d)), noise, seed=seed)


def typical_error(selection_for, task, seeds, **settings):
    errors = []
    for seed in seeds:
        person = observer(seed, **settings)
        responses = simulate_responses(selection_for(person), task, person, seed)
        errors.append(recovery_error(responses, person.scale))
    return np.exp(np.log(errors).mean())


@pytest.mark.parametrize(
    ("task", "n"), [(tl.Triplet(), 300), (tl.OddOneOut(), 250), (tl.Rank(show=4), 150)], ids=str
)
def test_active_trials_recover_the_scale_better_than_as_many_random_ones(task, n):
    active = typical_error(lambda _: tl.ActiveTrials(n), task, range(4), n=24)
    assert active < 0.75 * typical_error(lambda _: tl.RandomTrials(n), task, range(12), n=24)


@pytest.mark.parametrize("dimension", [1, 5])
def test_the_dimension_is_found_without_being_told(dimension):
    equally_wide = np.linalg.qr(observer(1, n=20, d=dimension).scale)[0]
    person = tl.AdditiveObserver(equally_wide, 0.25, seed=1)
    responses = simulate_responses(tl.ActiveTrials(150 * dimension), tl.Triplet(), person)
    assert tl.estimate_dimension(responses, random_state=0).dimension == dimension


def test_a_good_observer_is_not_called_noisy_for_the_hard_trials():
    person = observer(2, n=20, noise=0.25)
    active = assess(simulate_responses(tl.ActiveTrials(500), tl.Triplet(), person), random_state=0)
    random = assess(simulate_responses(tl.RandomTrials(900), tl.Triplet(), person), random_state=0)
    assert active.quality.accuracy_as_shown < random.quality.test_accuracy - 0.08
    assert active.quality.test_accuracy == pytest.approx(random.quality.test_accuracy, abs=0.05)
    assert not active.quality.too_noisy


@pytest.mark.parametrize("kind", ["coordinates", "parameters", "pilot"])
def test_each_kind_of_prior_gives_a_guess_of_the_scale(kind):
    person = observer(3, n=24)
    labels = [str(k) for k in range(24)]
    stimuli = tl.Stimuli.from_words(
        labels, dict(zip("xy", person.scale.T * [[1], [90]], strict=True))
    )
    # The pilot has another task, and lists its stimuli the other way round.
    backwards = tl.AdditiveObserver(person.scale[::-1], seed=0)
    pilot = simulate_responses(
        tl.RandomTrials(400), tl.OddOneOut(), backwards, 0, tl.Stimuli.from_words(labels[::-1])
    )
    prior = {"coordinates": person.scale, "parameters": "parameters", "pilot": pilot}[kind]
    assert procrustes(person.scale, template(as_guess(prior), stimuli)[:, :2])[2] < 0.06


def test_a_right_prior_helps_the_analysis_that_does_not_know_it():
    def error(guided):
        def selection(person):
            return tl.ActiveTrials(390, prior=person.scale if guided else None)

        # The median, because one embedding in ten ends in a poor minimum either way.
        return np.median([typical_error(selection, tl.Triplet(), [s], n=30) for s in range(7)])

    assert error(guided=True) < 0.9 * error(guided=False)


def test_a_wrong_prior_is_outgrown():
    def misled(person):
        return tl.ActiveTrials(400, prior=np.arange(len(person.scale)))

    random = typical_error(lambda _: tl.RandomTrials(400), tl.Triplet(), range(12))
    assert typical_error(misled, tl.Triplet(), range(3)) < 0.8 * random


def test_a_session_ends_at_about_the_precision_asked_for():
    lengths, reached = {}, {}
    for noise in (0.25, 0.75):
        people = [observer(seed, n=20, noise=noise) for seed in range(3)]
        selection = tl.ActiveTrials(3000, precision=0.15)
        sessions = [simulate_responses(selection, tl.Triplet(), person) for person in people]
        lengths[noise] = np.mean([len(session) for session in sessions])
        errors = [recovery_error(s, p.scale) for s, p in zip(sessions, people, strict=True)]
        reached[noise] = np.sqrt(np.mean(errors))
    assert 1.3 * lengths[0.25] < lengths[0.75] < 1500
    assert list(reached.values()) == pytest.approx([0.15, 0.15], rel=0.35)


def test_a_guessing_observer_never_reaches_a_precision():
    guesser = tl.AdditiveObserver(np.arange(10), lapse=1, seed=0)
    assert (
        len(simulate_responses(tl.ActiveTrials(400, precision=0.25), tl.Triplet(), guesser)) == 400
    )


def test_the_belief_learns_scale_dimension_and_noise():
    truth = observer(4, n=20).scale
    rows = np.array(draw_rows(tl.Triplet(), 20, 2500, np.random.default_rng(0)))
    for person, exponent in (
        (tl.AdditiveObserver(truth, seed=0), 1),
        (tl.WeberObserver(truth, seed=0), 0),
    ):
        belief = settle(person.respond(tl.Triplet.question, rows), np.random.default_rng(0))
        assert belief.found == 2
        assert procrustes(truth, belief.scale[:, :2])[2] < 0.02
        assert belief.exponent == pytest.approx(exponent, abs=0.3)


def known(scale):
    belief = Belief(len(scale), np.random.default_rng(0))
    belief.scale, belief.scatter = scale - scale.mean(axis=0), np.full(scale.shape, 1e-6)
    return belief


@pytest.mark.parametrize("task", [tl.Triplet(), tl.MostCentral(), tl.Quadruplet(), tl.Rank(show=4)])
def test_counting_trials_one_by_one_equals_starting_afresh(task):
    rng = np.random.default_rng(5)
    belief, rows = known(rng.normal(size=(9, 3))), np.array(draw_rows(task, 9, 80, rng))
    stepwise = Uncertainty(belief, task.question, np.arange(9), rows[:30])
    for row in rows[30:]:
        stepwise.count(row)
    afresh = Uncertainty(belief, task.question, np.arange(9), rows)
    np.testing.assert_allclose(stepwise.rate(rows), afresh.rate(rows), rtol=1e-6)


@pytest.mark.parametrize("task", [tl.Triplet(), tl.OddOneOut(), tl.MostCentral()], ids=str)
def test_the_ease_of_a_trial_follows_the_observer_model(task):
    rng = np.random.default_rng(6)
    scale, rows = 2 * rng.normal(size=(9, 2)), np.array(draw_rows(task, 9, 5000, rng))
    ease = Uncertainty(known(scale), task.question, np.arange(9), rows).rate(rows[:80])[1]
    exact = answer_probabilities(task.question, rows[:80], np.append(scale, [1, -20, -20]), 9)[0]
    np.testing.assert_allclose(ease, exact.max(axis=1), atol=0.07)
