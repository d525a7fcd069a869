from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tripletlab as tl
from tripletlab.scaling.questions import PAIR_RATING, TRIPLET

FIRST = tl.Responses(
    TRIPLET,
    np.array([[0, 1, 2]]),
    np.array([[0]]),
    ("a", "<b>", "c"),
    pd.DataFrame({"size": [1.0, 2, 3]}),
)
SECOND = tl.Responses(
    TRIPLET,
    np.array([[0, 1, 2], [2, 0, 1]]),
    np.array([[1], [0]]),
    ("d", "c", "a"),
    pd.DataFrame({"size": [4.0, 3, 1]}),
    adaptive=np.array([False, True]),
)
RATED = tl.Responses(
    PAIR_RATING, np.array([[0, 1]]), np.empty((1, 0), int), ("a", "c"), ratings=np.array([0.25])
)


def spelt(responses):
    return np.array(responses.labels)[responses.triplets()].tolist()


def test_responses_are_joined_by_label():
    both = FIRST + SECOND
    assert spelt(both) == spelt(FIRST) + spelt(SECOND)
    assert both.labels == ("a", "<b>", "c", "d") and list(both.parameters["size"]) == [1, 2, 3, 4]
    assert list(both.adaptive) == [False, False, True]
    three = tl.Responses.join([RATED] * 3)
    assert list(three.ratings) == [0.25] * 3 and three.adaptive is None and three.parameters.empty


def test_other_questions_and_other_stimuli_under_one_label_are_refused():
    with pytest.raises(tl.InputError, match=r"pair rating.*triplet"):
        FIRST + RATED
    with pytest.raises(tl.InputError, match="different parameters"):
        FIRST + replace(FIRST, parameters=FIRST.parameters + 1)


def test_responses_sessions_and_recordings_print_briefly_and_escape_labels(tmp_path):
    assert repr(SECOND) == "<Responses: 2 triplet trials, 3 stimuli>"
    assert "0.25" in RATED._repr_html_()
    study = tl.Experiment("e", tl.Stimuli.from_words(FIRST.labels), tl.Triplet(), tl.AllTrials(9))
    session = study.simulate(out=tmp_path, analyze=False)
    for each in (session, session.recording, session.responses):
        assert "&lt;b&gt;" in each._repr_html_() and "<b>" not in each._repr_html_()
        assert "\n" not in repr(each) and each._repr_html_().count("<tr") < 15
