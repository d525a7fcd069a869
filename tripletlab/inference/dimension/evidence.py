"""The default dimension test: does a dimension gain more likelihood than its coordinates cost?

A dimension's *evidence* is its log-likelihood less the Occam factor of a Laplace approximation:
the more tightly its coordinates had to be tuned to fit the answers, the more it pays. Nothing is
held out, so every trial counts, and it does not matter how the trials were chosen.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tripletlab.inference.dimension.result import DimensionEstimate, Gain, steps
from tripletlab.scaling.observer import ObserverModel, Parameters

LOOK_AHEAD = 2
"""Dimensions tried beyond the best so far."""


class Evidence(NamedTuple):
    log_likelihood: float
    cost: float


def occam_factor(model: ObserverModel, observer: Parameters, spread: float) -> float:
    """The log of how much the answers shrink the volume that the prior allows the scale.

    Independent stimuli are taken one by one, so that the time grows linearly with their number.
    """
    if len(model.correlation.variances):
        root = np.kron(model.correlation.power(0.5), np.eye(observer.shape[1]))
        information = root @ model.information(observer, whole=True) @ root
    else:
        information = model.information(observer)
    identity = np.eye(information.shape[1])
    return 0.5 * float(np.linalg.slogdet(identity + spread**2 * information)[1].sum())


def evidence_test(
    evidence: Callable[[int], Evidence], model: str, highest: int, stop_early: bool
) -> DimensionEstimate:
    """Find the dimension, up to ``highest``, with the most evidence."""
    found = []
    for top in steps(highest):
        found.append(evidence(top))
        best = 1 + int(np.argmax([fit - cost for fit, cost in found]))
        if stop_early and top >= best + LOOK_AHEAD:
            break
    gains = tuple(
        Gain(added, float(gain), float(cost), None, added <= best)
        for added, (gain, cost) in enumerate(np.diff(found, axis=0), start=2)
    )
    description = (
        f"Scales in 1 to {top} dimensions were fitted with {model}, and the dimension with the "
        "largest penalised likelihood was chosen (a Laplace approximation to the marginal "
        "likelihood, its penalty calibrated on simulated observers)."
    )
    return DimensionEstimate(best, best == top, "likelihood", "log-likelihood", gains, description)
