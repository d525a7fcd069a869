import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from scipy.optimize import approx_fprime

import tripletlab
from tripletlab.scaling.kernels import embedding, lanes, layout, losses
from tripletlab.scaling.kernels.pairs import comparisons
from tripletlab.scaling.questions import from_reference

# The published formulas, with a shape of 0.7.
COSTS = {
    losses.SOFT_ORDINAL: lambda near, far: np.maximum(near + 0.7 - far, 0) ** 2,
    losses.LOGISTIC: lambda near, far: np.logaddexp(0, near**2 - far**2),
    losses.STUDENT: lambda near, far: np.log1p(((0.7 + far**2) / (0.7 + near**2)) ** -0.85),
    losses.CROWD_KERNEL: lambda near, far: -np.log((far**2 + 0.7) / (near**2 + far**2 + 1.4)),
    losses.HINGE: lambda near, far: np.maximum(near**2 + 1 - far**2, 0),
}


@pytest.mark.parametrize("cityblock", [False, True])
@pytest.mark.parametrize("loss", COSTS)
def test_values_and_gradients_of_both_layouts(simulate, loss, cityblock):
    _, responses = simulate(9, 3, 37, from_reference(4, 2))
    rng = np.random.default_rng(1)
    points, weights = rng.normal(size=(16, 27)), rng.integers(3, size=(16, 37))

    def objective(point, weight):
        a, b, c, d = point.reshape(9, 3)[responses.quadruplets().T]
        near, far = np.linalg.norm([a - b, c - d], ord=1 if cityblock else 2, axis=-1)
        return weight[responses.comparison_trials()] @ COSTS[loss](near, far) + 0.3 * point @ point

    pairs, compared = comparisons(responses)
    settings = ((loss, 0.7, 0.3, int(cityblock)), 0.0, 1)
    _, values, gradients, _ = embedding.fit_batch(
        layout.to_lanes(points), 3, pairs, compared, layout.to_lanes(weights), *settings
    )
    for lane in (0, 7, 15):
        expected = approx_fprime(points[lane], objective, 1e-7, weights[lane])
        assert values[lane] == pytest.approx(objective(points[lane], weights[lane]), rel=1e-5)
        np.testing.assert_allclose(layout.from_lanes(gradients)[lane], expected, atol=2e-3)

    index, rows = layout.across(compared[:, :2])
    rows = np.column_stack([rows, np.arange(len(rows), dtype=np.uint32)])
    point, weight = (
        layout.padded(a, np.float32) for a in (points[15], weights[15, compared[:, 2]])
    )
    _, value, gradient, _ = embedding.fit_single(
        point, (9, 3), pairs, index, rows, weight, *settings
    )
    assert value[0] == pytest.approx(values[15], rel=1e-5)
    np.testing.assert_allclose(gradient[:27], expected, atol=2e-3)


def test_exp_and_log_keep_their_digits_under_fastmath():
    @numba.njit(fastmath=True)
    def both(x, exps, logs):
        for row in range(len(x) // 16):
            lanes.store(exps, row, lanes.exp(lanes.load(x, row)))
            lanes.store(logs, row, lanes.log(lanes.load(exps, row)))

    x = np.linspace(-40, 40, 16_000, dtype=np.float32)
    exps, logs = np.empty_like(x), np.empty_like(x)
    both(x, exps, logs)
    np.testing.assert_allclose(exps, np.exp(x.astype(float)), rtol=5e-6)
    np.testing.assert_allclose(logs, np.log(exps.astype(float)), rtol=1e-6, atol=1e-7)


@pytest.mark.linux  # on Windows, no variable moves the user's cache
def test_kernels_are_cached_when_the_installation_is_read_only(tmp_path):
    package = shutil.copytree(
        Path(tripletlab.__file__).parent,
        tmp_path / "tripletlab",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for folder in (package / "scaling", package / "scaling" / "kernels"):
        (folder / "__pycache__").touch()  # a file in the folder's place stops root too
    script = (
        "import tripletlab.scaling.inputs as i, tripletlab.scaling.kernels.pairs as p;"
        "p.distinct_pairs(i.as_responses([[0, 1, 2]])); print(len(p._name_pairs.stats.cache_hits))"
    )

    def run(home):
        env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
        env |= {"XDG_CACHE_HOME": str(home), "HOME": str(home)}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert [run(tmp_path / "home").stdout.strip() for _ in range(2)] == ["0", "1"]
    nowhere = run(package / "errors.py")
    assert nowhere.returncode == 0
    assert "Set NUMBA_CACHE_DIR" in nowhere.stderr


def test_kernels_and_lanes_stay_in_the_folder_that_keys_the_cache():
    package = Path(tripletlab.__file__).parent
    for path in package.rglob("*.py"):
        if path.parent.name != "kernels":
            text = path.read_text(encoding="utf-8")
            assert not re.search(
                r"^\s*@(kernel|part|formula)|kernels(\.| import .*)(lanes|layout)", text, re.M
            ), path


def test_without_the_compiler_a_fit_says_why_it_cannot_run():
    script = "import tripletlab as tl; tl.SOE(1).fit([[0, 1, 2], [2, 1, 0], [1, 0, 2]])"
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert "DeviceError: NUMBA_DISABLE_JIT is set" in run.stderr


def test_a_seed_gives_the_same_result_when_freshly_compiled_and_when_cached(tmp_path):
    script = (
        "import numpy, tripletlab as tl; from tripletlab.design.active import simulate_responses;"
        "observer = tl.AdditiveObserver(numpy.arange(12) ** 1.5, seed=0);"
        "print(simulate_responses(tl.ActiveTrials(100), tl.Rank(), observer).shown.tolist())"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, check=True)
        for _ in range(2)
    )
    assert fresh.stdout == cached.stdout
    assert (b"Compiling" in fresh.stderr, b"Compiling" in cached.stderr) == (True, False)
