"""What reaches the headset frame by frame, through Valve's loader, in a child process."""


import pytest

import tripletlab as tl
from tests.devices.headset.isolation import run_isolated
from tests.devices.headset.participant import Participant, panel_study
from tripletlab.design.screen import Panel, Screen
from tripletlab.devices.display import Setup
from tripletlab.inference.timing import summarize_timing


def both_eyes_are_cleared_at_a_real_size(steam, folder):
    from tests.devices.headset.steamvr import EYE

    stimuli = tl.Stimuli.from_colours(["red"]) + tl.warped_checkerboards()
    steam.size, steam.read_pixels = EYE, False
    headset = tl.Headset("openvr", background=(40, 90, 160))
    with headset.open(Setup(tl.Stimuli([stimuli[0]]), [], lambda *rows: None)) as stage:
        steam.read_pixels = True
        for _ in range(4):  # the mirror is drawn on one frame in four
            for screen in (Screen((Panel(0, 0, 0),)), Screen(), Screen()):
                stage.show(screen)
                for pixels in steam.pixels.values():
                    assert pixels.shape == (2240, 2016, 4)
                    assert (pixels[..., 0] > 200).any() == bool(screen.panels)
                    assert (pixels[::8, ::8, 2] == 160).all() != bool(screen.panels)


def every_second_frame_is_missed(steam, folder):
    steam.throttled = 1
    experiment = panel_study(tl.Headset("openvr"), tl.Triplet(), trials=1)
    experiment.presentation = tl.Sequential(0.2, 0)
    with pytest.warns(UserWarning, match="of the display's 60 frames a second"):
        session = experiment.run("half", folder, analyze=False)
    trial, timing = session.trials.iloc[0], summarize_timing(session.recording)
    assert timing["frame_rates"] == [60]
    assert trial.dropped_frames >= 0.4 * 60 * trial.rt
    assert timing["dropped_frames"] == trial.dropped_frames
    steam.throttled = 0


def missed_and_cleared(folder):
    from tests.devices.headset.steamvr import SteamVR

    steam = SteamVR(folder / "steam", size=(84, 74), rate=60)
    Participant(steam)
    every_second_frame_is_missed(steam, folder)
    both_eyes_are_cleared_at_a_real_size(steam, folder)


@pytest.mark.parametrize("scenario", [missed_and_cleared])
def test_frames(scenario, tmp_path, x_display):
    run_isolated(scenario, tmp_path, x_display)
