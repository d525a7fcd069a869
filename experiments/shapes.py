"""Twenty shapes that differ in spikiness and width, ranked by likeness to a reference."""

from pathlib import Path

import tripletlab as tl

experiment = tl.Experiment(
    "shapes",
    stimuli=tl.load_stimuli(Path(__file__).parents[1] / "stimuli/shapes"),
    task=tl.Rank("Pick the two most like the middle one, the most similar first.", show=8, rank=2),
    trials=tl.RandomTrials(120),
    protocol=tl.Protocol(practice=tl.Practice(3), catch=6, blocks=2),
)

if __name__ == "__main__":
    experiment.run(input("Participant: "))
