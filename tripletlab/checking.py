"""Everything that can be found out about an experiment before anyone sits down."""

from collections.abc import Iterator
from pathlib import Path

from tripletlab.design.screen import Screen
from tripletlab.devices.monitor import Monitor, why_no_window
from tripletlab.devices.monitor.controls import check_keys
from tripletlab.devices.monitor.settings import USUAL_RESOLUTION
from tripletlab.devices.monitor.window import require_window
from tripletlab.errors import StorageError
from tripletlab.experiment import Experiment
from tripletlab.runner.answers import Answer
from tripletlab.stimuli.kinds import Sound


def describe_design(experiment: Experiment) -> Iterator[str]:
    """What a session holds and how long it takes, line by line."""
    plan = experiment.plan
    kinds = ", ".join(sorted({stimulus.kind for stimulus in plan.stimuli}))
    task = plan.task.question.name
    yield f"{experiment.name}: {len(plan.stimuli)} stimuli ({kinds}), {task} task."
    practice = sum(phase.n_trials for phase in plan.protocol.phases)
    yield f"{plan.n_main:,} main, {plan.protocol.n_catch:,} catch and {practice:,} practice trials."
    yield f"A session takes about {max(1, round(experiment.duration() / 60)):,} min."

    steps = plan.timeline(plan.task.trial(tuple(range(plan.task.question.size))))
    heard = next((s.duration + 2 * s.fade for s in steps if s.duration is not None), None)
    sounds = [item for item in plan.all_stimuli if isinstance(item, Sound)]
    if sounds and heard is not None:
        longest = max(sounds, key=lambda sound: len(sound.samples) / sound.rate)
        seconds = len(longest.samples) / longest.rate
        if seconds > heard + 0.001:
            yield (
                f"The sound {longest.label!r} lasts {seconds:.2f} s, and will be cut off after "
                f"{heard:.2f} s. To play all of it, lengthen the presentation's duration."
            )


def check_monitor(experiment: Experiment, monitor: Monitor, out: Path) -> Iterator[str]:
    """Refuse what would stop a run on this monitor, and save a picture of each screen."""
    profile = monitor.find_profile()
    size = monitor.window or (profile.resolution if profile else USUAL_RESOLUTION)
    painter = monitor.painter(experiment.plan.all_stimuli, profile, size)
    screens = experiment.screens()
    painter.check(screens)

    side = painter.layout.panel_size(screens[-1])
    where = "Stimuli are {} pixels wide on a screen of {} x {}".format(side, *size)
    if profile:
        yield f"{where}: {2 * profile.degrees(side / 2):.2f}° with the profile {profile.name!r}."
    else:
        yield f"{where}. There is no monitor profile, so sessions are marked uncalibrated."

    try:
        out.mkdir(parents=True, exist_ok=True)
        for stale in out.glob("screen-[0-9][0-9]-*.png"):
            stale.unlink()
        for number, (name, screen) in enumerate(_named(experiment, screens), 1):
            painter.paint(screen).save(out / f"screen-{number:02}-{name}.png", compress_level=1)
    except OSError as error:
        raise StorageError(f"Cannot write to {out}: {error}. Choose another with --out.") from error
    yield f"Pictures of the screens are in {out}"

    if reason := why_no_window():
        yield f"It cannot run here, so keys and drivers were not checked. {reason}"
    else:
        require_window()
        check_keys(monitor.keys)
        if monitor.tracker:
            monitor.tracker.check_driver()


def _named(experiment: Experiment, screens: list[Screen]) -> Iterator[tuple[str, Screen]]:
    for screen in screens:
        if screen.awaits == "proceed":
            yield "instructions", screen
        elif screen.awaits == "answer":
            yield "question", screen
        elif screen.panels:
            yield "stimulus", screen
    question = experiment.task.question
    if question.picks > 1:
        answer = Answer(experiment.task, experiment.display.keys)
        answer.picked = list(range(question.picks))
        yield "answered", answer.marked(screens[-1])
