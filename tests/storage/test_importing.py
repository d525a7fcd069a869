import numpy as np
import pandas as pd
import pytest

from tripletlab.design.observers import AdditiveObserver
from tripletlab.errors import InputError
from tripletlab.storage.importing import import_tables
from tripletlab.storage.importing.coding import question_of

LABELS = np.array(["007", "1e3", "NA", "None", "cat", "ice cream", "x", "y", "z"])
KEYS = {"task": "triplet", "stimuli": "ref,a,b", "answer": "key"}
LENSES = {"stimuli": "A_sph+A_add,B_sph+B_add,C_sph+C_add", "answer": "answer", "codes": "1,2"}
LENSES |= {"task": "triplet", "catch": "sph=8", "correct": "sph"}


@pytest.fixture
def load(tmp_path):
    def load(text, **flags):
        (tmp_path / "p01.csv").write_text(text.replace(" / ", "\n"), encoding="utf-8")
        (recording,) = import_tables(tmp_path / "p01.csv", **flags)
        return recording

    return load


def triplets(recording):
    return [" ".join(row) for row in np.array(recording.labels)[recording.responses.triplets()]]


def test_sorted_triplets_need_no_flags(load):
    recording = load("Far,Anchor,Near / 1e3,007,NA / 007,7,1e3")
    assert recording.participant == "p01"
    assert triplets(recording) == ["007 NA 1e3", "7 1e3 007"]


@pytest.mark.parametrize("spelling", ["label", "position", "heading", "list"])
@pytest.mark.parametrize(
    "task", ["triplet", "odd-one-out", "most-central", "5-rank-3", "4-choose-2"]
)
def test_every_task_gives_back_the_comparisons_that_were_written(load, task, spelling):
    rng, question = np.random.default_rng(0), question_of(task)
    shown = rng.random((40, len(LABELS))).argsort(axis=1)[:, : question.size]
    truth = AdditiveObserver(rng.normal(size=(len(LABELS), 2)), seed=0).respond(question, shown)
    places = np.array(question.options)[truth.picked, 0]
    frame = pd.DataFrame(LABELS[shown]).add_prefix("s")
    labels = LABELS[np.take_along_axis(shown, places, axis=1)]
    answers, codes = {
        "label": (labels, ()),
        "position": (truth.picked + 1, range(1, len(question.options) + 1)),
        "heading": (np.array(frame.columns)[places], ()),
        "list": ([[str(row)] for row in labels.tolist()], ()),
    }[spelling]
    answers = pd.DataFrame(answers).add_prefix("pick")
    text = frame.join(answers).to_csv(index=False)
    recording = load(text, task=task, stimuli=list(frame), answer=list(answers), codes=codes)
    read = np.array(recording.labels)[recording.responses.quadruplets()]
    np.testing.assert_array_equal(read, LABELS[truth.quadruplets()])


def test_triads_and_quadruplets(load):
    flags = {"answer": "resp", "codes": "1,0"}
    triads = load("resp,S1,S2,S3 / 1,10,2,1 / 0,1,2,10", task="triad", stimuli="S1..S3", **flags)
    assert triads.labels == ("1", "2", "10")
    assert triplets(triads) == ["2 10 1", "2 10 1"]
    text, flags = "resp,S1,S2,S3,S4 / 1,1,2,3,4", flags | {"task": "quadruplet"}
    for less_similar, expected in ((False, [0, 1, 2, 3]), (True, [2, 3, 0, 1])):
        recording = load(text, stimuli="S1..S4", less_similar=less_similar, **flags)
        assert recording.responses.quadruplets().tolist() == [expected]


