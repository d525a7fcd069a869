import pickle

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, is_valid_linkage
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score

import tripletlab as tl
from tripletlab.scaling.questions import (
    MOST_CENTRAL,
    ODD_ONE_OUT,
    PAIR_RATING,
    QUADRUPLET,
    TRIPLET,
    from_reference,
)

BY_LOSS = [tl.SOE, tl.STE, tl.TSTE, tl.CKL, tl.GNMDS, tl.FORTE]


@pytest.mark.parametrize("n_init", [1, 16])
@pytest.mark.parametrize("kind", BY_LOSS)
def test_recovers_the_scale(simulate, kind, n_init):
    truth, responses = simulate(20, 2, 2000)
    scale = kind(2, n_init=n_init, random_state=0).fit_transform(responses.triplets())
    assert procrustes(truth, scale)[2] < 0.05


@pytest.mark.parametrize("question", [QUADRUPLET, ODD_ONE_OUT, MOST_CENTRAL, from_reference(8, 2)])
def test_recovers_the_scale_from_any_question(simulate, question):
    truth, responses = simulate(20, 2, 1500, question)
    assert procrustes(truth, tl.SOE(random_state=0).fit(responses).embedding_)[2] < 0.05


@pytest.mark.parametrize("kind", [*BY_LOSS, tl.MLDS, tl.ComparisonHC])
def test_follows_the_conventions_of_scikit_learn(simulate, kind):
    truth, responses = simulate(12, 1, 600)
    triplets = truth[:, 0].argsort().argsort()[responses.triplets()]  # in order, for MLDS
    estimator = kind() if kind is tl.ComparisonHC else kind(random_state=1)
    assert cross_val_score(estimator, triplets, cv=3, error_score="raise").mean() > 0.7
    fitted = clone(estimator).fit(triplets)
    assert pickle.loads(pickle.dumps(fitted)).score(triplets) == estimator.fit(triplets).score(
        triplets
    )
    with pytest.raises(TypeError, match="n_componets"):
        kind(n_componets=2)


def test_grid_search_splits_responses_by_trial(simulate):
    _, responses = simulate(20, 2, 200, from_reference(8, 2))
    search = GridSearchCV(tl.SOE(random_state=0), {"n_components": [1, 2]}, error_score="raise")
    assert search.fit(responses).best_params_ == {"n_components": 2}


def test_labels_are_matched_when_scoring(simulate):
    _, responses = simulate(8, 1, 300, noise=0)
    named = np.array(list("hgfedcba"))[responses.triplets()]
    fit = tl.SOE(1, random_state=0).fit(named)
    assert fit.stimuli_ == tuple("abcdefgh")
    assert fit.score(named[:1]) == 1
    assert fit.predict([named[0], named[0, [0, 2, 1]]]).tolist() == [True, False]
    with pytest.raises(tl.InputError, match="'z' is not among"):
        fit.score([["a", "b", "z"]])
    with pytest.raises(tl.InputError, match="out of range"):
        fit.score([[0, 1, 8]])


def test_city_block_answers_are_best_fitted_in_that_metric():
    rng = np.random.default_rng(0)
    distances = squareform(pdist(rng.random((20, 2)), "cityblock"))
    rows = rng.random((3000, 20)).argsort(axis=1)[:, :3]
    holds = distances[rows[:, 0], rows[:, 1]] < distances[rows[:, 0], rows[:, 2]]
    assert tl.SOE(metric="cityblock", random_state=0).fit(rows, holds).score(rows, holds) > 0.99
    assert tl.SOE(random_state=0).fit(rows, holds).score(rows, holds) < 0.97


@pytest.mark.parametrize("kind", BY_LOSS[:-1])
def test_torch_reaches_the_stress_of_the_kernels(simulate, kind):
    _, responses = simulate(20, 2, 1000)
    fit = kind(backend="torch", device="cpu", batch_size=500, random_state=0).fit(responses)
    assert fit.stress_ == pytest.approx(kind(random_state=0).fit(responses).stress_, rel=0.02)


def test_oenn_recovers_the_scale_and_repeats_itself(simulate):
    truth, responses = simulate(20, 2, 1500)
    estimator = tl.OENN(device="cpu", max_iter=150, random_state=0)
    scale = estimator.fit_transform(responses)
    assert procrustes(truth, scale)[2] < 0.05
    np.testing.assert_array_equal(scale, clone(estimator).fit_transform(responses))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (tl.SOE(0), "n_components"),
        (tl.SOE(1.5), "n_components"),
        (tl.SOE(metric="manhatan"), "metric"),
        (tl.SOE(backend="scipy"), "backend"),
        (tl.SOE(device="gpu"), "device"),
        (tl.SOE(device="cuda", backend="numba"), "device"),
        (tl.SOE(margin=0), "margin"),
        (tl.SOE(ridge=-1), "ridge"),
        (tl.SOE(n_init=0), "n_init"),
        (tl.SOE(random_state="a"), "random_state"),
        (tl.CKL(mu=np.nan), "mu"),
        (tl.MLDS(2), "n_components"),
        (tl.OENN(layer_width=0), "layer_width"),
        (tl.ComparisonHC(99), "n_clusters"),
    ],
)
def test_a_bad_argument_is_named(simulate, estimator, message):
    with pytest.raises(tl.InputError, match=message):
        estimator.fit(simulate(6, 1, 60)[1])


