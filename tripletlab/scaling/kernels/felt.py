"""How distances are felt: the power law of `scaling.model`, and its slopes."""

import numpy as np

from tripletlab.scaling.kernels.compiling import formula, part
from tripletlab.scaling.kernels.lanes import WIDTH, Lanes, every, exp, load, log, store, where
from tripletlab.scaling.kernels.parameters import FLOOR

Array = np.ndarray


@formula
def _power_law(ratio: Lanes, exponent: Lanes, per_exponent: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """How a share of the typical distance is felt, with the slopes by share and by exponent."""
    square = ratio * ratio + FLOOR * FLOOR
    logged = 0.5 * log(square)
    t = exponent * logged
    power = exp(t)
    # Near t = 0 the exact forms cancel, and their series take over.
    series = abs(t) < 0.1
    plain = (power - 1) * per_exponent
    value = where(series, logged * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24)))), plain)
    bend = logged * logged * (1 / 2 + t * (1 / 3 + t * (1 / 8 + t * (1 / 30))))
    bend = where(series, bend, (logged * power - plain) * per_exponent)
    return value, power * abs(ratio) / square, bend


@part
def feel(
    distances: Array, typical: Lanes, exponent: Lanes, felt: Array, stretches: Array, bends: Array
) -> None:
    """Felt distances. Their slopes by distance go to ``stretches``, by exponent to ``bends``."""
    per_typical, per_exponent = 1 / typical, 1 / where(abs(exponent) > 1e-6, exponent, 1)
    nothing, _, bend_of_nothing = _power_law(every(0), exponent, per_exponent)
    for p in range(len(distances) // WIDTH):
        ratio = load(distances, p) * per_typical
        value, stretch, bend = _power_law(ratio, exponent, per_exponent)
        store(felt, p, typical * where(ratio < 0, 2 * nothing - value, value))
        store(stretches, p, stretch)
        store(bends, p, typical * where(ratio < 0, 2 * bend_of_nothing - bend, bend))
