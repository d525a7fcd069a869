import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tripletlab.errors import InputError
from tripletlab.inference.stability import stimulus_variability
from tripletlab.scaling.questions import ODD_ONE_OUT


@pytest.mark.parametrize("metric, power", [("cityblock", 1), ("euclidean", 2)])
def test_variability_matches_integration_on_a_grid(simulate, metric, power):
    scale, responses = simulate(8, 2, 120, ODD_ONE_OUT)
    found = stimulus_variability(
        scale, responses, metric=metric, neighbours=5, draws=4000, random_state=0
    )
    steps = (np.arange(40) + 0.5) / 20 - 1
    box = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    for i in range(8):
        reach = np.sort(cdist(scale, scale, metric)[i])[1:6].mean() / 2 ** (1 / power)
        moved = np.tile(scale, (len(box), 1, 1))
        moved[:, i] += reach * box
        a, b, c, d = (moved[:, column] for column in responses.quadruplets().T)
        near, far = (np.linalg.norm(gap, power, axis=2) ** 2 for gap in (a - b, c - d))
        weights = np.prod(far / (near + far), axis=1)
        offsets = moved[:, i] - np.average(moved[:, i], axis=0, weights=weights)
        expected = np.average(np.linalg.norm(offsets, power, axis=1), weights=weights)
        assert found.variability[i] == pytest.approx(expected, rel=0.07)
        without_trials = reach * np.linalg.norm(box, power, axis=1).mean()
        assert found.prior_variability[i] == pytest.approx(without_trials, rel=0.02)


def test_a_stimulus_without_trials_keeps_its_prior(simulate):
    scale, responses = simulate(15, 3, 2000)
    triplets = responses.triplets()
    found = stimulus_variability(scale, triplets[(triplets != 14).all(axis=1)], random_state=0)
    assert found.trials[14] == 0
    assert found.most_variable(1) == found.most_stable(15)[-1:] == [str(found.variability.argmax())]
    assert found.variability[14] == pytest.approx(found.prior_variability[14], rel=0.1)
    assert np.all(found.variability[:14] < 0.8 * found.prior_variability[:14])


def test_an_unknown_metric_is_refused(simulate):
    with pytest.raises(InputError, match="metric"):
        stimulus_variability(*simulate(15, 2, 50), metric="manhattan")
