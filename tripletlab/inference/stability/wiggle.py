"""The wiggle model (Künstle's dissertation, 4.3.2): how far can a given scale move and still fit?

The likelihood is that of CKL (Tamuz et al., 2011). The prior of each coordinate is a Student t
distribution with d degrees of freedom, centred on the given scale.
"""

import numpy as np

from tripletlab.inference.stability.chains import CHAINS, Chains
from tripletlab.scaling.kernels.wiggle import WiggleModel
from tripletlab.scaling.responses import Responses

MAX_STIMULI = 3000
_NARROWEST = 0.01  # of the scale's size: estimators put some stimuli in exactly the same place


def neighbour_widths(scale: np.ndarray, neighbours: int) -> np.ndarray:
    """Half the distance from each stimulus to its ``neighbours``-th nearest."""
    distances = (np.linalg.norm(scale - point, axis=1) for point in scale)
    widths = np.array([np.partition(row, neighbours)[neighbours] for row in distances]) / 2
    return np.maximum(widths, _NARROWEST * np.sqrt(scale.var(axis=0).mean()))


def wiggle_chains(
    responses: Responses, scale: np.ndarray, widths: np.ndarray, rng: np.random.Generator
) -> Chains:
    """Chains that start near a standardized scale. ``widths`` is the prior's, by stimulus."""
    pairs = np.sort(responses.quadruplets().reshape(-1, 2, 2))
    pairs = pairs[pairs[:, 1, 0] != pairs[:, 1, 1]]  # under CKL, no far pair is one stimulus
    model = WiggleModel.of(scale, widths, pairs)
    guesses = np.repeat(np.minimum(widths, 0.2), scale.shape[1])
    starts = scale.ravel() + 0.5 * guesses * rng.normal(size=(CHAINS, scale.size))
    return Chains(model, starts, guesses, scale.shape, rng, floats=False)
