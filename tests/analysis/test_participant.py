import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes

import tripletlab as tl
from tests.analysis.made_up import answered_trials, observed, recording_of, true_scale
from tests.analysis.typed import mismatches
from tripletlab.analysis.participant import (
    Options,
    analyze_recording,
    compute_results,
    warm_up,
    write_results,
)
from tripletlab.results.participant import Results
from tripletlab.scaling.questions import (
    MOST_CENTRAL,
    ODD_ONE_OUT,
    PAIR_RATING,
    QUADRUPLET,
    TRIPLET,
    from_reference,
)
from tripletlab.storage.recording import numbered

TASKS = [
    (TRIPLET, 500),
    (ODD_ONE_OUT, 400),
    (MOST_CENTRAL, 400),
    (QUADRUPLET, 500),
    (from_reference(8, 2), 100),
    (from_reference(5, 2, ranked=False), 200),
    (PAIR_RATING, 150),
]


def analysed(recording, out, **options):
    page = analyze_recording(recording, out, Options(**options)).read_text(encoding="utf-8")
    results = json.loads((out / "results.json").read_text())["participants"][recording.participant]
    assert not mismatches(results, Results)
    return results, pd.read_csv(out / "scale.csv"), page


@pytest.mark.parametrize(("question", "count"), TASKS, ids=[task.name for task, _ in TASKS])
def test_every_task_gives_the_true_scale_in_all_three_files(question, count, tmp_path):
    results, table, page = analysed(observed(10, 2, count, question), tmp_path)
    assert results["finding"][0] == "The observer's scale has 2 dimensions."
    assert results["warnings"] == []
    assert 0.75 < results["test_accuracy"] < results["train_accuracy"]
    assert list(table.columns[:4]) == ["participant", "stimulus", "dim_1", "dim_2"]
    values = table[["dim_1", "dim_2"]].to_numpy()
    assert procrustes(true_scale(10, 2), values)[2] < 0.05
    assert np.all(table[["low_1", "low_2"]] < values)
    assert np.all(table[["high_1", "high_2"]] > values)
    np.testing.assert_allclose(values, results["scale"]["values"])
    assert f"{results['test_accuracy']:.1%}" in page
    assert (results["violations"] is None) == (question != PAIR_RATING)


def test_results_json_alone_gives_the_same_report(tmp_path):
    results, _, page = analysed(observed(8, 2, 300), tmp_path / "first")
    assert write_results(results, tmp_path / "again").read_text(encoding="utf-8") == page


def test_a_seed_gives_the_same_results_and_another_does_not():
    recording = observed(6, 1, 120)
    first, again, other = (compute_results(recording, Options(seed=seed)) for seed in (1, 1, 2))
    assert first == again
    assert first["scale"] != other["scale"]


def two_groups():
    first = answered_trials(true_scale(5, 1), 100)
    second = first.copy()
    second[numbered("stimulus", 3)] += 5
    return recording_of(pd.concat([first, second]), 10)


@pytest.mark.parametrize(
    ("recording", "statement"),
    [
        (observed(6, 1, 0), "no answered trials"),
        (observed(3, 1, 1), "too few trials"),
        (observed(12, 2, 25, noise=3), "too few trials"),
        (recording_of(answered_trials(true_scale(5, 1), 100), 6), "never shown"),
        (two_groups(), "never compared with each other"),
        (recording_of(answered_trials(true_scale(5, 1), 50, PAIR_RATING), 6, PAIR_RATING), "s05"),
    ],
)
def test_data_that_carry_no_scale_give_a_statement_and_no_scale(recording, statement, tmp_path):
    results, table, page = analysed(recording, tmp_path)
    assert statement in results["problem"] and statement in page
    assert results["dimension"] is None and results["scale"] is None and table.empty
    assert "<h2>Scale</h2>" not in page and "<h2>Data quality</h2>" in page


def test_a_guessing_observer_is_named_as_such():
    results = compute_results(observed(8, 1, 300, noise=1e6))
    assert results["finding"][0] == "The observer seems to be guessing."
    assert results["behaviour"]["guessing"] and not results["behaviour"]["reversed_keys"]


def test_an_observer_who_passes_the_catch_trials_is_noisy_and_not_guessing():
    scale = true_scale(8, 1)
    trials = [answered_trials(scale, 300, noise=1e6), answered_trials(scale, 40, kind="catch")]
    results = compute_results(recording_of(pd.concat(trials), 8))
    assert not results["behaviour"]["guessing"]
    assert "Put little trust in it" in " ".join(results["finding"])


