import h5py
import pandas as pd
import pytest

import tripletlab as tl
from tests.sessions import Scripted, answering, experiment, failing_after, nearest
from tripletlab.storage.merging import merge

SHOWN = ["kind", "stimulus_1", "stimulus_2", "stimulus_3", "option_1"]


def simulate(out, observer=nearest, participant="p", new_session=False, **changes):
    study = experiment(**changes)
    return study.simulate(observer, participant, out, analyze=False, new_session=new_session)


def interrupt(out, after=5, error=RuntimeError, **changes):
    with pytest.raises(error):
        simulate(out, failing_after(after, error), **changes)
    return out / "study/p/simulated-01"


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt, SystemExit])
def test_a_resumed_session_equals_an_unbroken_one(tmp_path, error):
    protocol = tl.Protocol(practice=tl.Practice(2), catch=4)
    folder = interrupt(tmp_path, 9, error, protocol=protocol)
    with h5py.File(folder / "session.h5") as file:
        assert len(file["trials/rt"]) == 9
    resumed = simulate(tmp_path, protocol=protocol)
    unbroken = simulate(tmp_path / "other", protocol=protocol)
    assert resumed.path.parent == folder
    pd.testing.assert_frame_equal(resumed.trials[SHOWN], unbroken.trials[SHOWN])
    assert resumed.trials.onset.is_monotonic_increasing


def test_without_a_seed_the_recorded_one_is_resumed(tmp_path):
    interrupt(tmp_path, seed=None)
    resumed = simulate(tmp_path, seed=None)
    again = simulate(tmp_path / "other", seed=resumed.info["seed"])
    pd.testing.assert_frame_equal(resumed.trials[SHOWN], again.trials[SHOWN])


def test_a_finished_session_is_followed_by_a_new_one(tmp_path):
    first = simulate(tmp_path)
    before = first.path.read_bytes()
    second = simulate(tmp_path)
    assert first.path.read_bytes() == before
    assert not first.trials[SHOWN].equals(second.trials[SHOWN])
    both = merge([second.recording, first.recording, first.recording])
    assert list(both.trials.session) == [1] * 12 + [2] * 12
    assert both.trials.onset.is_monotonic_increasing
    assert both.responses.triplets()[:12].tolist() == first.responses.triplets().tolist()
    assert list(both.intervals.onset[::3]) == list(both.trials.onset)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"trials": tl.RandomTrials(13)}, "trials n was 12 and is now 13"),
        ({"task": tl.OddOneOut()}, "task type"),
        ({"stimuli": tl.Stimuli.from_words(list("bacdefghijkl"))}, "stimuli differ"),
        ({"presentation": tl.Simultaneous(1.0)}, "presentation duration"),
        ({"protocol": tl.Protocol(catch=2)}, "protocol catch"),
        ({"seed": 2}, "seed was 1"),
    ],
)
def test_a_changed_design_is_not_resumed(tmp_path, change, named):
    folder = interrupt(tmp_path)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(tl.InputError, match=named):
        simulate(tmp_path, **change)
    assert simulate(tmp_path, new_session=True, **change).path.parent.name == "simulated-02"
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_simulation_never_continues_or_joins_a_real_session(tmp_path):
    study = experiment(display=Scripted(answering("left", "escape")))
    real = study.run("p", tmp_path, analyze=False)
    simulated = study.simulate(nearest, "p", tmp_path, analyze=False)
    assert (len(tl.open_session(real.path).trials), len(simulated.trials)) == (1, 12)
    assert (real.info["simulated"], simulated.info["simulated"]) == (False, True)
    with pytest.raises(tl.InputError, match="only one of them is simulated"):
        merge([real.recording, simulated.recording])


def test_a_display_that_does_not_open_leaves_no_session(tmp_path):
    class Absent(Scripted):
        def open(self, setup):
            raise tl.DeviceError("no monitor")

    with pytest.raises(tl.DeviceError):
        experiment(display=Absent(None)).run("p", tmp_path, analyze=False)
    assert not list(tmp_path.rglob("session*"))


@pytest.mark.parametrize(
    "name",
    [
        "../p",
        "a/b",
        "a\\b",
        "..",
        "",
        "C:",
        "nul",
        "Aux.1",
        "com¹",
        "p.",
        "\u0308p",
        "\U00020000" * 64,
        "x" * 65,
        None,
    ],
)
def test_a_participant_id_stays_inside_the_folder(tmp_path, name):
    with pytest.raises(tl.InputError, match="names a file or folder"):
        simulate(tmp_path / "out", participant=name)
    assert not list(tmp_path.iterdir())


def test_an_unwritable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(tl.StorageError, match="Choose another folder"):
        simulate(tmp_path / "file")
