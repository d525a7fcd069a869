"""Draws the example stimuli in this folder again: python stimuli/make.py"""

from pathlib import Path

import numpy as np
import pandas as pd

import tripletlab as tl
from tripletlab.stimuli.kinds import Picture
from tripletlab.stimuli.procedural import blob

HERE = Path(__file__).parent


def save_images(stimuli: tl.Stimuli, name: str) -> None:
    files = [f"{label}.png" for label in stimuli.labels]
    for stimulus, file in zip(stimuli, files, strict=True):
        stimulus.image().save(HERE / name / file, optimize=True)
    manifest = pd.DataFrame({"file": files}).join(stimuli.parameters)
    manifest.to_csv(HERE / name / "manifest.csv", index=False)


save_images(tl.blobs([0.1, 0.3, 0.5, 0.7, 0.9], [1.0, 1.3, 1.7, 2.2]), "shapes")

depths = {"round": (0.0, 0.08, 0.16, 0.24), "spiky": (0.7, 0.8, 0.9, 1.0)}
plain = [Picture(f"{k}{n}", blob(d)) for k in depths for n, d in enumerate(depths[k], 1)]
janus = Picture("both", blob(np.repeat([0.9, 0.05], 18)))
classes = ["round"] * 4 + ["spiky"] * 4 + ["ambiguous"]
save_images(tl.Stimuli([*plain, janus], {"class": classes}), "ambiguous")

hues = tl.hue_circle(12)
colours = ["#" + bytes(patch.rgb).hex() for patch in hues]
table = pd.DataFrame({"label": hues.labels, "colour": colours}).join(hues.parameters)
table.to_csv(HERE / "hues.csv", index=False)
