import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import procrustes
from sklearn.model_selection import RepeatedKFold

from tripletlab.errors import InputError
from tripletlab.inference.folds import CrossValidation
from tripletlab.scaling.estimators import SOE
from tripletlab.scaling.fitting import Objective, fit_scales, minimise
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.kernels import single
from tripletlab.scaling.observer import fit_observer
from tripletlab.scaling.questions import from_reference
from tripletlab.scaling.scoring import training_masks, trial_accuracy


@pytest.mark.parametrize("dims", [1, 2])
def test_stress_is_as_low_as_scipys_best_of_ten(simulate, dims):
    _, responses = simulate(10, 2, 300)
    anchor, near, far = responses.triplets().T

    def stress(point):
        x = point.reshape(10, dims)
        distances = np.linalg.norm(x[:, None] - x, axis=-1)
        return np.mean(np.maximum(distances[anchor, near] + 0.1 - distances[anchor, far], 0) ** 2)

    starts = np.random.default_rng(0).normal(size=(10, 10 * dims))
    best = min(minimize(stress, start, method="L-BFGS-B").fun for start in starts)
    fit = minimise(responses, dims, Objective())
    assert fit.stress[0] == pytest.approx(stress(fit.scales[0]), rel=1e-4)
    assert fit.stress[0] < 1.005 * best


def test_held_out_answers_have_no_influence(simulate):
    _, responses = simulate(15, 2, 400)
    masks = training_masks(400, repeats=1, trial_ids=responses.trial_ids)
    flipped = replace(responses, picked=responses.picked ^ ~masks[3, :, None])
    for fit in (fit_scales, lambda *given: fit_observer(*given).theta):
        before, after = fit(responses, 2, masks), fit(flipped, 2, masks)
        np.testing.assert_array_equal(before[3], after[3])
        assert not np.allclose(before[4], after[4])


def test_a_guessing_ranker_is_at_chance_on_held_out_trials(simulate):
    _, responses = simulate(20, 2, 80, from_reference(8, 2), lapse=1)
    training, held_out = CrossValidation(responses, np.random.default_rng(0)).accuracy(4)
    assert training.mean() > 0.65
    assert held_out.mean() == pytest.approx(0.5, abs=0.06)


def test_weights_count_as_repeats(simulate):
    _, responses = simulate(12, 2, 400)
    counts = np.random.default_rng(0).poisson(1, 400)
    repeated = responses[np.repeat(np.arange(400), counts)]
    assert procrustes(fit_scales(responses, 2, counts)[0], fit_scales(repeated, 2)[0])[2] < 1e-4


def test_a_seed_gives_the_same_at_any_thread_count(simulate, monkeypatch):
    _, responses = simulate(15, 2, 400)
    results = []
    for threads in (1, 2, 5):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(fit_observer(responses, 2, training_masks(400, repeats=4), seed=3).theta)
    np.testing.assert_array_equal(results[0], results[1])
    np.testing.assert_array_equal(results[0], results[2])


def test_folds_are_those_of_scikit_learn():
    folds = RepeatedKFold(n_splits=10, n_repeats=3, random_state=7).split(np.arange(43))
    for mask, (training, _) in zip(training_masks(43, 10, 3, 7), folds, strict=True):
        np.testing.assert_array_equal(np.flatnonzero(mask), training)


def test_accuracy_counts_a_tie_half():
    responses = as_responses([[0, 1, 2], [0, 2, 1], [1, 0, 2]])
    assert trial_accuracy(responses, [[0], [1], [2]]).tolist() == [[1, 0, 0.5]]


@pytest.mark.parametrize("weights", [np.ones(5), np.full(50, -1), np.full(50, np.nan)])
def test_bad_weights_are_refused(simulate, weights):
    with pytest.raises(InputError, match="weights"):
        fit_scales(simulate(5, 1, 50)[1], 1, weights)


def test_many_stimuli_need_no_square_array(simulate):
    rng, n = np.random.default_rng(0), 8000
    truth, rows = rng.normal(size=(n, 2)), rng.integers(n, size=(320_000, 3))
    a, b, c = truth[rows.T]
    holds = np.linalg.norm(a - b, axis=1) < np.linalg.norm(a - c, axis=1)
    assert single.is_large(as_responses(rows, holds), 2)
    SOE(n_init=1).fit(simulate(5, 1, 50)[1])  # compiles
    tracemalloc.start()
    fit = SOE(2, backend="numba", max_iter=60, random_state=0).fit(rows, holds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * n * n  # half of one float32 matrix
    assert procrustes(truth, fit.embedding_)[2] < 0.05


def test_lab_sized_work_imports_only_what_it_needs():
    script = """
import itertools, sys
from tripletlab.scaling import fitting, inputs, observer, scoring, sufficiency
assert not {"sklearn", "torch", "scipy.stats"} & set(sys.modules)
from tripletlab.scaling.estimators import SOE
SOE(1).fit(list(itertools.combinations(range(6), 3)))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
