"""Each answer counts once, and for the person who gave it."""

import numpy as np
import pandas as pd
import pytest

import tripletlab as tl
from tripletlab.analysis.gathering import gather
from tripletlab.scaling.questions import TRIPLET
from tripletlab.storage.importing import Coding

FLAGS = {"task": "triplet", "stimuli": "ref,left,right", "answer": "key", "codes": "0,1"}


def run(seed, order=None, trials=120, noise=0.5, **columns):
    """Runs with the same ``order`` show the same trials in the same order."""
    shown = np.random.default_rng(seed if order is None else order).random((trials, 8)).argsort()
    picked = tl.AdditiveObserver(np.arange(8), noise, seed=seed).respond(TRIPLET, shown[:, :3])
    times = np.random.default_rng([seed, 1]).uniform(0.5, 3, trials)
    table = pd.DataFrame(shown[:, :3], columns=["ref", "left", "right"])
    return table.assign(key=picked.picked[:, 0], rt=times, **columns)


@pytest.fixture
def save(tmp_path):
    def save(files, drop=()):
        for name, table in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            table.drop(columns=list(drop), errors="ignore").to_csv(tmp_path / name, index=False)
        return [tmp_path / name for name in files]

    return save


def counts(paths):
    found = [{r.participant: len(r.trials) for r in tl.import_tables(order, **FLAGS)}
             for order in (paths, paths[::-1])]  # fmt: skip
    assert found[0] == found[1]
    return found[0]


A, B = run(1, participant="a"), run(2, participant="b")
CORRECTED = A.assign(key=A.key.where(A.index != 60, 1 - A.key))
COPIES = {
    "whole": ({"a - Copy.csv": A}, 120),
    "rounded": ({"a - Copy.csv": A.round(2)}, 120),
    "partial": ({"backup/a.csv": A[:37]}, 120),
    "its end": ({"a_rest.csv": A[80:]}, 120),
    "corrected": ({"a (conflicted copy).csv": CORRECTED}, 120),
    "relabelled": ({"a - Copy.csv": A.assign(ref=A.ref.where(A.index != 2, 9))}, 120),
    "time deleted": ({"a - Copy.csv": A.assign(rt=A.rt.where(A.index != 0))}, 120),
    "diverged late": ({"a (1).csv": pd.concat([A[:117], run(3, participant="a")[:3]])}, 123),
    "went on": ({"a (conflicted copy).csv": pd.concat([A, run(3, participant="a")])}, 240),
    "diverged": ({"a (conflicted copy).csv": pd.concat([A[:50], run(3, participant="a")])}, 240),
}


@pytest.mark.parametrize("drop", [(), ("participant", "rt")], ids=str)
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_adds_only_what_is_new(save, copy, drop):
    files, trials = COPIES[copy]
    assert counts(save({"a.csv": A, "b.csv": B} | files, drop)) == {"a": trials, "b": 120}


@pytest.mark.parametrize("drop", [(), ("rt",)], ids=str)
@pytest.mark.parametrize("unnamed", ["", "singles", "all"])
def test_a_combined_file_beside_the_single_ones(save, drop, unnamed):
    singles = save({"a.csv": A, "b.csv": B}, drop + ("participant",) * bool(unnamed))
    both = save({"all.csv": pd.concat([A, B])}, drop + ("participant",) * (unnamed == "all"))
    assert counts(singles + both) == {"a": 120, "b": 120}


def test_a_sorted_copy_is_known_by_its_times(save):
    assert counts(save({"a.csv": A, "sorted.csv": A.sort_values("ref")})) == {"a": 120}


def test_a_file_that_joins_two_runs_is_named(save):
    paths = save({"u_all.csv": A, "u_run1.csv": A[:60], "u_run2.csv": A[60:]})
    study = gather(paths, Coding(**FLAGS), None, False)
    assert [len(recording.trials) for recording in study.recordings.values()] == [120]
    assert study.problems[0].startswith(f"120 rows of {paths[0]} hold the same trials")


@pytest.mark.parametrize("drop", [(), ("rt",)], ids=str)
def test_people_given_the_same_trials_and_true_repeats_are_no_copies(save, drop):
    people = {f"{who}.csv": run(seed, 0, 60, 0.25) for seed, who in enumerate("abcdefghijkl")}
    assert sum(counts(save(people, drop)).values()) == 12 * 60
    repeats = {name: table.assign(participant="a") for name, table in people.items()}
    assert counts(save(repeats, drop)) == {"a": 12 * 60}


def test_a_combined_file_of_careful_people_who_were_given_the_same_trials(save):
    people = {f"{n}.csv": run(n, 0, 60, 0.25, participant=f"p{n}") for n in range(6)}
    people["brief.csv"] = run(6, 0, 3, participant="p6")
    paths = save(people | {"all.csv": pd.concat(people.values())}, ["rt"])
    assert list(counts(paths).values()) == [60] * 6 + [3]