def with_reversed_keys(scale, count):
    trials = answered_trials(scale, count)
    return recording_of(trials.assign(option_1=1 - trials["option_1"]), len(scale))


def test_reversed_keys_are_named_as_such():
    results = compute_results(with_reversed_keys(np.arange(10.0)[:, None], 300))
    assert "keys reversed" in results["finding"][0]
    assert not results["behaviour"]["guessing"]


def test_reversed_answers_that_also_fit_more_dimensions_get_a_warning():
    results = compute_results(with_reversed_keys(true_scale(8, 1), 200))
    assert "reversed" in results["warnings"][0]


def test_hasty_one_sided_answers_and_dropped_frames_are_warned_of(tmp_path):
    words = tl.Stimuli.from_words(["a", "b", "c", "d", "e", "f"])
    experiment = tl.Experiment("lazy", words, tl.Triplet(), tl.RandomTrials(60))
    session = experiment.simulate(lambda t: t.stimuli[2:], out=tmp_path, seed=0, analyze=False)
    trials = session.recording.trials.assign(rt=0.1, dropped_frames=[0, 0, 2] * 20)
    results, _, page = analysed(replace(session.recording, trials=trials), tmp_path)
    warnings = " ".join(results["warnings"])
    assert "favoured option 2, with 100%" in warnings
    assert "100% of the answers came within 0.2 s" in warnings
    assert "dropped frames in 20 of 60 trials" in warnings
    assert "It dropped 40 frames" in page and 'download="dropped-frames.svg"' in page


def test_an_ambiguous_stimulus_is_named_in_the_finding(tmp_path):
    trials = answered_trials(np.r_[0:0.3:4j, 2:2.3:4j, 1][:, None], 250, PAIR_RATING, noise=0.15)
    with_it = (trials[numbered("stimulus", 2)] == 8).any(axis=1)
    trials.loc[with_it, "rating"] /= 4  # it resembles both groups
    results, _, page = analysed(recording_of(trials, 9, PAIR_RATING), tmp_path)
    assert "“s08”" in results["warnings"][0]
    assert "the remaining 8 stimuli are essentially Euclidean" in page


def test_an_active_session_is_not_called_noisy(tmp_path):
    words = tl.Stimuli.from_words([f"word {number}" for number in range(10)])
    experiment = tl.Experiment("active", words, tl.Triplet(), tl.ActiveTrials(150))
    observer = tl.AdditiveObserver(true_scale(10, 1), 0.4)
    session = experiment.simulate(observer, out=tmp_path, seed=0, analyze=False)
    results, _, page = analysed(session.recording, tmp_path)
    assert results["warnings"] == [] and "noisy" not in " ".join(results["finding"])
    assert "chosen adaptively" in results["methods"]["text"] and "random trials would give" in page


def test_the_finding_says_whether_more_trials_would_help():
    few, many = (compute_results(observed(12, 1, count, noise=0.3)) for count in (50, 1500))
    assert few["finding"][-1].startswith("More trials would help")
    assert many["finding"][-1].endswith("change little else.")
    assert few["train_test_gap"] > many["train_test_gap"]


def test_every_trial_and_row_left_out_is_counted(tmp_path):
    scale = true_scale(6, 1)
    main = answered_trials(scale, 103)
    main.loc[:2, ["answered", "option_1"]] = [False, -1]
    extra = [answered_trials(scale, n, kind=kind) for kind, n in (("catch", 9), ("practice", 4))]
    recording = recording_of(pd.concat([main, *extra]), 6, left_out={"no stimuli named": 2})
    results, _, page = analysed(recording, tmp_path)
    assert results["n_trials"] == 100
    assert results["left_out"] == {
        "no stimuli named": 2,
        "catch trials": 9,
        "practice trials": 4,
        "unanswered trials": 3,
    }
    assert "Left out: no stimuli named" in page
    assert "4 practice trials, 9 catch trials and 3 unanswered trials" in results["methods"]["text"]


