"""Animal names by triplets, chosen during the session to teach the most."""

from pathlib import Path

import tripletlab as tl

experiment = tl.Experiment(
    "animals",
    stimuli=tl.load_stimuli(Path(__file__).parents[1] / "stimuli/animals.csv"),
    task=tl.Triplet("Which animal is more like the top one?"),
    trials=tl.ActiveTrials(200),
)

if __name__ == "__main__":
    experiment.run(input("Participant: "))
