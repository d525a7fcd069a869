import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import ndtr

import tripletlab as tl
from tripletlab.scaling import questions

SCALE = np.array([0.0, 1.0, 1.5, 4.0])
SHOWN = np.tile([0, 1, 2], (40_000, 1))


@pytest.mark.parametrize(
    ("observer", "expected"),
    [
        (tl.AdditiveObserver(SCALE, 0.5, seed=0), ndtr(0.5 / (0.5 * pdist(SCALE[:, None]).std()))),
        (tl.WeberObserver(SCALE, seed=0), ndtr(np.log(1.5) / 0.4)),
        (tl.AdditiveObserver(SCALE, 0, lapse=0.1, seed=0), 0.95),
    ],
)
def test_observers_pick_the_nearer_as_often_as_their_model_says(observer, expected):
    picked = observer.respond(questions.TRIPLET, SHOWN).picked
    assert np.mean(picked == 0) == pytest.approx(expected, abs=0.007)


def test_the_default_observer_of_an_ordered_task_has_a_rising_scale(tmp_path):
    study = tl.Experiment("e", tl.Stimuli.from_words(list("abcdefgh")), tl.Triad(), tl.AllTrials(3))
    responses = study.simulate(out=tmp_path, seed=0, analyze=False).responses
    anchor, near, far = responses.triplets().T
    assert np.mean(abs(anchor - near) <= abs(anchor - far)) > 0.9
