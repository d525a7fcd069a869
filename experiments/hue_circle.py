"""Twelve hues by odd-one-out. The scale should be a circle."""

from pathlib import Path

import tripletlab as tl

experiment = tl.Experiment(
    "hue-circle",
    stimuli=tl.load_stimuli(Path(__file__).parents[1] / "stimuli/hues.csv"),
    task=tl.OddOneOut("Which colour is the odd one out?"),
    trials=tl.AllTrials(),
    protocol=tl.Protocol(practice=tl.Practice(6, criterion=0.8), catch=12, blocks=2),
)

if __name__ == "__main__":
    experiment.run(input("Participant: "))