def test_observers_without_noise_are_told_apart_by_times_ids_or_sessions(save):
    first, second = (run(seed, 0, noise=0).assign(key=0) for seed in (1, 2))
    assert counts(save({"a.csv": first, "a 2.csv": second})) == {"a": 120, "a 2": 120}
    assert counts(save({"p1.csv": first, "p2.csv": second}, ["rt"])) == {"p1": 120, "p2": 120}
    days = {f"{n}.csv": first.assign(participant="a", session=n) for n in (1, 2)}
    assert counts(save(days, ["rt"])) == {"a": 240}


def ratings(tmp_path, matrix, long):
    if long:
        cells = pd.DataFrame(matrix).stack().rename_axis(["a", "b"]).rename("r").reset_index()
        cells.to_csv(tmp_path / "m.csv", index=False)
        flags = {"task": "rating", "stimuli": "a,b", "answer": "r"}
    else:
        np.savetxt(tmp_path / "m.csv", matrix, delimiter=",")
        flags = {"task": "matrix"}
    return tl.import_tables(tmp_path / "m.csv", identical=0, **flags)[0].responses.ratings


@pytest.mark.parametrize("long", [False, True])
def test_mirrored_ratings_count_once_and_two_ratings_twice(tmp_path, long):
    points = np.random.default_rng(0).uniform(0, 100, 14).round(2)
    exact = np.abs(points[:, None] - points).round(2)
    rounded, mistyped = exact.copy(), exact.copy()
    rounded[:, 5], mistyped[3, 1] = exact[:, 5].round(), 99
    for matrix in (exact, rounded, np.triu(exact) + np.tril(exact).round(1)):
        assert sorted(ratings(tmp_path, matrix, long)) == sorted(exact[np.triu_indices(14, 1)])
    assert len(ratings(tmp_path, mistyped, long)) == 92
    twice = np.rint(exact / 20 + np.random.default_rng(1).uniform(0, 0.7, exact.shape))
    assert len(ratings(tmp_path, twice, long)) == 182


@pytest.mark.parametrize("column", ["worker_id", "puid", "PROLIFIC_PID", "subject_nr", "VP", "ID"])
def test_people_are_found_under_the_headings_that_other_tools_use(save, column):
    table = pd.concat([A, B]).rename(columns={"participant": column})
    assert counts(save({"all.csv": table})) == {"a": 120, "b": 120}
    assert counts(save({"all.csv": table.assign(participant="001")})) == {"a": 120, "b": 120}


def test_other_columns_make_no_people_but_one_that_might_is_named(save):
    table = run(1, id=np.arange(120) % 12, user="lab", block=np.arange(120) // 30)
    assert counts(save({"a.csv": table})) == {"a": 120}
    assert not gather(save({"a.csv": table}), Coding(**FLAGS), None, False).notes
    paths = save({"a.csv": table.rename(columns={"block": "token"})})
    assert "'token' divides it into 4 parts" in gather(paths, Coding(**FLAGS), None, False).notes[0]


def test_the_spellings_of_an_id_are_one_person(save):
    ids = ["Anna.", "Anna", "ANNA", "Zoe\u0308", "Zoë", "7", "7.0", "007"]
    table = pd.concat(run(seed, participant=who) for seed, who in enumerate(ids))
    assert counts(save({"all.csv": table})) == {"Anna": 360, "Zoë": 240, "7": 240, "007": 120}


def test_a_file_name_is_one_person_across_conditions(save):
    paths = save({"dim/a.csv": A, "bright/A.csv": B}, ["participant"])
    units = gather(paths, Coding(**FLAGS), "folder", False).recordings
    assert list(map(str, units)) == ["a (bright)", "a (dim)"]


@pytest.mark.parametrize("header", [False, True])
def test_rows_that_hold_many_trials_are_refused(tmp_path, header):
    rows = [run(seed, trials=40)[["ref", "left", "right"]].to_numpy().ravel() for seed in range(20)]
    pd.DataFrame(rows).add_prefix("s").to_csv(tmp_path / "wide.txt", header=header, index=False)
    with pytest.raises(tl.InputError, match=r"Each row of wide\.txt seems to hold many trials"):
        tl.import_tables(tmp_path / "wide.txt", task="triplet", stimuli="1,2,3", answer="2")


def test_parameters_and_questionnaires_are_not_further_trials(save):
    table = pd.concat(
        run(seed, participant=seed, **{f"q{item}": (seed + item) % 8 for item in range(9)})
        for seed in range(8)
    )
    for place in ("ref", "left", "right"):
        table = table.assign(**{f"{place}_{step}": (table[place] + step) % 8 for step in (1, 2, 3)})
    assert sum(counts(save({"all.csv": table})).values()) == 8 * 120
