from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist

from tripletlab.design.observers import AdditiveObserver, WeberObserver
from tripletlab.scaling import model
from tripletlab.scaling.kernels.parameters import EXPONENT, Parameters
from tripletlab.scaling.kernels.posterior import climb
from tripletlab.scaling.likelihood import ScalePrior, log_likelihood, log_prior, prepare
from tripletlab.scaling.observer import (
    ObserverModel,
    answer_probabilities,
    fit_observer,
    possible_answers,
    trial_log_likelihoods,
)
from tripletlab.scaling.priors import Prior
from tripletlab.scaling.questions import (
    MOST_CENTRAL,
    ODD_ONE_OUT,
    PAIR_RATING,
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
    drawn = model.draw_answers(answered, Parameters(theta, (9, 2)), np.random.default_rng(1))
    np.testing.assert_allclose(predicted, shares(drawn), atol=0.012)
    all_answers = replace(answered[: len(predicted)], picked=possible_answers(question))
    assert np.exp(trial_log_likelihoods(all_answers, theta)).sum() == pytest.approx(1, abs=0.005)


class Chain(Prior):
    def covariance(self, labels, parameters):
        steps = np.arange(len(labels))
        return np.minimum.outer(steps, steps) + 1.0


@pytest.mark.parametrize("question", [*QUESTIONS, PAIR_RATING, "ordered"], ids=str)
@pytest.mark.parametrize("exponent", [0.0, 0.03, 0.8, 1.4])
def test_the_kernels_agree_with_the_numpy_model(simulate, question, exponent):
    rng, ordered = np.random.default_rng(0), question == "ordered"
    truth, responses = simulate(10, 1 if ordered else 2, 30, TRIPLET if ordered else question)
    responses = responses.take(np.r_[:30, :10, :5])
    if ordered:
        responses = replace(responses, order=rng.permutation(10))
    fitted = ObserverModel(responses)
    theta = np.r_[1.5 * truth.ravel(), fitted.start(truth, exponent)]
    theta[-2:] = -2.5, -1
    observer = Parameters(theta, truth.shape)
    responses, weights = model.draw_answers(responses, observer, rng), rng.integers(3, size=45)
    if responses.ratings is not None:
        theta = np.r_[1.5 * truth.ravel(), ObserverModel(responses).start(truth, exponent)]
        observer = Parameters(theta, truth.shape)

    exact = model.log_likelihoods(responses, observer)
    by_trial = trial_log_likelihoods(responses, theta)[0]
    # Beyond the second rank, the kernels condition each only on the one before.
    long_ranking = responses.question.near_ranked and responses.question.n_near > 2
    # Each normal probability is good to 0.0002, and a rating is the difference of two.
    share = 0.25 if long_ranking else 0.03
    np.testing.assert_allclose(np.exp(by_trial), np.exp(exact), rtol=share, atol=0.0004)

    trials, (gradient, unused) = prepare(responses, weights), np.empty((2, len(theta)))
    assert by_trial @ weights == pytest.approx(log_likelihood(theta, trials, gradient), rel=1e-5)
    expected = slopes(lambda theta: log_likelihood(theta, trials, unused), theta)
    np.testing.assert_allclose(gradient, expected, rtol=0.005, atol=0.02)


def slopes(function, theta):
    steps = 0.002 * np.eye(len(theta))
    return [(function(theta + step) - function(theta - step)) / 0.004 for step in steps]


@pytest.mark.parametrize("prior", [None, Chain()])
def test_the_priors_gradients_agree_with_finite_differences(simulate, prior):
    truth, responses = simulate(10, 2, 30)
    correlation, theta = (
        ObserverModel(responses, prior).correlation,
        np.r_[truth.ravel(), 0.3, -1, 1, -2, -1],
    )
    for kind in (
        ScalePrior.gaussian(correlation, 2, 2.0),
        ScalePrior.by_axis(correlation, np.array([2, 0.5])),
        ScalePrior.cloud(correlation, truth[::-1] - truth.mean(axis=0), 3),
    ):
        gradient, unused = np.zeros((2, len(theta)))
        log_prior(theta, kind, gradient)
        expected = slopes(
            partial(lambda kind, out, theta: log_prior(theta, kind, out), kind, unused), theta
        )
        np.testing.assert_allclose(gradient, expected, rtol=0.005, atol=0.02)


def test_a_gaussian_prior_has_the_covariance_that_it_was_given(simulate):
    truth, responses = simulate(10, 1, 30)
    prior = ScalePrior.gaussian(ObserverModel(responses, Chain()).correlation, 1, 1.0)
    centring, x = np.eye(10) - 0.1, truth[:, 0] - truth.mean()
    covariance = centring @ Chain().covariance(responses.labels, None) @ centring
    precision = np.linalg.pinv(covariance * 9 / np.trace(covariance))
    at_x, at_zero = (log_prior(np.r_[each, 1, -2, -1], prior, np.zeros(13)) for each in (x, 0 * x))
    assert at_x - at_zero == pytest.approx(-x @ precision @ x / 2, rel=1e-4)


@pytest.mark.parametrize("question", [TRIPLET, ODD_ONE_OUT, QUESTIONS[4]], ids=lambda q: q.name)
@pytest.mark.parametrize(("kind", "exponent"), [(AdditiveObserver, 1), (WeberObserver, 0)])
def test_the_fit_recovers_scale_and_noise(simulate, question, kind, exponent):
    truth, responses = simulate(15, 2, 6000, question, kind, lapse=0.1)
    fit = fit_observer(responses, 2)
    assert procrustes(truth, fit.scales[0])[2] < 0.01
    assert fit.exponent[0] == pytest.approx(exponent, abs=0.25)
    assert fit.lapse[0] == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("prior", [None, Chain()])
def test_one_warm_fit_finds_the_same_mode(simulate, prior):
    fitted = ObserverModel(simulate(15, 2, 800)[1], prior)
    fit, units = fitted.fit(2, spread=2.0), np.ones(33)
    theta = fit.theta[0] + np.random.default_rng(0).normal(0, 0.2, 33)
    theta[EXPONENT], units[EXPONENT] = fit.exponent[0], 0
    reached = climb(theta, units, fitted.trials, ScalePrior.gaussian(fitted.correlation, 2, 2.0))
    assert reached == pytest.approx(fit.log_posterior[0], abs=0.02)


def test_given_noise_stays_fixed_and_spread_shrinks(simulate):
    _, responses = simulate(15, 2, 300)
    fits = fit_observer(
        responses, 2, np.ones((2, 300)), spread=np.array([0.3, 3]), exponent=0.5, lapse=0.2
    )
    np.testing.assert_allclose([fits.exponent, fits.lapse], [[0.5, 0.5], [0.2, 0.2]])
    assert fits.scales[0].std() < 0.5 * fits.scales[1].std()
