import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from tripletlab.design.observers import AdditiveObserver
from tripletlab.errors import InputError
from tripletlab.inference.violations import metric_violations
from tripletlab.scaling.questions import PAIR_RATING


def two_blobs(rng):
    points = rng.normal(size=(16, 2))
    points[8:, 0] += 8
    return squareform(pdist(points))


def rate_all_pairs(rng, n=16, repeats=4, noise=0.5):
    observer = AdditiveObserver(rng.normal(size=(n, 2)), noise, seed=rng.integers(2**31))
    return observer.respond(PAIR_RATING, np.array([*itertools.combinations(range(n), 2)] * repeats))


@pytest.mark.parametrize(
    ("name", "leading", "smallest", "triangles"),
    [("ekman", [1.9821, 1.2993], -0.0474, 1), ("morse", [2.2278, 1.7984], -0.2456, 7)],
)
def test_classic_matrices(reference_data, name, leading, smallest, triangles):
    matrix = np.loadtxt(reference_data / "matrices" / f"{name}.csv", delimiter=",")
    if name == "ekman":
        matrix = 1 - matrix
        np.fill_diagonal(matrix, 0)
    found = metric_violations(matrix)
    assert found.eigenvalues[[0, 1, -1]] == pytest.approx([*leading, smallest], abs=5e-5)
    assert found.n_triangles == triangles


@pytest.mark.parametrize("seed", range(10))
def test_laubs_weighted_pairs_stand_out_in_the_negative_directions(seed):
    matrix = two_blobs(np.random.default_rng(seed))
    plain = metric_violations(matrix)
    assert plain.positive[:8, 0].mean() * plain.positive[8:, 0].mean() < 0
    assert not plain.negative.any() and not len(plain.suspects) and not plain.n_triangles

    weights = {(1, 2): 150, (6, 1): 70, (5, 4): 220}  # the paper's, on squared distances
    for (i, j), weight in weights.items():
        matrix[i, j] = matrix[j, i] = matrix[i, j] * weight**0.5
    found = metric_violations(matrix)
    assert found.eigenvalues[-1] < -0.05 * found.eigenvalues[0]
    assert set(found.suspects[:2]) <= {1, 2, 4, 5, 6}
    assert set(np.argsort(-np.linalg.norm(found.negative, axis=1))[:2]) <= {1, 2, 4, 5, 6}
    assert set(found.suspects) <= {1, 2, 4, 5, 6}
    assert found.subset_eigenvalues[-1] >= -0.01 * found.subset_eigenvalues[0]
    assert len(found.euclidean_subset) >= 13


def test_a_stimulus_close_to_both_groups_is_the_first_suspect():
    matrix = np.pad(two_blobs(np.random.default_rng(0)), (0, 1), constant_values=2.0)
    matrix[16, 16] = 0
    found = metric_violations(matrix)
    assert found.suspects[0] == 16
    assert list(found.euclidean_subset) == list(range(16))
    assert set(found.triangles[:20, 2]) == {16}
    json.dumps(found.to_dict(), allow_nan=False)


@pytest.mark.parametrize("n", [3, 7, 40])
def test_triangles_match_a_plain_count(n):
    matrix = squareform(np.random.default_rng(n).random(n * (n - 1) // 2))
    excess = {
        (i, j, via): matrix[i, j] - matrix[i, via] - matrix[via, j]
        for i, j in itertools.combinations(range(n), 2)
        for via in range(n)
    }
    violated = sorted((key for key in excess if excess[key] > 1e-9), key=excess.get, reverse=True)
    found = metric_violations(matrix)
    assert found.n_triangles == len(violated)
    assert list(map(tuple, found.triangles)) == violated[:1000]


def test_rating_noise_is_seldom_called_real():
    rng = np.random.default_rng(0)
    found = [metric_violations(rate_all_pairs(rng), random_state=rng) for _ in range(30)]
    assert all(each.n_triangles and each.eigenvalues[-1] < 0 for each in found)
    assert sum(each.real for each in found) <= 4
    assert all(each.real == (each.p_value <= 0.05) for each in found)


def test_a_coarse_rating_scale_is_no_violation():
    rng = np.random.default_rng(0)
    sessions = [rate_all_pairs(rng, noise=0.1) for _ in range(10)]
    rounded = [replace(each, ratings=np.round(4 * each.ratings) / 4) for each in sessions]
    assert sum(metric_violations(each, random_state=rng).real for each in rounded) <= 1


def test_a_conflict_shows_through_rating_noise_and_missing_pairs():
    rng = np.random.default_rng(1)
    responses = rate_all_pairs(rng)
    like_everything = np.where((responses.shown == 5).any(axis=1), 0.2, 1)
    responses = replace(responses, ratings=responses.ratings * like_everything)
    found = metric_violations(responses.take(responses.shown.sum(axis=1) != 9), random_state=0)
    assert found.real and found.p_value <= 0.05 and found.n_real_triangles
    assert found.suspects[0] == 5
    assert found.missing_pairs == 5


def test_without_repeats_there_is_no_verdict():
    found = metric_violations(rate_all_pairs(np.random.default_rng(0), repeats=1))
    assert found.real is None and found.noise_floor is None


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.ones((3, 4)), "shape"),
        (np.ones((4, 4)), "diagonal"),
        (np.triu(np.ones((4, 4)), 1), "symmetric"),
        (np.full((4, 4), np.nan), "finite"),
        (np.eye(4) - 1, "not negative"),
        ([["a", "b"], ["c", "d"]], "numbers"),
        (np.zeros((2, 2)), "3 to"),
    ],
)
def test_bad_matrices_are_explained(matrix, message):
    with pytest.raises(InputError, match=message):
        metric_violations(matrix)
