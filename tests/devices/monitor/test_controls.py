"""Real key presses and clicks."""

import sys
import time

import pytest
from PIL import Image

from tests.devices.monitor import desk
from tripletlab.design.keys import Keys
from tripletlab.design.screen import Panel, Screen
from tripletlab.devices.display import Interrupted, Stopped
from tripletlab.errors import DeviceError, InputError
from tripletlab.stimuli.collection import Stimuli
from tripletlab.stimuli.kinds import Picture

pytestmark = pytest.mark.usefixtures("window_process")
COLOURS = Stimuli.from_colours(["red", "green", "blue"])
SCREEN = Screen((Panel(0, 0, 0.5), Panel(1, -0.5, -0.5, 0), Panel(2, 0.5, -0.5, 1)), (2, 2))


def test_every_quick_tap_between_two_polls_comes_once_and_in_order():
    with desk.opened(COLOURS, [SCREEN]) as (stage, _):
        desk.xdotool("key --delay 0", "Left Left Right space Escape " * 10)
        keys = [press.key for press in desk.presses(stage, SCREEN, 50)]
    assert keys == ["left", "left", "right", "space", "escape"] * 10


def test_a_held_key_comes_once():
    with desk.opened(COLOURS, [SCREEN]) as (stage, _):
        desk.xdotool("keydown f")
        try:
            first = desk.presses(stage, SCREEN, 1)
            time.sleep(0.8)  # X has begun to repeat it
            later = desk.presses(stage, SCREEN, 0)
        finally:
            desk.xdotool("keyup f")
        assert ([press.key for press in first], later + desk.presses(stage, SCREEN, 0)) == (
            ["f"],
            [],
        )


def test_presses_carry_the_time_they_went_down_not_the_time_they_were_read():
    with desk.opened(COLOURS, [SCREEN]) as (stage, setup):
        for press in (lambda: desk.xdotool("key j"), lambda: desk.click(0, 0)):
            before = stage.show(SCREEN)
            press()
            time.sleep(0.3)
            read = setup.now()
            (found,) = desk.presses(stage, SCREEN, 1)
            assert before - 0.001 < found.time < read


def test_quick_clicks_pick_the_panel_that_was_under_the_pointer():
    with desk.opened(COLOURS, [SCREEN]) as (stage, _):
        stage.show(SCREEN)
        pixels = desk.look()
        for stimulus in (2, 1, 0):
            x, y, side, _ = desk.find(pixels, COLOURS[stimulus].rgb)
            desk.click(x + side / 2 - 2, y + side / 2 - 2)
        desk.click(300, 240)
        desk.xdotool("click 3 click 4")
        found = desk.presses(stage, SCREEN, 4)
    assert [(p.key, p.option) for p in found] == [("mouse", o) for o in (1, 0, None, None)]


def test_clicks_on_a_retina_screen_are_scaled_to_its_pixels():
    with desk.opened(COLOURS, [SCREEN]) as (stage, _):
        stage.show(SCREEN)
        stage._controls._ratio = 2.0
        x, y, *_ = stage.locate(SCREEN)[2]
        desk.click((320 + x) / 2 - 320, 256 - (256 - y) / 2)
        assert [press.option for press in desk.presses(stage, SCREEN, 1)] == [1]


@pytest.mark.parametrize(("keys", "name"), [(Keys(), "1"), (Keys(("num_1", "num_2")), "num_1")])
def test_the_keypad_counts_as_digits_unless_the_script_names_it(keys, name):
    with desk.opened(COLOURS, [SCREEN], keys=keys) as (stage, _):
        desk.xdotool("key 87")  # X's code for the keypad's 1
        assert [press.key for press in desk.presses(stage, SCREEN, 1)] == [name]


def test_a_misspelt_key_is_refused():
    with (
        pytest.raises(InputError, match=r"no key named 'Left'\. Did you mean 'left'"),
        desk.opened(COLOURS, [SCREEN], keys=Keys(("Left", "right"))),
    ):
        pass


def test_typing_in_another_window_pauses_the_session_and_is_no_answer():
    with desk.opened(COLOURS, [SCREEN]) as (stage, _):
        stage.window.winHandle.activate()
        desk.presses(stage, SCREEN, 0)
        close_other = desk.open_another_window()
        with pytest.raises(Interrupted):
            desk.presses(stage, SCREEN, 1)
        desk.xdotool("key Left")
        assert desk.presses(stage, SCREEN, 0) == []
        assert desk.find(desk.look(), COLOURS[0].rgb) is None

        desk.click(-100, -100)
        assert desk.presses(stage, SCREEN, 0) == []
        desk.xdotool("key Right")
        assert [press.key for press in desk.presses(stage, SCREEN, 1)] == ["right"]
        assert desk.find(desk.look(), COLOURS[0].rgb)
        close_other()


def test_the_two_shift_keys_can_be_the_two_answers():
    with desk.opened(COLOURS, [SCREEN], keys=Keys(("lshift", "rshift"))) as (stage, _):
        desk.xdotool("key Shift_R" if sys.platform == "win32" else "key 62")
        assert [press.key for press in desk.presses(stage, SCREEN, 1)] == ["rshift"]


def test_escape_ends_a_long_wait_for_the_stimuli():
    class Slow(Picture):
        def image(self):
            desk.xdotool("key Escape sleep 0.25")
            return super().image()

    stimuli = Stimuli(Slow(str(at), Image.new("RGB", (9, 9))) for at in range(100))
    with pytest.raises(DeviceError, match="while the stimuli"), desk.opened(stimuli, [SCREEN]):
        pass


def test_closing_the_window_stops_the_session_and_not_the_process():
    with desk.opened(COLOURS, [SCREEN]) as (stage, _):
        stage.window.winHandle.dispatch_event("on_close")
        with pytest.raises(Stopped):
            desk.presses(stage, SCREEN, 1)
