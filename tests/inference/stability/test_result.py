import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from scipy import stats

from tripletlab.errors import InputError
from tripletlab.inference.stability import Stability
from tripletlab.inference.stability.regions import density_regions


def gaussian_result(scale, sds, classes=None):
    scale = np.array(scale, float)
    noise = np.random.default_rng(0).normal(size=(4000, *scale.shape))
    parameters = pd.DataFrame({"class": classes} if classes else {})
    samples = scale + noise * np.array(sds)[:, None]
    return Stability("bootstrap", scale, samples, tuple("abcd"[: len(scale)]), parameters, "")


def within(region, points):
    return sum(Path(outline).contains_points(points) for outline in region) % 2 == 1


def test_intervals_and_order_of_gaussian_samples():
    result = gaussian_result([[0], [1], [9]], [0.6, 0.8, 0.1])
    assert result.intervals(0.9)[1][:, 0] == pytest.approx([0.987, 2.316, 9.164], abs=0.06)
    above = result.probability_above()
    assert above[1, 0] == pytest.approx(stats.norm.cdf(1), abs=0.02)
    assert above[0, 1] == pytest.approx(1 - above[1, 0]) and above[2, 0] == 1
    summary = result.to_dict()
    assert (summary["most_stable"], summary["least_stable"]) == (["c"], ["b"])


@pytest.mark.parametrize("shape", ["thin ellipse", "two modes", "ring"])
def test_regions_hold_their_share_of_fresh_points(shape):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12_000, 2))
    if shape == "thin ellipse":
        points = points @ [[1, 1], [0, 0.02]]
    elif shape == "two modes":
        points[::3] += 9
    else:
        points = 8 * points / np.linalg.norm(points, axis=1)[:, None] + rng.normal(size=(12_000, 2))
    inner, outer = density_regions(points[:2000], [0.5, 0.9])
    assert within(inner, points[2000:]).mean() == pytest.approx(0.5, abs=0.04)
    assert within(outer, points[2000:]).mean() == pytest.approx(0.9, abs=0.03)
    assert len(outer) == (1 if shape == "thin ellipse" else 2)


def test_class_regions_gather_the_stimuli_of_each_class():
    scale = [[0, 0], [9, 0], [0, 1], [9, 9]]
    result = gaussian_result(scale, [0.3, 0.3, 0.3, 0], ["edible", "toxic", "edible", None])
    regions = result.class_regions(0.95)
    assert within(regions["edible"][0], scale).tolist() == [True, False, True, False]
    assert within(regions["toxic"][0], scale).tolist() == [False, True, False, False]
    assert list(result.to_dict()["class_regions"]) == ["edible", "toxic"]


def test_impossible_requests_are_refused():
    line, plane = gaussian_result([[0], [1]], [1, 1]), gaussian_result([[0, 0], [1, 1]], [1, 1])
    for request, message in [
        (lambda: line.regions(0.9), "two dimensions"),
        (lambda: line.intervals(90), "share"),
        (lambda: line.probability_above(0), "counts from 1"),
        (lambda: plane.class_regions(0.9), "no classes"),
    ]:
        with pytest.raises(InputError, match=message):
            request()
