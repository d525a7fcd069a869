"""What reaches the headset frame by frame, through Valve's loader, in a child process."""

import collections
import itertools
import threading
import time

import pytest
from PIL import Image

import tripletlab as tl
from tests.devices.headset.isolation import run_isolated
from tests.devices.headset.participant import Participant, check_answers, panel_study
from tripletlab.design.screen import Panel, Screen
from tripletlab.devices import painting, shapes
from tripletlab.devices.display import Setup
from tripletlab.devices.headset.stage import HeadsetStage
from tripletlab.inference.timing import summarize_timing
from tripletlab.runner.schedule import Schedule
from tripletlab.stimuli.kinds import Picture
from tripletlab.storage.history import History
from tripletlab.storage.recorder import Recorder


def both_eyes_are_cleared_at_a_real_size(steam, folder):
    from tests.devices.headset.steamvr import EYE

    stimuli = tl.Stimuli.from_colours(["red"])
    steam.size, steam.read_pixels = EYE, False
    headset = tl.Headset("openvr", background=(40, 90, 160))
    with headset.open(Setup(stimuli, [], lambda *rows: None)) as stage:
        steam.read_pixels = True
        for _ in range(
            4
        ):  # each screen gets its turn after the mirror, which has one frame in four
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


def slow_work_holds_up_no_frame(steam, folder):
    """Each slow job lasts until three more frames have arrived, however long that takes."""
    jobs, unsaved = collections.Counter(), []

    def slowed(owner, name):
        original = getattr(owner, name)

        def slow(*arguments, **settings):
            if (first := len(steam.frames)) > start and not ended:
                jobs[name] += 1
                assert threading.current_thread() is not threading.main_thread(), name
                while len(steam.frames) < first + 3:
                    time.sleep(0.005)
            return original(*arguments, **settings)

        patch.setattr(owner, name, slow)

    def watch(screen):
        """A trial that has left the screen is in the journal."""
        if screen.awaits == "answer":
            unsaved[:] = [screen.trial.stimuli]
        elif unsaved:
            history = History.read(folder / "photos/p/session-01/answers.journal")
            assert tuple(history.trials[-1]["stimuli"]) == unsaved.pop()

    def finish(stage, original=HeadsetStage.finish):
        ended.append(True)
        original(stage)

    (folder / "photos").mkdir()
    for number in range(6):
        Image.new("RGB", (64, 48), (40 * number, 0, 0)).save(folder / f"photos/{number}.jpg")
    stimuli = tl.load_stimuli(folder / "photos")
    protocol = tl.Protocol(practice=tl.Practice(1), blocks=2, gap=0, fixation=0.02)
    display, task = tl.Headset("openvr"), tl.Rank(show=3, rank=2)
    experiment = tl.Experiment("photos", stimuli, task, tl.RandomTrials(2), None, display, protocol)
    start, ended = len(steam.frames), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(steam.wearer, "on_frame", watch)
        patch.setattr(HeadsetStage, "finish", finish)
        slowed(Picture, "image")
        slowed(painting, "render_text")
        slowed(shapes, "badge")
        slowed(Schedule, "advance")
        for name in ("trial", "event", "offset"):
            slowed(Recorder, name)
        session = experiment.run("p", folder, analyze=False)
    check_answers(session, 2)
    assert len(jobs) == 7 and jobs["trial"] == jobs["offset"] == 3


def controllers_that_are_off_end_nothing(steam, folder):
    """Nor does a headset without a wear sensor. Pointing asks for the hands' poses too."""
    off = itertools.count()

    def switch(screen):
        if screen.trial:
            steam.controllers_on = next(off) > 10

    steam.has_sensor, steam.wearer.on_frame = False, switch
    session = panel_study(tl.Headset("openvr"), tl.OddOneOut(), 1).run("off", folder, analyze=False)
    assert session.finished and next(off) > 10 and "paused" not in set(session.events["name"])
    steam.has_sensor, steam.wearer.on_frame = True, lambda screen: None


def frames_light_up_when_the_compositor_says(steam, folder):
    from tests.devices.headset.steamvr import TO_PHOTONS

    setup = Setup(tl.Stimuli.from_colours(["red"]), [], lambda *rows: None)
    with tl.Headset("openvr").open(setup) as stage:
        clock = min(time.perf_counter() - setup.now() for _ in range(9))
        for steam.predicted in (0, 2):
            late = [
                (stage.show(Screen()) + clock - TO_PHOTONS) * steam.rate - steam.frames[-1]
                for _ in range(15)
            ]
            assert min(late) == pytest.approx(1 + steam.predicted, abs=0.1)
    steam.predicted = 0


def frame_by_frame(folder):
    from tests.devices.headset.steamvr import SteamVR

    steam = SteamVR(folder / "steam", size=(84, 74), rate=60)
    steam.wearer = Participant(steam)
    every_second_frame_is_missed(steam, folder)
    slow_work_holds_up_no_frame(steam, folder)
    controllers_that_are_off_end_nothing(steam, folder)
    frames_light_up_when_the_compositor_says(steam, folder)
    both_eyes_are_cleared_at_a_real_size(steam, folder)


def test_frames(tmp_path, x_display):
    run_isolated(frame_by_frame, tmp_path, x_display)
