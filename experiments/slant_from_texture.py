"""Slant from texture by MLDS triads, on a calibrated monitor.

First make the profile: tripletlab calibrate booth
"""

import tripletlab as tl

experiment = tl.Experiment(
    "slant",
    stimuli=tl.slanted_textures(range(0, 80, 10)),
    task=tl.Triad("Whose slant is more like that of the middle one?"),
    trials=tl.AllTrials(repeats=4),
    presentation=tl.Simultaneous(duration=2.0, fade=0.1),
    display=tl.Monitor("booth", stimulus_size=6),  # degrees
    protocol=tl.Protocol(
        instructions="You will see three dotted surfaces that lean away from you.",
        practice=tl.Practice(6),
        fixation=0.3,
        blocks=4,
    ),
)

if __name__ == "__main__":
    experiment.run(input("Participant: "))
