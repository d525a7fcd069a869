import json
from dataclasses import replace

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import spatial, stats

from tripletlab import STE, InputError, estimate_stability
from tripletlab.design.observers import AdditiveObserver, WeberObserver
from tripletlab.inference.stability import chains, convergence
from tripletlab.scaling.alignment import procrustes
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.questions import ODD_ONE_OUT, PAIR_RATING, TRIPLET, from_reference
from tripletlab.storage.importing import import_tables


def inside(truth, result, share):
    low, high = result.intervals(share)
    truth = procrustes(truth, result.scale)
    return np.mean((low <= truth) & (truth <= high))


def test_intervals_cover_the_truth_as_often_as_they_say(simulate):
    shares = []
    for seed in range(30):
        question = [TRIPLET, ODD_ONE_OUT, from_reference(8, 2)][seed % 3]
        observer = [AdditiveObserver, WeberObserver][seed % 2]
        truth, responses = simulate(12, 2, 172, question, seed, observer=observer, lapse=0.02)
        result = estimate_stability(responses, 2, random_state=seed)
        shares.append([inside(truth, result, 0.5), inside(truth, result, 0.9)])
    assert np.mean(shares, axis=0) == pytest.approx([0.5, 0.9], abs=0.06)


@pytest.mark.parametrize("observer, weber", [(AdditiveObserver, 0), (WeberObserver, 1)])
def test_the_observers_noise_is_recovered(simulate, observer, weber):
    _, responses = simulate(12, 2, 6000, observer=observer, noise=0.3, lapse=0.1)
    noise = estimate_stability(responses, 2, random_state=0).noise
    assert noise["weber"] == pytest.approx(weber, abs=0.25)
    assert noise["lapse"] == pytest.approx(0.1, abs=0.035)


@pytest.mark.parametrize("levels", [2, 7, 1000])
def test_ratings_of_any_fineness_give_a_scale_with_intervals(simulate, levels):
    truth, responses = simulate(10, 2, 300, PAIR_RATING)
    responses = replace(responses, ratings=np.round(responses.ratings * (levels - 1)))
    result = estimate_stability(responses, 2, random_state=0)
    assert result.method == "posterior"
    assert spatial.procrustes(truth, result.scale)[2] < (0.1 if levels == 2 else 0.02)
    assert inside(truth, result, 0.9) >= 0.7


def test_a_rarely_shown_stimulus_is_the_least_stable(simulate):
    _, responses = simulate(10, 2, 900)
    keep = (responses.shown != 4).all(axis=1) | (np.arange(900) < 25)
    summary = estimate_stability(responses.take(keep), 2, random_state=0).to_dict()
    assert summary["least_stable"][0] == "4" and "4" not in summary["most_stable"]


def test_guessing_gives_wide_intervals_and_flawless_answers_narrow_ones(simulate):
    guessed, flawless = (simulate(10, 2, 400, noise=0, lapse=lapse)[1] for lapse in (1, 0))
    assert estimate_stability(guessed, 2, random_state=0).expected_error() > 0.3
    assert estimate_stability(flawless, 2, random_state=0).expected_error() < 0.02


@pytest.mark.parametrize("method", ["posterior", "wiggle", "bootstrap"])
def test_a_seed_gives_the_same_oriented_samples_on_any_number_of_cores(
    simulate, monkeypatch, method
):
    truth, responses = simulate(8, 1, 200)
    responses = replace(responses, parameters=pd.DataFrame({"size": -truth[:, 0]}))
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(estimate_stability(responses, 1, method, 5))
    assert np.array_equal(results[0].samples, results[1].samples)
    assert np.corrcoef(np.median(results[0].samples, axis=0)[:, 0], truth[:, 0])[0, 1] < -0.95
    summary = json.loads(json.dumps(results[0].to_dict(), allow_nan=False))
    assert summary["orientation"][0]["correlation"] > 0.95


@pytest.mark.parametrize("question", [TRIPLET, PAIR_RATING])
def test_unmixed_chains_give_way_to_a_bootstrap_and_say_so(simulate, monkeypatch, question):
    monkeypatch.setattr(convergence, "MIN_ESS", np.inf)
    monkeypatch.setattr(chains, "MAX_DOUBLINGS", 0)
    truth, responses = simulate(8, 2, 300, question)
    with pytest.warns(UserWarning, match="did not mix"):
        result = estimate_stability(responses, 2, random_state=0, draws=100)
    assert result.method == "bootstrap" and "bootstrap" in result.to_dict()["notes"][0]
    assert inside(truth, result, 0.9) >= 0.6 and result.expected_error() < 0.1


def test_unmixed_wiggle_chains_give_no_intervals(simulate, monkeypatch):
    monkeypatch.setattr(convergence, "MIN_ESS", np.inf)
    with pytest.warns(UserWarning, match="no intervals"):
        result = estimate_stability(simulate(8, 2, 200)[1], 2, "wiggle", 0, draws=100)
    assert result.to_dict()["intervals"] is None and result.to_dict()["regions"] is None
    with pytest.raises(InputError, match="did not mix"):
        result.intervals()