def test_every_row_is_a_trial_or_is_counted(load):
    rows = "x,y,z,F,main / ,,,,main /  / x,y,,f,main / x,y,y,f,main / z,y,x,j,pilot"
    rows += " / x,z,y,None,main / y,z,x,esc,main"
    flags = {"codes": "f,j", "no_answer": "esc", "where": "phase=main"}
    recording = load("Pilot / ref,a,b,key,phase / " + rows, **KEYS, **flags)
    assert triplets(recording) == ["x y z"]
    assert list(recording.trials["answered"]) == [True, False, False]
    reasons = ["above the header", "empty", "not a trial", "a stimulus is missing"]
    reasons += ["shows a stimulus twice", "phase is not main"]
    assert recording.left_out == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("ref,a,b,key / x,y,z,1", {}, "--task, --stimuli, --answer"),
        ("ref,a,b,key / x,y,z,1 / y,x,z,0", KEYS, "holds 0, 1. With --codes"),
        ("ref,a,b,key / 3,2,1,1 / 3,1,2,2", KEYS, "--codes labels"),
        ("ref,a,b,key / x,y,z,f / y,x,z,j", KEYS, "holds f, j. With --codes"),
        ("ref,a,b,key / x,y,z,y / y,x,z,y", KEYS, "row 3.*none of this trial's options"),
        ("ref,a,b,key / x,y,z,f / y,x,z,k", KEYS | {"codes": "f,j"}, "row 3.*--no-answer"),
        ("ref,a,b,key / x,y,z,f", KEYS | {"codes": "f,j,k"}, "needs 2 different values"),
        ("ref,a,b,key / x,y,z,y", KEYS | {"task": "quadruplet"}, "shows 4 stimuli"),
        ("ref,a,b,key / x,y,z,y", KEYS | {"task": "tripplet"}, "must be one of"),
        ("ref,a,b,key / x,y,z,y", KEYS | {"catch": "key=q"}, "no catch trial"),
        ("anchor,near,far" + " / cat,y,z" * 4 + " / Cat,z,y", {}, "row 6.*spelt 'cat'"),
        ("anchor,near,far,subject / x,y,z,1 / x,z,y,", {}, "row 3.*participant of every"),
        ("a,b,r / x,y,1 / x,z,7", {"task": "rating", "stimuli": "a,b", "answer": "r"}, "1 to 7"),
        ("0,1,2 / 1,0,3 / 2,3,0", {"task": "matrix"}, "--identical"),
        ("0,1,2 / 1,0,3 / 2,3,0", {"task": "matrix", "identical": 2}, "which end"),
        (",1,2 / 1,,3 / 2,3,", {"task": "matrix", "identical": 0}, "--no-header"),
        ("1 / 2,3 / 4,5,6", {"task": "matrix", "identical": 0}, "without its diagonal"),
    ],
)
def test_an_unclear_coding_is_asked_about(load, text, flags, message):
    with pytest.raises(InputError, match=message):
        load(text, **flags)


def test_a_column_of_floats_names_the_same_stimuli(load):
    recording = load("ref,a,b,key / 5,10.0,20,10.0 / 10,20.0,5,5.0", **KEYS)
    assert triplets(recording) == ["5 10 20", "10 5 20"]


def test_stimuli_named_by_parameters_and_catch_trials(load):
    rows = "-2,5;1;0;0;5;3;2 / 8;1;8;1;0;0;1 / 0;0;8;1;5;3;1"
    recording = load("A_sph;A_add;B_sph;B_add;C_sph;C_add;answer / " + rows, **LENSES)
    assert recording.labels == ("sph=-2.5 add=1", "sph=0 add=0", "sph=5 add=3")
    assert recording.extra_labels == ("sph=8 add=1",)
    assert recording.parameters.to_dict("list") == {"sph": [-2.5, 0, 5], "add": [1, 0, 3]}
    assert list(recording.trials["correct"][1:]) == [1, 0]


def test_right_answers_from_a_column_and_times_in_milliseconds(load):
    text = "ref,a,b,key,right,rt / x,y,z,f,,900 / x,x,z,f,f,800 / x,y,x,f,j,1500"
    recording = load(text, **KEYS, codes="f,j", catch="right=f,j", correct="right")
    assert list(recording.trials["correct"][1:]) == [1, 0]
    assert list(recording.trials["rt"]) == [0.9, 0.8, 1.5]


@pytest.mark.parametrize(
    "stimuli", ["Label,size / 3,30 / 1,10 / 2,20 / 4,40", "size / 10 / 20 / 30"]
)
def test_parameters_by_label_or_by_row(load, tmp_path, stimuli):
    (tmp_path / "stimuli.csv").write_text(stimuli.replace(" / ", "\n"))
    recording = load("anchor,near,far / 1,2,3", parameters=tmp_path / "stimuli.csv")
    sizes = dict(zip(recording.labels, recording.parameters["size"], strict=True))
    assert sizes == {"1": 10, "2": 20, "3": 30}
    with pytest.raises(InputError, match="0 rows for the stimulus"):
        load("anchor,near,far / 1,2,9", parameters=tmp_path / "stimuli.csv")


