from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.analysis.made_up import observed
from tripletlab.inference.timing import summarize_timing

COLUMNS = ["trial", "interval", "stimulus", "intended_onset", "onset", "intended_offset", "offset"]


def timing_of(rows, dropped):
    intervals = pd.DataFrame(rows, columns=COLUMNS).assign(replay=0, dropped_frames=dropped)
    by_trial = intervals.drop_duplicates(["trial", "interval"]).groupby("trial")
    recording = observed(4, 1, by_trial.ngroups, intervals=intervals)
    trials = recording.trials.assign(
        onset=by_trial["onset"].min(),
        end=by_trial["offset"].max() + 1,
        dropped_frames=by_trial["dropped_frames"].sum(),
    )
    sessions = ({"openings": [{"display": {"frame_rate": 100.0}, "trials": len(trials)}]},)
    return summarize_timing(replace(recording, trials=trials, sessions=sessions))


def test_a_table_has_no_timing():
    assert summarize_timing(observed(4, 1, 2)) is None


def test_each_trial_shows_its_worst_interval():
    rows = [
        [0, 0, 0, 1.0, 1.0, 2.0, 2.02],  # two frames too long
        [0, 1, 1, 2.0, 2.02, 3.0, 3.02],  # so the next is late, but of the right length
        [1, 0, 0, 5.0, 5.0, 6.0, 5.99],
    ]
    timing = timing_of(rows, [2, 0, 0])
    assert timing["frame_rates"] == [100]
    assert (timing["dropped_frames"], timing["trials_with_dropped_frames"]) == (2, 1)
    assert timing["by_trial"]["trial"] == [1, 2]
    assert timing["by_trial"]["offset"] == [3.02, 5.99]
    assert timing["by_trial"]["onset_error_ms"] == pytest.approx([20, 0])
    assert timing["by_trial"]["duration_error_ms"] == pytest.approx([20, -10])
    assert timing["duration_error_ms"] == pytest.approx({"median": 10, "worst": 20})


def test_stimuli_shown_together_until_the_answer_count_once_and_have_no_duration():
    timing = timing_of([[0, 0, stimulus, 1.0, 1.01, np.nan, 3.0] for stimulus in range(3)], 1)
    assert timing["dropped_frames"] == 1
    assert timing["onset_error_ms"]["worst"] == pytest.approx(10)
    assert timing["duration_error_ms"] is None
