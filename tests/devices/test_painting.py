"""Layout and text, without a window."""

from itertools import combinations

import numpy as np
import pytest

import tripletlab as tl
from tripletlab.design.screen import Panel, Screen
from tripletlab.devices.layout import Layout
from tripletlab.devices.painting import Painter
from tripletlab.devices.text import check_glyphs, render_text
from tripletlab.errors import InputError

WHITE = (255, 255, 255)
WORDS = tl.Stimuli.from_words([f"word {number}" for number in range(30)])
TASKS = [
    tl.Triplet(),
    tl.Triad(),
    tl.OddOneOut(),
    tl.Quadruplet(),
    tl.Rank(),
    tl.Choose(show=13, choose=3),
    tl.PairRating(levels=9),
]


def ink(text, **settings):
    return np.array(render_text(text, 40, WHITE, **settings).getchannel("A")) > 127


@pytest.mark.parametrize("task", TASKS, ids=lambda task: type(task).__name__)
@pytest.mark.parametrize("size", [(800, 600), (1920, 1080), (1080, 1920), (3440, 1440)])
def test_every_task_fits_without_overlap_and_each_panel_answers_to_its_own_pixels(task, size):
    layout = Layout(*size)
    for screen in tl.Experiment("fit", WORDS, task, tl.RandomTrials(5)).screens():
        layout.check(screen)
        boxes = layout.boxes(screen)
        for a, b in combinations(boxes, 2):
            assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top
        for panel, box in zip(screen.panels, boxes, strict=True):
            assert layout.option_at(screen, box.left, box.bottom - 1) == panel.option
            assert layout.option_at(screen, box.left - 1, box.top) is None


def test_a_preview_shrinks_where_a_trial_would_be_refused():
    panels = tuple(Panel(at, at - 3, 0) for at in range(7))
    layout = Layout(1000, 800, size=200)
    layout.check(Screen(panels, (7, 1), shrink_to_fit=True))
    with pytest.raises(InputError, match="need 1,700 x 200 pixels"):
        layout.check(Screen(panels, (7, 1)))


@pytest.mark.parametrize("pair", ["漢字", "한글", "กข", "कख", "אב", "بج", "αβ"])
def test_letters_of_every_script_are_letters_and_not_boxes(pair):
    check_glyphs(pair)
    assert not np.array_equal(ink(pair[0]), ink(pair[1]))


def test_arabic_letters_are_joined():
    from scipy.ndimage import label

    assert label(ink("محمد"))[1] == 1


def test_hebrew_runs_from_right_to_left():
    # The first letter, a lamed, is the only one that rises above the line.
    rows, columns = np.nonzero(line := ink("לאאאא"))
    assert columns[rows == rows.min()].mean() > 0.7 * line.shape[1]


def test_chinese_wraps_without_spaces():
    height, width = ink("漢字" * 20, width=400).shape
    assert width <= 420
    assert height > 150


def test_markup_stays_text():
    assert ink("<b>a</b>").shape[1] > 4 * ink("a").any(axis=0).sum()


@pytest.mark.parametrize(("shape", "size"), [((30, 60), (200, 100)), ((5000, 2), (1, 200))])
def test_pictures_of_any_shape_fit_their_panel_undistorted(shape, size):
    stimuli = tl.Stimuli.from_arrays({"black": np.zeros(shape, np.uint8)})
    picture = Painter(Layout(800, 600, 200), stimuli).paint(Screen((Panel(0, 0, 0),)))
    black = np.array(picture)[..., 0] == 0
    assert (black.any(axis=0).sum(), black.any(axis=1).sum()) == size


def test_words_share_one_size():
    def capital_height(words):
        picture = Painter(Layout(800, 600, 200), tl.Stimuli.from_words(words)).paint(
            Screen((Panel(0, 0, 0),))
        )
        return (np.array(picture)[..., 0] > 200).any(axis=1).sum()

    assert capital_height(["H", "Donaudampfschifffahrt"]) < 0.6 * capital_height(["H", "I"])


@pytest.mark.parametrize(
    ("words", "screen", "message"),
    [
        (["a\U0010fffd"], Screen(), r"No font .* U\+10FFFD"),
        (["m" * 200], Screen((Panel(0, 0, 0),)), "too small to read"),
        (["a"], Screen(message="Far too much. " * 600), "too small to read"),
    ],
)
def test_text_that_cannot_be_read_is_refused(words, screen, message):
    with pytest.raises(InputError, match=message):
        Painter(Layout(800, 600), tl.Stimuli.from_words(words)).check([screen])
