"""The likelihood of difference scaling, with the two derivatives that Newton's method needs."""

import numpy as np
from scipy.special import log_ndtr

from tripletlab.scaling.kernels.compiling import kernel

_RIDGE = 1e-5  # keeps the scale finite when no answer contradicts it

# The probit's log and its slope at close nodes: a step from the nearest is exact to six digits, and
# much quicker than the error function.
_LOW, _HIGH, _STEP = -20.0, 8.0, 1 / 256
_NODES = np.arange(_LOW, _HIGH + _STEP, _STEP)
TABLE = np.column_stack(
    [log_ndtr(_NODES), np.exp(-(_NODES**2) / 2 - log_ndtr(_NODES)) / np.sqrt(2 * np.pi)]
)


@kernel
def derivatives(
    scale: np.ndarray,
    quadruplets: np.ndarray,
    weights: np.ndarray,
    rank: np.ndarray,
    table: np.ndarray,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """The log-likelihood. Fills its gradient and, in the upper half, the information."""
    value = 0.0
    for c in range(len(quadruplets)):
        i, j, k, m = quadruplets[c, 0], quadruplets[c, 1], quadruplets[c, 2], quadruplets[c, 3]
        near = 1.0 if rank[i] < rank[j] else -1.0
        far = 1.0 if rank[k] < rank[m] else -1.0
        z = far * (scale[m] - scale[k]) - near * (scale[j] - scale[i])
        z = min(z, _HIGH) if z > _LOW else _LOW
        node = np.uintp((z - _LOW) / _STEP + 0.5)
        rest, log_p, hazard = z - _LOW - node * _STEP, table[node, 0], table[node, 1]
        bend = hazard * (hazard + z - rest)
        value += weights[c] * (log_p + rest * (hazard - 0.5 * rest * bend))
        slope, bend = weights[c] * (hazard - rest * bend), weights[c] * bend
        stimuli, signs = (i, j, k, m), (near, -near, -far, far)
        for a in range(4):
            gradient[stimuli[a]] += signs[a] * slope
            information[stimuli[a], stimuli[a]] += 0.5 * bend
            for b in range(a):
                information[stimuli[a], stimuli[b]] += signs[a] * signs[b] * bend
    for row in range(len(scale)):
        gradient[row] -= _RIDGE * scale[row]
        for column in range(row, len(scale)):
            information[row, column] += information[column, row]
        information[row, row] += _RIDGE
    return value
