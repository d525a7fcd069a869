"""What one comparison costs, given the distance called ``near`` and the one called ``far``.

A loss returns the cost and its slopes with respect to the two distances. It may use arithmetic and
the functions of `lanes`, and then serves both the kernels and torch. ``shape`` is its one setting.
"""

from tripletlab.scaling.kernels.compiling import formula
from tripletlab.scaling.kernels.lanes import Lanes, at_least, exp, log, where

Cost = tuple[Lanes, Lanes, Lanes]
SOFT_ORDINAL, LOGISTIC, STUDENT, CROWD_KERNEL, HINGE = range(5)


@formula
def soft_ordinal(near: Lanes, far: Lanes, margin: Lanes) -> Cost:
    excess = at_least(near + margin - far, 0)
    return excess * excess, 2 * excess, -2 * excess


@formula
def _softplus(x: Lanes) -> tuple[Lanes, Lanes]:
    """log(1 + exp(x)) and its slope, without overflow."""
    small = exp(-abs(x))
    return at_least(x, 0) + log(1 + small), where(x > 0, 1, small) / (1 + small)


@formula
def logistic(near: Lanes, far: Lanes) -> Cost:
    cost, slope = _softplus(near * near - far * far)
    return cost, 2 * near * slope, -2 * far * slope


@formula
def student(near: Lanes, far: Lanes, freedom: Lanes) -> Cost:
    a, b = 1 / (freedom + near * near), 1 / (freedom + far * far)
    cost, slope = _softplus((freedom + 1) * 0.5 * log(b * (freedom + near * near)))
    slope = slope * (freedom + 1)
    return cost, slope * near * a, -slope * far * b


@formula
def crowd_kernel(near: Lanes, far: Lanes, mu: Lanes) -> Cost:
    both = near * near + far * far + 2 * mu
    per_both, per_far = 1 / both, 1 / (far * far + mu)
    return log(both * per_far), 2 * near * per_both, 2 * far * (per_both - per_far)


@formula
def hinge(near: Lanes, far: Lanes) -> Cost:
    excess = near * near + 1 - far * far
    return at_least(excess, 0), where(excess > 0, 2 * near, 0), where(excess > 0, -2 * far, 0)


@formula
def cost_of(loss: int, near: Lanes, far: Lanes, shape: Lanes) -> Cost:
    if loss == SOFT_ORDINAL:
        return soft_ordinal(near, far, shape)
    if loss == LOGISTIC:
        return logistic(near, far)
    if loss == STUDENT:
        return student(near, far, shape)
    if loss == CROWD_KERNEL:
        return crowd_kernel(near, far, shape)
    return hinge(near, far)