@pytest.mark.parametrize("seed", range(4))
def test_chains_run_longer_when_they_need_to(simulate, monkeypatch, seed):
    responses = simulate(10, 1, 400)[1]
    monkeypatch.setattr(chains, "_GOOD_R_HAT", convergence.MAX_R_HAT)
    found = []
    for wanted in (convergence.MIN_ESS, 2000):  # 1,000 draws are worth some hundreds
        monkeypatch.setattr(chains, "_GOOD_ESS", wanted)
        found.append(estimate_stability(responses, 1, random_state=seed))
    assert [len(each.samples) for each in found] == [1000, 4000]
    assert found[1].convergence.ess > 2 * found[0].convergence.ess


def test_the_wiggle_prior_can_be_narrowed_and_widened(simulate):
    responses = simulate(12, 3, 300)[1]
    spreads = [
        estimate_stability(responses, 3, "wiggle", 0, draws=1000, **prior).spread().mean()
        for prior in ({"width": 0.02}, {"neighbours": 1}, {"neighbours": 10})
    ]
    assert spreads[0] < 0.07 < spreads[1] < spreads[2]


def test_a_given_scale_can_be_wiggled_by_held_out_trials_that_miss_a_stimulus(simulate):
    truth, responses = simulate(8, 3, 400)
    triplets = responses.triplets()
    seed = np.random.RandomState(0)
    result = estimate_stability(
        triplets[(triplets < 7).all(axis=1)], 3, "wiggle", seed, scale=truth
    )
    assert np.median(result.samples[:, 7], axis=0) == pytest.approx(truth[7], abs=0.2)


def test_zero_one_alignment_pins_its_anchors_and_procrustes_does_not(simulate):
    truth, responses = simulate(9, 1, 400)
    ends = [truth.argmin(), truth.argmax()]
    pinned = estimate_stability(responses, 1, "bootstrap", 0, alignment="0-1", anchors=ends)
    assert np.allclose(pinned.samples[:, ends, 0], [0, 1])
    assert np.allclose(pinned.scale, (truth - truth.min()) / np.ptp(truth), atol=0.15)
    assert estimate_stability(responses, 1, "bootstrap", 0).spread().min() > 0.02


def test_bootstrap_spread_is_that_of_repeated_experiments(simulate):
    truth, responses = simulate(10, 2, 300, from_reference(8, 2), noise=1)
    result = estimate_stability(responses, 2, "bootstrap", 0, draws=128)
    repeats = [
        simulate(10, 2, 300, responses.question, seed, truth, noise=1)[1] for seed in range(1, 41)
    ]
    scales = procrustes([fit_scales(repeat, 2)[0] for repeat in repeats], result.scale)
    low, high = result.intervals(0.5)
    assert np.mean(high - low) == pytest.approx(stats.iqr(scales, axis=0).mean(), rel=0.25)


@pytest.mark.parametrize("method", ["wiggle", "bootstrap"])
def test_any_estimator_can_supply_the_scale(simulate, method):
    truth, responses = simulate(8, 2, 400)
    estimator = STE(n_components=2)
    result = estimate_stability(responses, None, method, 0, estimator=estimator, draws=100)
    assert "STE" in result.description and spatial.procrustes(truth, result.scale)[2] < 0.05


@pytest.mark.parametrize(
    "options, message",
    [
        ({"method": "wigle"}, "method must be one of"),
        ({"width": 0.1}, "belongs to method='wiggle'"),
        ({"n_components": 0}, "n_components"),
        ({"n_components": 6}, "n_components"),
        ({"draws": 10**9}, "draws"),
        ({"method": "wiggle", "width": 0.1, "neighbours": 2}, "not both"),
        ({"method": "wiggle", "width": 0}, "width"),
        ({"method": "wiggle", "scale": np.ones((6, 1))}, "differ"),
        ({"method": "wiggle", "scale": np.eye(5)}, "a row for each"),
        ({"method": "wiggle", "scale": "soe"}, "array of numbers"),
        ({"method": "wiggle", "scale": np.arange(6), "n_components": 2}, "has 1"),
        ({"method": "bootstrap", "estimator": "ste"}, "estimator such as"),
        ({"method": "bootstrap", "alignment": "01"}, "alignment must be"),
        ({"method": "bootstrap", "anchors": [0, 1]}, "anchors are for"),
    ],
)
def test_bad_options_are_refused(simulate, options, message):
    with pytest.raises(InputError, match=message):
        estimate_stability(simulate(6, 1, 60)[1].triplets(), **options)


def test_unconnected_stimuli_get_no_scale():
    with pytest.raises(InputError, match="never compared"):
        estimate_stability(np.array([[0, 1, 2], [3, 4, 5]] * 20))


def test_every_lens_observer_gets_mixed_chains_and_the_published_scale(reference_data):
    published = pd.read_csv(reference_data / "pal/published_scales.csv")
    recordings = import_tables(
        sorted((reference_data / "pal/answers").glob("*.csv")),
        task="triplet",
        stimuli="A_sph+A_add,B_sph+B_add,C_sph+C_add",
        answer="answer",
        codes="1,2",
        catch="sph=8",
    )
    for recording, (_, theirs) in zip(recordings, published.groupby("subj"), strict=True):
        result = estimate_stability(recording.responses, 1, random_state=0)
        assert result.method == "posterior" and result.converged
        both = result.parameters.assign(ours=result.scale[:, 0]).merge(theirs, on=["sph", "add"])
        assert len(both) == 11 and abs(both["ours"].corr(both["scaling"])) > 0.95
