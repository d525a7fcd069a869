import numpy as np
import pytest
from scipy import spatial

from tripletlab.errors import InputError
from tripletlab.scaling import alignment


def disguised(scales, rng):
    k, _, d = scales.shape
    turns = np.linalg.qr(rng.normal(size=(k, d, d)))[0] * rng.choice([-1, 1], (k, 1, d))
    return scales @ turns * rng.uniform(0.1, 9, (k, 1, 1)) + rng.normal(size=(k, 1, d))


@pytest.mark.parametrize("d", [1, 2, 5])
def test_procrustes_agrees_with_scipy(d):
    first, second = np.random.default_rng(d).normal(size=(2, 12, d))
    target, expected, _ = spatial.procrustes(first, second)
    assert np.allclose(alignment.procrustes(second, 3 * target + 1), 3 * expected + 1)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_generalized_procrustes_finds_the_common_shape(d):
    rng = np.random.default_rng(d)
    truth = alignment.standardize(rng.normal(size=(15, d)))
    scales = disguised(truth + rng.normal(0, 0.1, (200, 15, d)), rng)
    mean, aligned = alignment.generalized_procrustes(scales)
    assert spatial.procrustes(truth, mean)[2] < 2e-4
    assert np.abs(aligned.mean(axis=0) - mean).max() < 0.06
    assert 0.07 < aligned.std(axis=0).mean() < 0.14


@pytest.mark.parametrize("d", [1, 2, 4])
def test_zero_one_undoes_any_similarity_transform(d):
    rng = np.random.default_rng(d)
    truth = rng.normal(size=(9, d))
    anchors = alignment.choose_anchors(truth)
    aligned = alignment.zero_one(disguised(np.tile(truth, (20, 1, 1)), rng), anchors)
    assert np.allclose(aligned, aligned[0])
    assert np.allclose(aligned[0, anchors[:2]], [np.zeros(d), np.eye(d)[0]])
    assert spatial.procrustes(truth, aligned[0])[2] < 1e-12


@pytest.mark.parametrize("anchors", [[0], [0, 0], [0, 3], [0, 1, 2], [1, 2]])
def test_zero_one_refuses_unusable_anchors(anchors):
    with pytest.raises(InputError, match="anchors"):
        alignment.zero_one(np.array([[0.0], [1.0], [1.0]]), anchors)
