import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from tripletlab.inference.orientation import closest_parameters, orient

GRID = pd.DataFrame([(a, b) for a in range(4) for b in range(3)], columns=["slant", "gloss"])


@pytest.mark.parametrize("seed", range(5))
def test_a_turned_grid_is_set_upright(seed):
    rng = np.random.default_rng(seed)
    upright = (GRID - GRID.mean()).to_numpy() * [0.5, 2]
    turned = upright @ np.linalg.qr(rng.normal(size=(2, 2)))[0] + 7
    parameters = GRID.assign(constant=1, name="x", gap=[np.nan, *range(11)])
    scale = orient(turned, parameters)
    assert np.allclose(scale, upright[:, ::-1])
    assert [p["parameter"] for p in closest_parameters(scale, parameters)] == ["gloss", "slant"]


@pytest.mark.parametrize("parameters", [pd.DataFrame(), GRID[["slant"]], GRID.assign(c=GRID.slant)])
@pytest.mark.parametrize("d", [1, 2, 4])
def test_distances_stay_and_the_result_ignores_the_first_orientation(parameters, d):
    rng = np.random.default_rng(d)
    scale = rng.normal(size=(12, d))
    oriented = orient(scale, parameters)
    assert np.allclose(pdist(oriented), pdist(scale))
    assert np.allclose(
        orient(-scale @ np.linalg.qr(rng.normal(size=(d, d)))[0], parameters), oriented
    )