def test_the_scale_rises_with_its_parameter_and_is_plotted_against_it(tmp_path):
    level = -true_scale(9, 1)[:, 0]
    parameters = pd.DataFrame({"gloss": level, "note": [None, *"abcdefgh"]})
    results, table, _ = analysed(observed(9, 1, 250, parameters=parameters), tmp_path)
    assert np.corrcoef(level, table["dim_1"])[0, 1] > 0.97
    assert "follows gloss" in " ".join(results["finding"])
    assert (tmp_path / "figures" / "dimension-1-against-gloss.svg").exists()


def test_a_short_range_says_at_least_and_a_chosen_dimension_is_not_claimed_as_found():
    recording = observed(10, 3, 600, noise=0.2)
    short = compute_results(recording, Options(max_dim=2))
    assert short["finding"][0] == "The observer's scale has at least 2 dimensions."
    chosen = compute_results(recording, Options(dimension=1))
    assert chosen["finding"][:2] == [
        "The scale was fitted in 1 dimension, as requested.",
        "The likelihood test finds 3 dimensions.",
    ]
    assert np.shape(chosen["scale"]["values"]) == (10, 1)
    assert chosen["test_accuracy"] < short["test_accuracy"]


@pytest.mark.filterwarnings("ignore:The answers do not fix")  # in some of the resamples
@pytest.mark.parametrize(
    ("options", "cited"),
    [
        ({"estimator": "soe"}, "Terada"),
        ({"estimator": "ste"}, "van der Maaten"),
        ({"estimator": "mlds"}, "Maloney"),
        ({"stability_method": "wiggle"}, "Tamuz"),
        ({"dimension_method": "accuracy"}, "Holm"),
    ],
)
def test_other_methods_recover_the_scale_and_are_cited(options, cited):
    truth = np.linspace(0, 1, 8)[:, None] ** 1.5
    results = compute_results(recording_of(answered_trials(truth, 300), 8), Options(**options))
    assert procrustes(truth, results["scale"]["values"])[2] < 0.03
    assert any(line.startswith(cited) for line in results["methods"]["references"])


@pytest.mark.parametrize(
    "options",
    [
        {"estimator": "SOEE"},
        {"dimension": 0},
        {"seed": -1},
        {"estimator": "mlds", "dimension": 2},
        {"estimator": "soe", "stability_method": "posterior"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(tl.InputError):
        Options(**options)


def test_an_unwritable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(tl.StorageError, match="Choose another folder"):
        analyze_recording(observed(6, 1, 0), tmp_path / "file" / "out")


def test_the_methods_paragraph_has_the_sessions_true_parameters(tmp_path):
    experiment = tl.Experiment(
        "sizes",
        tl.Stimuli.from_words(["ant", "mouse", "cat", "dog", "horse", "whale"]),
        tl.Triplet("Which is closer in size?"),
        tl.RandomTrials(90),
        tl.Sequential(duration=1.5, fade=0.25),
        protocol=tl.Protocol(fixation=0.4, deadline=7),
    )
    observer = tl.AdditiveObserver(np.arange(6.0)[:, None], 0.4, seed=0)
    session = experiment.simulate(observer, out=tmp_path, seed=0, analyze=False)
    results, _, page = analysed(session.recording, tmp_path / "report")
    text = results["methods"]["text"]
    for words in ("simulated observer", "closer in size?", "6 stimuli", "90 answered trials"):
        assert words in text
    for words in ("for 1.5 s each", "fades of 0.25 s", "0.4 s of fixation", "within 7 s"):
        assert words in text
    assert "Simulated data" in page and "Uncalibrated" not in page
    assert results["timing"]["trials"] == 90

    real = session.recording.sessions[0] | {"simulated": False, "finished": False}
    display = {
        "frame_rate": 119.9,
        "calibrated": False,
        "profile": None,
        "resolution": [1920, 1080],
        "stimulus_pixels": 300,
        "linearisation": None,
    }
    real["openings"] = [{"display": display, "trials": 90}]
    trials = session.recording.trials.drop(columns="simulated", errors="ignore")
    recording = replace(session.recording, sessions=(real,), trials=trials)
    results, _, page = analysed(recording, tmp_path / "real")
    assert "(1920 × 1080 pixels, 120 Hz), which was not calibrated" in results["methods"]["text"]
    assert "Uncalibrated display" in page and "Unfinished session" in page
    assert "Simulated data" not in page


@pytest.mark.parametrize("question", [TRIPLET, PAIR_RATING], ids=lambda question: question.name)
def test_warming_up_reaches_every_step_of_the_analysis(question):
    results = warm_up(question)
    assert results["scale"] and results["interpolation"]
