import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tripletlab.errors import InputError
from tripletlab.scaling.inputs import as_responses, from_choices
from tripletlab.scaling.questions import MOST_CENTRAL, ODD_ONE_OUT, from_reference
from tripletlab.scaling.sufficiency import why_no_scale

ROWS = np.array([[0, 1, 2], [3, 2, 1], [1, 3, 0]])
SWAPPED = np.array([[0, 1, 2], [3, 1, 2], [1, 3, 0]])
NAMES = np.array(["lens 1", "lens 2", "lens 10", "lens 11"])


@pytest.mark.parametrize(
    "given_as",
    [
        (ROWS.tolist(),),
        (ROWS.astype(np.uint8),),
        (ROWS.astype(float),),
        (np.asfortranarray(ROWS),),
        (NAMES[ROWS],),
        (pd.DataFrame(NAMES[ROWS]),),
        (pd.DataFrame(ROWS[:, ::-1], columns=["far", "near", "anchor"]).assign(rt=0.5),),
        (np.array([-2.5, -1, 0.25, 0.5])[ROWS],),
        (np.array(["-2.5", "-1", "0.25", "0.5"])[ROWS],),
        (ROWS[:, [0, 1, 0, 2]],),
        (SWAPPED, [True, False, True]),
        (SWAPPED, [1, 0, 1]),
        (SWAPPED, [1, -1, 1]),
        (SWAPPED, [[1, 0], [0, 1], [1, 0]]),
        (coo_array(([1, -1, 1], SWAPPED.T), shape=(4, 4, 4)),),
    ],
)
def test_every_form_gives_the_same_triplets(given_as):
    np.testing.assert_array_equal(as_responses(*given_as).triplets(), ROWS)


def test_contradictory_repeats_all_count():
    expected = [[0, 1, 2]] * 2 + [[0, 2, 1]] * 3
    assert as_responses([[0, 1, 2]], [[2, 3]]).triplets().tolist() == expected
    tensor = coo_array(([2, 3], ([0, 0], [1, 2], [2, 1])), shape=(3, 3, 3))
    assert as_responses(tensor).triplets().tolist() == expected


def test_whole_numbers_can_be_labels():
    responses = as_responses([[20, 5, 10]], labels=[5, 10, 20])
    assert (responses.labels, responses.shown.tolist()) == (("5", "10", "20"), [[2, 0, 1]])


@pytest.mark.parametrize(
    ("question", "shown", "chosen", "expected"),
    [
        (ODD_ONE_OUT, "abc", "b", {"acb", "cab"}),
        (MOST_CENTRAL, "abc", "b", {"abc", "cba"}),
        (from_reference(3, 2), "rabc", "ca", {"rca", "rcb", "rab"}),
        (from_reference(3, 3), "rabc", "cab", {"rca", "rcb", "rab"}),
        (from_reference(3, 2, ranked=False), "rabc", "ca", {"rcb", "rab"}),
    ],
)
def test_choices_become_their_triplets(question, shown, chosen, expected):
    responses = from_choices(question, [list(shown)], [list(chosen)])
    assert {"".join(row) for row in np.array(responses.labels)[responses.triplets()]} == expected


@pytest.mark.parametrize("chosen", [["a", "r"], ["a", "a"], ["a", "z"]])
def test_an_impossible_choice_is_named(chosen):
    with pytest.raises(InputError, match="Row 0 of chosen"):
        from_choices(from_reference(3, 2), [list("rabc")], [chosen])


@pytest.mark.parametrize(
    ("data", "y", "message"),
    [
        (np.empty((0, 3), dtype=int), None, "no rows"),
        ([], None, "no rows"),
        (None, None, "a row a trial"),
        ([[0, 1]], None, "3 columns"),
        ([[0, 1, 2], [0, 1]], None, "same length"),
        ([[0, 1, 2], [0, -1, 2]], None, "Row 1 .* out of range"),
        ([[0, 1, 10**12]], None, "out of range"),
        ([[0, 1, 2], [0, np.nan, 2]], None, "Row 1 .* NaN"),
        ([["a", "b", np.nan]], None, "NaN"),
        ([["a", "b", None]], None, "NaN"),
        ([[i, i + 1, i + 2, i % 2] for i in range(30)], None, "looks like answers"),
        (ROWS, [1, 2, 1], "y must be true or 1"),
        (ROWS, [1, 0, -1], "y must be true or 1"),
        (ROWS, [1, np.nan, 0], "nan"),
        (ROWS, [1, 0], "each of the 3 rows"),
        (ROWS, ["left"] * 3, "y must hold"),
        (ROWS, [[1, -1]] * 3, "counts"),
        (ROWS, [[10**12, 1]] * 3, "sum of the counts"),
    ],
)
def test_bad_data_is_named(data, y, message):
    with pytest.raises(InputError, match=message):
        as_responses(data, y)


@pytest.mark.parametrize(
    ("rows", "dims", "message"),
    [
        (np.tile(ROWS + 1, (9, 1)), 1, "count from 0"),
        ([[0, 1, 3]] * 9, 1, "never shown in an answered trial (2)"),
        ([list("abc"), list("def"), list("deg")] * 9, 1, "2 groups"),
        ([[0, 1, 2, 3]] * 9, 1, "2 groups"),
        (ROWS, 2, "too few trials"),
    ],
)
def test_why_there_is_no_scale(rows, dims, message):
    assert message in why_no_scale(as_responses(rows), dims)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from("abcdefghijkl"), min_size=3, max_size=3), min_size=1))
def test_groups_are_the_connected_components(rows):
    responses = as_responses(rows * 12)
    edges, n = responses.pairs.reshape(-1, 2).T, responses.n_stimuli
    count = connected_components(coo_array((np.ones(edges.shape[1]), edges), (n, n)), False)[0]
    reason = why_no_scale(responses)
    if n >= 3:
        assert reason is None if count == 1 else f"{count} groups" in reason
