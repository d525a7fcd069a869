"""A response type of the user's own, from the session to the report."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import procrustes

import tripletlab as tl
from tests.analysis.typed import mismatches
from tests.graded import graded_triplet
from tests.sessions import experiment, failing_after
from tripletlab.analysis.participant import compute_results, warm_up
from tripletlab.results.participant import Results
from tripletlab.scaling.response_types import RESPONSE_TYPES

TRUTH = np.random.default_rng(0).normal(size=(12, 2))
TASK = graded_triplet()


def observer(noise=0.3, **more):
    return tl.AdditiveObserver(TRUTH, noise, seed=0, **more)


def analysed(files, out, **more):
    done = tl.analyze(files, out, max_dim=3, **more)
    results = next(iter(done.participants.values()))
    assert not mismatches(results, Results)
    assert results["dimension"] == 2 and procrustes(TRUTH, results["scale"]["values"])[2] < 0.03
    return results, done.report.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    study = experiment(task=TASK, trials=tl.RandomTrials(300, repeated=50))
    return study.simulate(observer(), out=tmp_path_factory.mktemp("graded"), analyze=False)


def test_the_report_has_the_true_scale_and_true_sentences(session, tmp_path):
    results, page = analysed(session.path, tmp_path)
    text = results["methods"]["text"]
    assert "more like a reference, and by how much" in text
    assert "were 1 (left much more alike), 2 (left a little), 3 (right a little) and 4 (" in text
    assert results["violations"] is None and not results["warnings"]
    assert results["rating_scale"] == {"at_zero": 1, "per_unit": 3, "lowest": 1, "highest": 4}
    assert not re.search(
        "very similar|very different|rated the similarity|issimilarity|trials worse", page
    )


def test_a_repeat_swaps_the_sides_and_its_answer_is_mirrored(session, tmp_path):
    shown = set(map(tuple, session.responses.shown.tolist()))
    assert sum((first, right, left) in shown for first, left, right in shown) == 100
    repeats = analysed(session.path, tmp_path)[0]["behaviour"]["repeats"]
    assert repeats["n"] == 50 and repeats["correlation"] > 0.8


def test_a_simulated_observer_does_not_repeat_a_level_with_the_sides_swapped():
    remembering = observer(0, repeat=1)
    assert remembering(TASK.trial((0, 1, 2)))[0] + remembering(TASK.trial((0, 2, 1)))[0] == 5


def test_active_trials_resume_without_their_journal(tmp_path):
    study, person = experiment(task=TASK, trials=tl.ActiveTrials(150)), observer()
    with pytest.raises(KeyError):
        study.simulate(failing_after(60, KeyError(), person), out=tmp_path, analyze=False)
    for journal in tmp_path.rglob("*.jsonl"):
        journal.unlink()
    session = study.simulate(person, out=tmp_path, analyze=False)
    results, _ = analysed(session.path, tmp_path / "results")
    assert results["n_trials"] == 150 and results["n_active_trials"] > 80
    assert "resumed once" in results["methods"]["text"]


def test_an_export_is_read_back_also_by_other_processes(session, tmp_path):
    tl.export([session.path], tmp_path / "csv")
    tl.export([session.path], tmp_path / "bids", format="bids")
    events = pd.read_csv(next(tmp_path.rglob("*_events.tsv")), sep="\t")
    assert list(events["level"]) == list(session.trials["level"])
    (back,) = tl.import_tables(tmp_path / "csv/trials.csv")
    assert back.question == TASK.question
    np.testing.assert_array_equal(back.responses.shown, session.responses.shown)
    np.testing.assert_allclose(back.responses.ratings, session.responses.ratings)

    table = pd.read_csv(tmp_path / "csv/trials.csv")
    table.assign(participant=["a", "b"] * 150).to_csv(tmp_path / "two.csv", index=False)
    done = tl.analyze(tmp_path / "two.csv", tmp_path / "results", max_dim=2, jobs=2)
    assert not done.problems and done.group["n_observers"] == 2
    assert "and by how much" in done.participants["a"]["methods"]["text"]
    assert done.participants["a"]["rating_scale"]["per_unit"] == pytest.approx(3)

    table.assign(grade=table["level"]).to_csv(tmp_path / "levels.csv", index=False)
    with pytest.raises(tl.InputError, match="from 0 to 1"):
        tl.import_tables(tmp_path / "levels.csv")


def test_a_type_that_is_not_listed_is_named(session, tmp_path, monkeypatch):
    monkeypatch.delitem(RESPONSE_TYPES, TASK.question.response_type)
    with pytest.raises(tl.InputError, match="Add it to RESPONSE_TYPES"):
        tl.analyze(session.path, tmp_path)


def test_a_catch_trial_expects_the_end_that_its_twin_stands_at(tmp_path):
    study = experiment(task=TASK, protocol=tl.Protocol(catch=6))
    trials = study.plan.protocol.plan_catch(TASK, study.stimuli, 12, np.random.default_rng(0))
    assert {(t.stimuli[0] == t.stimuli[1], t.correct) for t in trials} == {(True, 0), (False, 3)}


def test_warming_up_fits_a_scale():
    assert warm_up(TASK.question)["scale"]


def test_a_table_of_similarities_keeps_its_own_scale(tmp_path):
    distances = np.linalg.norm(TRUTH[:, None] - TRUTH, axis=2)
    np.savetxt(tmp_path / "matrix.csv", 10 - distances, delimiter=",")
    results, _ = analysed(tmp_path / "matrix.csv", tmp_path / "out", task="matrix", identical=10)
    assert results["rating_scale"]["at_zero"] == 10 and results["rating_scale"]["per_unit"] == -1


def test_an_empty_row_of_a_matrix_is_named_and_no_trials_are_asked_for(tmp_path):
    values = np.linalg.norm(TRUTH[:, None] - TRUTH, axis=2)
    values[3] = values[:, 3] = np.nan
    labels = list("abcdefghijkl")
    pd.DataFrame(values, labels, labels).to_csv(tmp_path / "matrix.csv")
    done = tl.analyze(tmp_path / "matrix.csv", tmp_path / "out", task="matrix", identical=0)
    assert "has no entry for 'd'" in done.participants["matrix"]["warnings"][0]

    (recording,) = tl.import_tables(tmp_path / "matrix.csv", task="matrix", identical=0)
    problem = compute_results(replace(recording, labels=(*recording.labels, "d")))["problem"]
    assert "no entry for d" in problem and "trial" not in problem
