import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.observers_with_known_dimension import RANK, Condition
from tripletlab.errors import InputError
from tripletlab.inference.dimension import estimate_dimension
from tripletlab.inference.dimension.accuracy import accuracy_gains, holm, supported_dimension
from tripletlab.scaling.observer import ObserverModel, Parameters, answer_probabilities
from tripletlab.scaling.questions import MOST_CENTRAL, ODD_ONE_OUT, QUADRUPLET, TRIPLET


def session(*arguments, seed=0, **options):
    return Condition(*arguments, **options).session(np.random.default_rng(seed))


def test_the_statistic_reproduces_the_decisions_on_published_fold_scores(reference_data):
    found = {}
    for path in (reference_data / "cv_scores").glob("*.csv"):
        table = pd.read_csv(path).sort_values("embedding_dimension")
        gains = accuracy_gains(table.filter(regex=r"split\d+_test_score").to_numpy())
        assert all(gain.accepted == (gain.gain > gain.needed) for gain in gains)
        found[path.stem] = supported_dimension(gains), all(gain.accepted for gain in gains)
    expected = {f"eidolon_{i}": (2, False) for i in (1, 2, 3)}
    expected |= {f"slant_{i}": (1, False) for i in range(2, 9)} | {"slant_1": (3, True)}
    assert found == expected


def test_holm_multiplies_and_stops_at_the_first_failure():
    assert holm(np.array([0.04, 0.001, 0.03, 0.6])) == pytest.approx([0.09, 0.004, 0.09, 0.6])


def test_all_lens_observers_have_one_dimension_whatever_the_seed(reference_data):
    paths = sorted((reference_data / "pal" / "answers").glob("*.csv"))
    assert len(paths) == 13
    for path in paths:
        trials = pd.read_csv(path, sep=";")
        trials = trials[(trials.filter(like="sph") != 8).all(axis=1)]
        lenses = np.column_stack([100 * trials[f"{p}_sph"] + trials[f"{p}_add"] for p in "ABC"])
        shown = np.unique(lenses, return_inverse=True)[1].reshape(-1, 3)
        triplets = np.where(trials[["answer"]] == 1, shown, shown[:, [0, 2, 1]])
        assert {estimate_dimension(triplets, random_state=s).dimension for s in range(10)} == {1}
        assert estimate_dimension(triplets, 3, "accuracy", 0).dimension == 1


def test_ordered_quadruplets_do_not_fold_into_a_second_dimension(reference_data):
    trials = pd.read_csv(reference_data / "mlds" / "kk3.csv")
    shown = trials[["S1", "S2", "S3", "S4"]].to_numpy() - 1
    quadruplets = np.where(trials[["resp"]] == 1, shown, shown[:, [2, 3, 0, 1]])
    assert {estimate_dimension(quadruplets, random_state=s).dimension for s in range(8)} == {1}


@pytest.mark.parametrize("method", ["likelihood", "accuracy"])
@pytest.mark.parametrize("question", [TRIPLET, ODD_ONE_OUT, RANK, QUADRUPLET, MOST_CENTRAL])
@pytest.mark.parametrize("d", [1, 2, 3])
def test_ample_data_give_the_true_dimension(d, question, method):
    found = estimate_dimension(session(25, d, 12, question=question), None, method, 0)
    assert (found.dimension, found.at_least) == (d, False)
    assert [gain.accepted for gain in found.gains][:d] == [True] * (d - 1) + [False]
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "options",
    [
        {"noise": None},
        {"noise": None, "lapse": 0.05},
        {"noise": 0.25, "lapse": 0.05},
        {"noise": 0},
        {"noise": 1000},
    ],
    ids=str,
)
def test_the_kind_of_noise_buys_no_dimension(options):
    sessions = [session(20, 1, 10, seed=seed, **options) for seed in range(20)]
    assert sum(estimate_dimension(each, random_state=0).dimension > 1 for each in sessions) <= 2


@pytest.mark.parametrize(("shape", "d"), [("circle", 2), ("helix", 3)])
def test_curves_have_the_dimension_of_the_space_they_need(shape, d):
    assert estimate_dimension(session(30, d, 6, shape=shape), random_state=0).dimension == d


def test_the_default_finds_dimensions_that_the_published_test_misses():
    sessions = [session(20, 3, 4, 1, seed=seed) for seed in range(16)]
    default, published = (
        sum(estimate_dimension(each, 5, method, 0).dimension != 3 for each in sessions)
        for method in ("likelihood", "accuracy")
    )
    assert 2 * default <= published > 0


@pytest.mark.parametrize("method", ["likelihood", "accuracy"])
@pytest.mark.parametrize(("max_dim", "words"), [(1, "1 dimension"), (2, "2 dimensions")])
def test_a_range_that_runs_out_says_at_least(method, max_dim, words):
    assert str(estimate_dimension(session(25, 3, 12), max_dim, method, 0)) == f"at least {words}"


@pytest.mark.parametrize("method", ["likelihood", "accuracy"])
def test_a_seed_repeats_the_result(method):
    triplets = session(12, 2).triplets()
    assert estimate_dimension(triplets, 3, method, 5) == estimate_dimension(triplets, 3, method, 5)


@pytest.mark.parametrize("question", [TRIPLET, ODD_ONE_OUT, RANK, QUADRUPLET, MOST_CENTRAL])
def test_information_is_close_to_that_of_the_observer_model(question):
    responses = session(12, 2, question=question)
    scale = np.random.default_rng(1).normal(0, 0.5, (12, 2))
    thetas = np.tile(np.r_[scale.ravel(), 0.5, -12, -12], (2, 1))
    thetas[:, 0] += -0.01, 0.01
    below, above = answer_probabilities(question, responses.shown, thetas, 12)
    exact = np.sum(((above - below) / 0.02) ** 2 / ((above + below) / 2))
    observer = Parameters(thetas.mean(axis=0), scale.shape)
    assert ObserverModel(responses).information(observer)[0, 0, 0] == pytest.approx(exact, rel=0.3)


def test_bad_arguments_are_explained():
    responses = session(12, 1)
    with pytest.raises(InputError, match="'likelihood', 'accuracy'"):
        estimate_dimension(responses, method="acuracy")
    with pytest.raises(InputError, match="max_dim"):
        estimate_dimension(responses, max_dim=0)
    with pytest.raises(InputError, match="never compared"):
        estimate_dimension(np.vstack([responses.triplets(), responses.triplets() + 12]))
