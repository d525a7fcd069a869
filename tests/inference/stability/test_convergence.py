import numpy as np
import pytest
from scipy.signal import lfilter

from tripletlab.inference.stability.convergence import diagnose


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_effective_size_of_an_autoregressive_chain(memory):
    noise = np.random.default_rng(0).normal(size=(4, 20_000, 1))
    found = diagnose(lfilter([1], [1, -memory], noise, axis=1))
    assert found.ess == pytest.approx(80_000 * (1 - memory) / (1 + memory), rel=0.15)
    assert found.r_hat < 1.01 and found.converged


@pytest.mark.parametrize(
    "spoil",
    [
        lambda chain: chain + 1.5,
        lambda chain: chain * 5,
        lambda chain: chain + np.linspace(-3, 3, len(chain)),
        lambda chain: chain * 0,
    ],
    ids=["elsewhere", "wider", "drifting", "frozen"],
)
def test_one_bad_chain_in_one_of_many_quantities_is_noticed(spoil):
    draws = np.random.default_rng(1).normal(size=(4, 301, 140))
    assert diagnose(draws).converged
    draws[2, :, 135] = spoil(draws[2, :, 135])
    assert not diagnose(draws).converged
