"""Pair ratings as in Laub et al. (2006), with one shape that is half round and half spiky.

An observer who finds it like both groups breaks the triangle inequality, and the report names it.
"""

from pathlib import Path

import numpy as np

import tripletlab as tl

stimuli = tl.load_stimuli(Path(__file__).parents[1] / "stimuli/ambiguous")
experiment = tl.Experiment(
    "ambiguous",
    stimuli=stimuli,
    task=tl.PairRating("How similar are these shapes?", levels=5),
    trials=tl.AllTrials(repeats=4),
    presentation=tl.Simultaneous(duration=3.6, fade=0.2),
    protocol=tl.Protocol(deadline=5.0),
)
rng = np.random.default_rng(0)


def observer(trial):
    """Answers under --simulate, seeing in the ambiguous shape whatever stands beside it."""
    classes = {stimuli.parameters["class"][index] for index in trial.stimuli}
    similarity = 1.2 if classes == {"round", "spiky"} else 4.4
    return (int(np.clip(round(rng.normal(similarity, 0.5)), 1, 5)),)


if __name__ == "__main__":
    experiment.run(input("Participant: "))
