from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist

from tripletlab.design.observers import AdditiveObserver, WeberObserver
from tripletlab.inference.dimension.choices import _climb_at_exponent
from tripletlab.scaling.kernels.posterior import EXPONENT
from tripletlab.scaling.likelihood import log_likelihood, log_prior, prepare
from tripletlab.scaling.observer import (
    answer_probabilities,
    draw_answers,
    fit_observer,
    possible_answers,
    trial_log_likelihoods,
)
from tripletlab.scaling.questions import (
    MOST_CENTRAL,
    ODD_ONE_OUT,
    QUADRUPLET,
    TRIPLET,
    from_reference,
)

QUESTIONS = [
    TRIPLET,
    QUADRUPLET,
    ODD_ONE_OUT,
    MOST_CENTRAL,
    from_reference(8, 2),
    from_reference(5, 3, ranked=False),
    from_reference(4, 4),
]
every_question = pytest.mark.parametrize("question", QUESTIONS, ids=lambda q: q.name)


def shares(responses):
    """How often each possible answer was given."""
    picked = responses.picked if responses.question.ranked else np.sort(responses.picked)
    return (picked[:, None] == possible_answers(responses.question)).all(axis=2).mean(axis=0)


@every_question
@pytest.mark.parametrize("kind", [AdditiveObserver, WeberObserver])
def test_probabilities_are_those_of_the_simulated_observers(question, kind):
    truth = np.random.default_rng(2).normal(size=(9, 2))
    observer = kind(truth, noise=0.6, lapse=0.1, seed=0)
    distances = pdist(truth)
    unit = distances.std() if kind is AdditiveObserver else np.sqrt(np.mean(distances**2))
    theta = np.r_[truth.ravel() / (0.6 * unit), kind is AdditiveObserver, np.log(1 / 9), -30]
    shown = np.arange(question.size)[None]
    (predicted,) = answer_probabilities(question, shown, theta, 9)[0]

    answered = observer.respond(question, shown.repeat(30_000, axis=0))
    np.testing.assert_allclose(predicted, shares(answered), atol=0.012)
    drawn = draw_answers(answered, theta, np.random.default_rng(0))
    np.testing.assert_allclose(predicted, shares(drawn), atol=0.012)
    all_answers = replace(answered[: len(predicted)], picked=possible_answers(question))
    assert np.exp(trial_log_likelihoods(all_answers, theta)).sum() == pytest.approx(1, abs=0.005)


@every_question
@pytest.mark.parametrize("exponent", [0.0, 0.03, 0.8])
def test_gradient_agrees_with_finite_differences(simulate, question, exponent):
    truth, responses = simulate(10, 2, 45, question, lapse=0.1)
    again = draw_answers(responses[:15], np.r_[truth.ravel(), 1, -2, 0], np.random.default_rng(0))
    responses = responses.take(np.r_[:30, :15])
    responses = replace(responses, picked=np.vstack([responses.picked[:30], again.picked]))
    weights = np.random.default_rng(0).integers(3, size=45)
    trials, theta = prepare(responses, weights), np.r_[1.5 * truth.ravel(), exponent, -2.5, -1]
    gradient, unused = np.empty(23), np.empty(23)

    def posterior(theta, gradient=unused):
        return log_likelihood(theta, trials, gradient) + log_prior(theta, 2.0, gradient)

    posterior(theta, gradient)
    expected = [(posterior(theta + h) - posterior(theta - h)) / 0.004 for h in 0.002 * np.eye(23)]
    np.testing.assert_allclose(gradient, expected, rtol=0.005, atol=0.02)
    by_trial = trial_log_likelihoods(responses, theta)[0]
    assert by_trial @ weights == pytest.approx(log_likelihood(theta, trials, unused), rel=1e-5)


@pytest.mark.parametrize("question", [TRIPLET, ODD_ONE_OUT, QUESTIONS[4]], ids=lambda q: q.name)
@pytest.mark.parametrize(("kind", "exponent"), [(AdditiveObserver, 1), (WeberObserver, 0)])
def test_the_fit_recovers_scale_and_noise(simulate, question, kind, exponent):
    truth, responses = simulate(15, 2, 6000, question, kind, lapse=0.1)
    fit = fit_observer(responses, 2)
    assert procrustes(truth, fit.scales[0])[2] < 0.01
    assert fit.exponent[0] == pytest.approx(exponent, abs=0.25)
    assert fit.lapse[0] == pytest.approx(0.1, abs=0.04)


def test_one_warm_fit_finds_the_same_mode(simulate):
    _, responses = simulate(15, 2, 800)
    fit = fit_observer(responses, 2, spread=2.0)
    theta = fit.theta[0] + np.random.default_rng(0).normal(0, 0.2, 33)
    theta[EXPONENT] = fit.exponent[0]  # the climb holds the exponent still
    reached = _climb_at_exponent(theta, prepare(responses), 2.0)
    assert reached == pytest.approx(fit.log_posterior[0], abs=0.02)


def test_given_noise_stays_fixed_and_spread_shrinks(simulate):
    _, responses = simulate(15, 2, 300)
    fits = fit_observer(
        responses, 2, np.ones((2, 300)), spread=np.array([0.3, 3]), exponent=0.5, lapse=0.2
    )
    np.testing.assert_allclose([fits.exponent, fits.lapse], [[0.5, 0.5], [0.2, 0.2]])
    assert fits.scales[0].std() < 0.5 * fits.scales[1].std()
