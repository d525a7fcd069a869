from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import procrustes

from benchmarks.observers_with_known_dimension import Condition
from tripletlab.errors import InputError
from tripletlab.inference.dimension import estimate_dimension
from tripletlab.inference.quality import assess
from tripletlab.inference.ratings import RatedPairs, predict_ratings
from tripletlab.inference.stability import estimate_stability
from tripletlab.scaling.questions import PAIR_RATING
from tripletlab.scaling.responses import Responses


def ratings_of(shown, ratings, n):
    picked, labels = np.empty((len(shown), 0), int), tuple(map(str, range(n)))
    return Responses(PAIR_RATING, np.array(shown), picked, labels, ratings=np.array(ratings))


def test_mean_ratings_join_both_orders_and_mark_unrated_pairs():
    responses = ratings_of([(0, 1), (1, 0), (1, 2), (2, 2)], [0.2, 0.4, 1.0, 0.1], 3)
    expected = [[0, 0.3, np.nan], [0.3, 0, 1], [np.nan, 1, 0]]
    rated = RatedPairs.gather(responses)
    np.testing.assert_allclose(rated.matrix(rated.means), expected)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_a_saturating_five_point_rating_scale_adds_no_dimension(d):
    rng = np.random.default_rng(d)
    condition = Condition(20, d, 6, 0.3, question=PAIR_RATING)
    observer = condition.observer(rng)
    responses = condition.session(rng, observer)
    responses = replace(responses, ratings=np.round(4 * np.tanh(2.5 * responses.ratings)) / 4)
    assert estimate_dimension(responses, random_state=0).dimension == d
    assert (
        procrustes(observer.scale, estimate_stability(responses, d, random_state=0).scale)[2] < 0.06
    )


def test_unrated_pairs_are_predicted():
    rng = np.random.default_rng(0)
    responses = Condition(20, 2, 4, 0, question=PAIR_RATING).session(rng)
    rated = responses.shown.sum(axis=1) % 5 > 0
    predicted = predict_ratings(responses.take(rated), 2, responses.shown, rng)
    assert np.abs(predicted - responses.ratings)[~rated].mean() < 0.02


def test_ekmans_colours_form_a_circle(reference_data):
    similar = np.loadtxt(reference_data / "matrices" / "ekman.csv", delimiter=",")
    pairs = np.column_stack(np.triu_indices(14, 1))
    scale = estimate_stability(
        ratings_of(pairs, 1 - similar[*pairs.T], 14), 2, random_state=0
    ).scale
    x, y = (scale - scale.mean(axis=0)).T
    turns = np.diff(np.unwrap(np.arctan2(y, x)))
    assert abs(turns.sum()) > 1.5 * np.pi
    assert np.mean(np.sign(turns) == np.sign(turns.sum())) > 0.9


def test_quality_tells_a_careful_rater_from_a_guessing_one():
    rng = np.random.default_rng(0)
    careful = Condition(12, 2, 4, 0.25, question=PAIR_RATING).session(rng)
    found = assess(careful, random_state=0)
    assert found.published is None and found.quality.test_accuracy > 0.85
    guessing = assess(replace(careful, ratings=rng.random(len(careful))), random_state=0)
    assert guessing.quality.too_noisy and guessing.dimension == 1


def test_ratings_that_hold_no_scale_are_explained():
    responses = Condition(8, 1, question=PAIR_RATING).session(np.random.default_rng(0))
    with pytest.raises(InputError, match="same rating"):
        estimate_dimension(replace(responses, ratings=np.ones(len(responses))))
    with pytest.raises(InputError, match="never shown"):
        estimate_dimension(responses.take((responses.shown != 3).all(axis=1)))
    with pytest.raises(InputError, match="needs comparisons"):
        estimate_dimension(responses, method="accuracy")
