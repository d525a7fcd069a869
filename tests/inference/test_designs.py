"""What a design can and cannot show: ordered trials, repeats, and lists of few pairs."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import tripletlab as tl
from tripletlab.design.active import simulate_responses
from tripletlab.design.balancing import all_rows, draw_rows
from tripletlab.errors import InputError
from tripletlab.inference.attention import chance_limit, reversal
from tripletlab.inference.folds import CrossValidation
from tripletlab.scaling.observer import fit_observer, possible_answers, trial_log_likelihoods
from tripletlab.scaling.ordered import with_design_order
from tripletlab.scaling.questions import ODD_ONE_OUT, PAIR_RATING, TRIPLET, from_reference
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.scoring import trial_accuracy

ROOT = np.sqrt(np.arange(10.0))
ordered_tasks = pytest.mark.parametrize("task", [tl.Triad(), tl.Quadruplet(ordered=True)], ids=str)


def session(task, scale, trials, seed, **observer):
    rows = draw_rows(task, len(scale), trials, np.random.default_rng(seed))
    return tl.AdditiveObserver(scale, seed=seed, **observer).respond(task.question, np.array(rows))


@ordered_tasks
def test_ordered_designs_never_fold(task):
    for seed in range(12):
        responses = session(task, ROOT, 200, seed)
        found = tl.estimate_dimension(responses, random_state=seed)
        assert (found.dimension, found.assumed) == (1, True)
        scale = tl.estimate_stability(responses, random_state=seed).scale[:, 0]
        assert np.corrcoef(scale, ROOT)[0, 1] > 0.97


@ordered_tasks
@pytest.mark.parametrize("estimator", [None, tl.STE(1), tl.FORTE(1), tl.MLDS()], ids=str)
def test_the_order_is_found_where_the_labels_do_not_give_it(task, estimator):
    responses, names = session(task, ROOT, 200, 0), np.random.default_rng(0).permutation(10)
    renamed = replace(responses, shown=names[responses.shown])
    assert with_design_order(renamed).order.tolist() in (names.tolist(), names[::-1].tolist())
    found = tl.estimate_stability(renamed, 1, "bootstrap", 0, estimator=estimator, draws=100)
    assert abs(np.corrcoef(found.scale[names, 0], ROOT)[0, 1]) > 0.97


@pytest.mark.parametrize("task", [tl.Triplet(), tl.Quadruplet()], ids=str)
@pytest.mark.parametrize(("n", "trials"), [(4, 12), (6, 10), (10, 30), (10, 300), (100, 300)])
def test_free_designs_are_not_taken_for_ordered_ones(task, n, trials):
    assert not task.keeps_order
    for seed in range(20):
        assert with_design_order(session(task, np.arange(n), trials, seed)).order is None


def test_a_noisy_observer_of_few_quadruplets_keeps_the_scales_rise():
    truth, falls = np.cbrt(np.arange(10.0)), []
    for seed in range(25):
        responses = session(tl.Quadruplet(ordered=True), truth, 150, seed, noise=1, lapse=0.03)
        scale = tl.estimate_stability(responses, random_state=seed).scale[:, 0]
        falls.append((scale.max() - scale[-1]) / np.ptp(scale))
    assert max(falls) < 0.2  # more counts as a fold
    assert np.mean(falls) < 0.025


def test_a_stray_trial_does_not_hide_an_ordered_design():
    responses = session(tl.Triad(), ROOT, 120, 0)
    responses.shown[0] = 0, 4, 9
    assert tl.estimate_dimension(responses).assumed


@ordered_tasks
def test_reversed_keys_show_in_an_ordered_design(task):
    for seed in range(5):
        responses = session(task, ROOT, 160, seed, noise=1)
        assert reversal(responses, None) is None
        assert reversal(replace(responses, picked=1 - responses.picked), None) == "fit"
        assert reversal(session(task, ROOT, 160, seed, noise=1000), None) is None


def test_an_ordered_design_is_given_no_second_dimension():
    with pytest.raises(InputError, match="cannot show 2 dimensions"):
        tl.estimate_stability(session(tl.Triad(), ROOT, 200, 0), 2)


def test_stimuli_that_look_alike_get_no_order_from_an_ordered_design():
    truth = np.maximum(np.arange(10.0) - 3, 0)
    above = [
        tl.estimate_stability(
            session(tl.Triad(), truth, 360, seed), random_state=0
        ).probability_above()[[1, 2, 3], [0, 1, 2]]
        for seed in range(8)
    ]
    assert np.mean(above) == pytest.approx(0.5, abs=0.15)


@ordered_tasks
def test_active_ordered_trials_reach_a_precision(task):
    reported, reached = [], []
    for seed in range(20):  # one session's accuracy is uncertain by about 0.05
        observer = tl.AdditiveObserver(ROOT, seed=seed)
        responses = simulate_responses(tl.ActiveTrials(1000, precision=0.12), task, observer, seed)
        assert len(responses) < 400
        scale = tl.estimate_stability(responses, random_state=0).scale
        assert np.corrcoef(scale.T, ROOT)[0, 1] > 0.95
        reported.append(tl.assess(responses, random_state=0).quality.test_accuracy)
        reached.append(trial_accuracy(session(task, ROOT, 2000, seed), scale).mean())
    assert np.mean(reported) == pytest.approx(np.mean(reached), abs=0.05)


def listed(rows, scale):
    return tl.AdditiveObserver(scale, seed=0).respond(TRIPLET, np.tile(rows, (5, 1)))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(4, *pair) for pair in combinations([0, 1, 2, 3, 5, 6, 7, 8, 9], 2)], "mirrored"),
        (np.vstack([all_rows(tl.Triplet(), 5), np.add(all_rows(tl.Triplet(), 6), 4)]), "mirrored"),
        ([(b, a, c) for a, b, c in combinations(range(10), 3) if b - a == c - b], "steps open"),
    ],
    ids=["one reference", "two sets that share one stimulus", "equal intervals"],
)
def test_a_list_that_fixes_no_scale_gets_none(rows, cause):
    for estimate in (tl.estimate_dimension, tl.estimate_stability):
        with pytest.raises(InputError, match=cause):
            estimate(listed(rows, ROOT))


def test_two_references_give_only_a_lower_bound_on_the_dimension():
    rows = [row for row in all_rows(tl.Triplet(), 10) if row[0] < 2]
    found = tl.estimate_dimension(listed(rows, np.random.default_rng(0).normal(size=(10, 3))))
    assert (found.dimension, found.at_least) == (1, True)


def test_repeats_are_known_whatever_their_sides():
    shown = np.array([[0, 1, 2], [1, 0, 2], [0, 2, 1], [0, 2, 1]])
    responses = Responses(TRIPLET, shown, np.array([[0], [0], [1], [0]]), tuple("abc"))
    assert responses.trial_ids.tolist() == [0, 1, 0, 0]
    assert responses.earlier_showings.tolist() == [[0, 0], [0, 0], [1, 1], [2, 0]]


def test_repeats_stay_in_one_fold():
    responses = session(tl.Triplet(), ROOT, 50, 0).take(np.tile(np.arange(50), 3))
    masks = CrossValidation(responses, np.random.default_rng(0)).masks.reshape(-1, 3, 50)
    assert (masks == masks[:, :1]).all()
    assert (~masks).sum(axis=0).tolist() == [[10] * 50] * 3


@pytest.mark.parametrize("question", [TRIPLET, ODD_ONE_OUT, from_reference(4, 2)], ids=str)
def test_the_chances_of_all_answers_to_a_repeat_sum_to_one(question):
    theta = np.r_[np.random.default_rng(0).normal(size=5), 0.7, -3, 0.5]
    answers, shown = possible_answers(question), np.tile(np.arange(question.size), (4, 1))
    last = [
        trial_log_likelihoods(Responses(question, shown, answers[[0, 1, 0, k]], ("",) * 5), theta)
        for k in range(len(answers))
    ]
    assert np.exp(last)[:, 0, -1].sum() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("rate", [0, 0.5])
def test_the_repeat_rate_is_recovered(rate):
    responses = session(tl.Triplet(), np.arange(20), 1500, 0)
    observer = tl.AdditiveObserver(np.arange(20), noise=1, seed=0, repeat=rate)
    twice = observer.respond(TRIPLET, np.tile(responses.shown, (2, 1)))
    assert fit_observer(twice, 1).repeat[0] == pytest.approx(rate, abs=0.07)


@pytest.mark.parametrize("task", [tl.Triplet(), tl.Rank(), tl.PairRating()], ids=str)
def test_copied_answers_add_nothing(task):
    scale = np.random.default_rng(0).normal(size=12)
    once = session(task, scale, 66 if task.question == PAIR_RATING else 150, 0, noise=1)
    thrice = once.take(np.tile(np.arange(len(once)), 3))
    a, b = (tl.assess(r, random_state=0) for r in (once, thrice))
    assert a.dimension == b.dimension == 1
    assert b.quality.test_accuracy == pytest.approx(a.quality.test_accuracy, abs=0.025)
    a, b = (tl.estimate_stability(r, random_state=0).spread().mean() for r in (once, thrice))
    assert b == pytest.approx(a, rel=0.15)


def test_repeated_guesses_stay_at_chance():
    responses = session(tl.Triplet(), np.arange(12), 40, 0, noise=1000)
    responses = responses.take(np.tile(np.arange(40), 10))
    quality = tl.assess(responses, random_state=0).quality
    assert quality.dimension == 1
    assert quality.effective_trials < 50
    assert quality.test_accuracy < chance_limit(responses, quality.effective_trials)


@pytest.mark.parametrize("method", ["posterior", "bootstrap"])
@pytest.mark.filterwarnings("ignore:.*did not mix")
def test_an_estimate_lies_within_its_intervals_however_noisy(method):
    for seed in range(3):
        responses = session(tl.Triplet(), np.arange(12) ** 3, 100, seed, noise=3)
        found = tl.estimate_stability(responses, 1, method, seed)
        low, high = found.intervals(0.9)
        assert (low <= found.scale).all()
        assert (found.scale <= high).all()
        np.testing.assert_allclose(found.samples.std(axis=(1, 2)), 1)


def test_the_accuracy_is_that_of_the_scale_shown():
    class Shuffled(tl.SOE):
        def fit(self, responses):
            self.embedding_ = np.random.default_rng(len(responses)).normal(size=(10, 1))
            return self

    responses = session(tl.Triplet(), ROOT, 305, 0)
    assert tl.assess(responses, random_state=0).quality.test_accuracy > 0.8
    assert tl.assess(responses, estimator=Shuffled()).quality.test_accuracy < 0.65


def test_resamples_do_not_warn(recwarn):
    responses = session(tl.Quadruplet(ordered=True), np.arange(8), 70, 0, noise=1)
    tl.estimate_stability(responses, 1, "bootstrap", 0, estimator=tl.MLDS())
    assert not recwarn.list
