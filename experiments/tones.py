"""Pitch over an octave and a third. Sounds are played one after another."""

import tripletlab as tl

experiment = tl.Experiment(
    "tones",
    stimuli=tl.tones([440 * 2 ** (step / 12) for step in range(0, 18, 2)], duration=0.4),
    task=tl.Triplet("Which sounds more like the second tone: the first or the last?"),
    trials=tl.RandomTrials(150, repeated=15),
    presentation=tl.Sequential(duration=0.5, fade=0, gap=0.2),
    protocol=tl.Protocol(practice=tl.Practice(6, criterion=0.8), replay=True, blocks=2),
)

if __name__ == "__main__":
    experiment.run(input("Participant: "))