@pytest.mark.parametrize("init", [np.zeros((6, 2)), np.ones((5, 2)), np.full((6, 2), np.nan)])
def test_a_start_that_leads_nowhere_is_refused(simulate, init):
    with pytest.raises(tl.InputError, match="init"):
        tl.SOE().fit(simulate(6, 1, 60)[1], init=init)


@pytest.mark.parametrize("kind", [tl.SOE, tl.MLDS, tl.OENN, tl.ComparisonHC])
def test_no_scale_is_made_up(simulate, kind):
    with pytest.raises(tl.InputError, match="2 groups"):
        kind().fit([[0, 1, 2], [3, 4, 5]] * 20)
    _, responses = simulate(6, 1, 60)
    with pytest.raises(tl.InputError, match="never shown"):
        kind().fit(responses, sample_weight=(responses.shown != 3).all(axis=1))
    with pytest.raises(tl.InputError, match="ratings"):
        kind().fit(simulate(6, 1, 60, PAIR_RATING)[1])


def test_mlds_finds_the_order_of_shuffled_stimuli_and_says_so(simulate):
    truth, responses = simulate(10, 1, 1500)
    with pytest.warns(UserWarning, match="contradict the order"):
        fit = tl.MLDS().fit(responses)
    assert procrustes(truth, fit.embedding_)[2] < 0.01
    assert tl.MLDS(order="given").fit(responses).order_.tolist() == list(range(10))


def test_mlds_says_when_faultless_answers_leave_the_size_open(simulate):
    truth, responses = simulate(8, 1, 300, noise=0)
    with pytest.warns(UserWarning, match="do not fix the size"):
        tl.MLDS().fit(truth[:, 0].argsort().argsort()[responses.triplets()])


def test_mlds_standard_errors_are_the_spread_of_its_scales():
    rng, truth = np.random.default_rng(0), np.linspace(0, 2, 6) ** 2
    triads = np.sort(rng.random((1000, 6)).argsort(axis=1)[:, :3])
    low, middle, high = truth[triads.T]
    fits = [
        tl.MLDS().fit(triads[:, [1, 0, 2]], middle - low + rng.normal(size=1000) < high - middle)
        for _ in range(200)
    ]
    scales = np.array([fit.embedding_[:, 0] for fit in fits])
    np.testing.assert_allclose(scales.mean(axis=0), truth, atol=0.08)
    errors = np.mean([fit.standard_errors_ for fit in fits], axis=0)
    np.testing.assert_allclose(errors, scales.std(axis=0), rtol=0.15)


def test_comparison_hc_finds_nested_clusters():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(4), 8)
    truth = np.array([0, 3, 20, 23])[groups, None] + rng.normal(0, 0.2, (32, 2))
    shown = rng.random((10_000, 32)).argsort(axis=1)[:, :3]
    fit = tl.ComparisonHC(4).fit(tl.AdditiveObserver(truth, 0.05, seed=0).respond(TRIPLET, shown))
    assert adjusted_rand_score(groups, fit.labels_) == 1
    assert is_valid_linkage(fit.linkage_)
    assert adjusted_rand_score(groups // 2, fcluster(fit.linkage_, 2, "maxclust")) == 1


def test_torgerson_reproduces_euclidean_distances():
    distances = squareform(pdist(np.random.default_rng(0).normal(size=(20, 3))))
    np.testing.assert_allclose(
        squareform(pdist(tl.Torgerson(3).fit_transform(distances))), distances
    )
    np.testing.assert_allclose(cross_val_score(tl.Torgerson(3), distances), 1)
    assert cross_val_score(tl.Torgerson(1), distances).max() < 0.95
    with pytest.raises(tl.InputError, match="span only 3"):
        tl.Torgerson(4).fit(distances)


def test_forte_takes_the_projected_gradient_step_on_the_gram_matrix(simulate):
    """With twice as many stimuli as dimensions, its search for eigenvectors is exhaustive."""
    _, responses = simulate(6, 3, 80)
    start = np.random.default_rng(0).normal(size=(6, 3))
    start -= start.mean(axis=0)
    gradient = np.zeros((6, 6))
    for anchor, near, far in np.eye(6)[responses.triplets()]:
        contrast = np.outer(anchor - near, anchor - near) - np.outer(anchor - far, anchor - far)
        gradient += contrast / (1 + np.exp(-np.sum(contrast * (start @ start.T)))) / 80
    sizes, directions = np.linalg.eigh(start @ start.T - 6 * gradient)
    expected = directions[:, 3:] * sizes[3:].clip(0) @ directions[:, 3:].T
    found = tl.FORTE(3, ridge=0, max_iter=2).fit(responses, init=start).embedding_
    np.testing.assert_allclose(found @ found.T, expected, atol=1e-3)