@pytest.mark.parametrize(
    ("text", "identical"),
    [
        ("0,1,2 / 1,0,3 / 2,3,0", 0),
        ("0,8,7 / 8,0,6 / 7,6,0", 9),
        ("0 / 1,0 / 2,3,0", 0),
        ("0,1,2 / 0,0,3 / 0,0,0", 0),
        (",1.5,2.5 / 1.5,,3.5 / 2.5,3.5,", 0.5),
        (",1,2,3 / 1,0,1,2 / 2,1,0,3 / 3,2,3,0", 0),
        (",a,b,c / a,0,1,2 / b,1,0,3 / c,2,3,0", 0),
        ("nm;434;445;465 / 434;0;1,0;2 / 445;1;0;3 / 465;2;3;0", 0),
        ("a,b,c / 0,1,2 / 1,0,3 / 2,3,0", 0),
    ],
)
def test_matrices(load, text, identical):
    responses = load(text, task="matrix", identical=identical).responses
    assert np.sort(responses.shown).tolist() == [[0, 1], [0, 2], [1, 2]]
    assert list(responses.ratings) == [1, 2, 3]


def test_similarity_ratings(load):
    flags = {"task": "rating", "stimuli": "a,b", "answer": "r", "identical": 7, "no_answer": "-1"}
    recording = load("a,b,r / x,y,7 / x,z,2 / y,z,-1", **flags)
    assert list(recording.responses.ratings) == [0, 5]


def test_people_are_kept_apart_and_their_files_joined(tmp_path):
    files = {"a/trials.csv": "", "b/trials.csv": "", "day1.csv": "007", "day2.csv": "007"}
    for name, who in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"anchor,near,far,Subject\nx,y,z,{who}")
    found = {r.participant: len(r.trials) for r in import_tables(tmp_path / n for n in files)}
    assert found == {"a/trials": 1, "b/trials": 1, "007": 2}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".npy", ".mat"])
def test_damaged_files_give_trials_or_a_message(tmp_path, suffix):
    from benchmarks.importing import fuzz

    outcomes = fuzz(tmp_path, suffix, cases=120, seed=0)
    assert set(outcomes) == {"read", "refused"}


@pytest.mark.parametrize(
    ("files", "flags", "trials", "stimuli"),
    [
        ("pal/answers/003.csv", LENSES, 330, 11),
        ("mlds/kk1.csv", ("quadruplet", "S1..S4", "resp", "1,0"), 330, 11),
        ("mlds/kktriad.csv", ("triad", "S1..S3", "resp", "1,0"), 165, 11),
        ("numerosity/GA.csv", ("triad", "s1..s3", "resp.keys", "left,right"), 252, 9),
        ("words/*.csv", ("8-rank-2", "1,stim1..stim8", "clicks", ""), 1110, 37),
        ("things/*.tsv", ("odd-one-out", "1,2,3", "4", "1,2,3"), 20_000, 1503),
        ("matrices/morse.csv", {"task": "matrix", "identical": 0}, 630, 36),
    ],
)
def test_reference_data_load_as_they_are(reference_data, files, flags, trials, stimuli):
    if isinstance(flags, tuple):
        flags = dict(zip(("task", "stimuli", "answer", "codes"), flags, strict=True))
    (recording,) = import_tables(reference_data.glob(files), **flags)
    assert (len(recording.responses), len(recording.labels)) == (trials, stimuli)


def test_odd_ones_out_are_those_that_the_published_embedding_predicts(reference_data):
    flags = {"task": "odd-one-out", "stimuli": "1,2,3", "answer": "4", "codes": "1,2,3"}
    (recording,) = import_tables(reference_data / "things/odd_one_out.tsv", **flags)
    embedding = np.load(reference_data / "things/vice_embedding_1854x42.npy")
    ends = embedding[np.array(recording.labels, dtype=int) - 1][recording.responses.pairs]
    closest = np.sum(ends[:, :, 0] * ends[:, :, 1], axis=-1).argmax(axis=1)
    assert np.mean(closest == 0) == pytest.approx(0.636, abs=0.001)
