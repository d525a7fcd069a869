"""A two-minute session on built-in stimuli."""

import os
import sys
import webbrowser

import numpy as np

from tripletlab.design.protocol import Protocol
from tripletlab.design.sampling import RandomTrials
from tripletlab.design.tasks import Triplet
from tripletlab.devices.monitor import why_no_window
from tripletlab.experiment import Experiment, Folder
from tripletlab.stimuli.procedural import blobs

_WELCOME = (
    "Welcome to tripletlab.\n\nYou will see three shapes at a time. Go by your first impression: "
    "there are no wrong answers. After about two minutes, a report of how you see the shapes opens."
)


def run_demo(out: Folder, simulate: bool) -> None:
    """Simulates, and says so, where no window can open."""
    experiment = Experiment(
        "demo",
        stimuli=blobs(np.linspace(0, 1, 7).round(2).tolist()),
        task=Triplet("Which shape looks more like the top one?"),
        trials=RandomTrials(60),
        protocol=Protocol(instructions=_WELCOME),
    )
    obstacle = why_no_window()
    if obstacle and not simulate:
        print(f"{obstacle}\nSo a simulated observer answers in your place.")
    if simulate or obstacle:
        session = experiment.simulate(participant="you", out=out)
    else:
        session = experiment.run("you", out)
    if session.finished and session.report.exists() and _has_browser():
        webbrowser.open(session.report.resolve().as_uri())


def _has_browser() -> bool:
    """Without a desktop, Python would start a text browser, which cannot show the figures."""
    settings = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, settings))
