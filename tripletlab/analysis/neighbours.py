"""Which stimuli lie near each other in all of a scale's dimensions."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from tripletlab.results.scale import Neighbourhood

NEIGHBOURS = 3
MAX_MATRIX = 200  # stimuli; the matrix grows with their square


def neighbourhood(scale: np.ndarray) -> Neighbourhood:
    """Each stimulus's nearest neighbours and, for a set that is not too large, all distances."""
    nearest = KDTree(scale).query(scale, min(NEIGHBOURS + 1, len(scale)))[1].tolist()
    return {
        "neighbours": [
            [other for other in row if other != own][:NEIGHBOURS] for own, row in enumerate(nearest)
        ],
        "distances": cdist(scale, scale).round(4).tolist() if len(scale) <= MAX_MATRIX else None,
    }
