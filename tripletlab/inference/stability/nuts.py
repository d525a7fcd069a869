"""The No-U-Turn sampler (Hoffman and Gelman, 2014), with multinomial draws along the trajectory.

A model is a NamedTuple of arrays with a compiled method ``log_density(position, gradient)``. A
position begins with the coordinates of the scale. The kernels use plain loops, which numba compiles
far faster than array expressions.
"""

import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from tripletlab.scaling.kernels.compiling import kernel, part

_TARGET_ACCEPTANCE = 0.8
_DIVERGENCE = 1000.0  # a loss of energy that shows the integrator has left the posterior


class Run(NamedTuple):
    """What one chain records, a row a draw."""

    positions: np.ndarray
    gradients: np.ndarray
    log_densities: np.ndarray
    step_sizes: np.ndarray


def log_density(model: Any, position: np.ndarray, gradient: np.ndarray) -> float:
    """The model's log density up to a constant. Fills ``gradient``."""
    return model.log_density(position, gradient)


@overload(log_density, inline="always")
def _compiled_log_density(model, position, gradient):  # type: ignore[no-untyped-def]
    # Choosing by the model's type keeps the sampler cacheable; a function argument would not.
    method = model.instance_class.log_density
    return lambda model, position, gradient: method(model, position, gradient)


@part
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@part
def _push(target: np.ndarray, step: float, root: np.ndarray, vector: np.ndarray) -> None:
    """Add ``step * root @ vector``. A ``root`` of one row stands for a diagonal matrix."""
    if len(root) == 1:
        for i in range(len(target)):
            target[i] += step * root[0, i] * vector[i]
        return
    for i in range(len(target)):
        total = 0.0
        for j in range(len(vector)):
            total += root[i, j] * vector[j]
        target[i] += step * total


@part
def _has_turned(total: np.ndarray, before: np.ndarray, first: np.ndarray, last: np.ndarray) -> bool:
    """Whether a stretch with the summed momentum ``total - before`` has begun to double back."""
    along_first = along_last = 0.0
    for i in range(len(total)):
        momentum = total[i] - before[i] - 0.5 * (first[i] + last[i])
        along_first += momentum * first[i]
        along_last += momentum * last[i]
    return along_first <= 0 or along_last <= 0


@part
def _propose_jump(position: np.ndarray, n: int, rng: np.random.Generator) -> None:
    """Change the order of a 1-D scale. Each move is as likely as the one that undoes it."""
    moved = int(rng.random() * n)
    kind, side = rng.random(), 1.0 if rng.random() < 0.5 else -1.0
    neighbour, gap = moved, 1e300
    for i in range(n):
        if 0 < side * (position[i] - position[moved]) < gap:
            neighbour, gap = i, side * (position[i] - position[moved])
    if kind < 0.6:
        position[moved], position[neighbour] = position[neighbour], position[moved]
    else:
        a, b = int(rng.random() * (n - 1)), int(rng.random() * (n - 1))
        position[moved] += position[a + (a >= moved)] - position[b + (b >= moved)]


def _cached_with_models(function: Callable[..., Any]) -> Any:
    """A kernel that is compiled afresh when a model changes; numba watches only this file."""
    names = ("posterior.py", "prior.py", "rating_model.py", "wiggle.py")
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in names)
    function.__qualname__ += f"_{zlib.crc32(sources):08x}"
    return kernel(function)


@_cached_with_models
def sample_chain(
    model: Any,
    position: np.ndarray,
    root: np.ndarray,
    step_size: float,
    tune: bool,
    max_depth: int,
    jumping: int,
    thin: int,
    rng: np.random.Generator,
    run: Run,
) -> tuple[int, int]:
    """Fill ``run``, moving ``position`` along. Returns the divergences and the evaluations.

    ``root`` is the symmetric square root of the posterior's covariance, as far as it is known.
    The first ``jumping`` values of a position are a 1-D scale, in which stimuli cannot glide past
    each other; they get Metropolis jumps between trajectories.
    """
    size = len(position)
    ends, end_gradients = np.zeros((2, size)), np.zeros((2, size))
    momenta, scratch = np.zeros((2, size)), np.zeros((5, size))
    gradient, total, zero = scratch[0], scratch[1], scratch[2]
    offer, offer_gradient = scratch[3], scratch[4]
    first_momenta, totals_before = np.zeros((max_depth, size)), np.zeros((max_depth, size))
    density = log_density(model, position, gradient)
    divergences = evaluations = 0

    for iteration in range(len(run.positions) * thin):
        energy = -density
        for i in range(size):
            total[i] = momenta[0, i] = momenta[1, i] = rng.standard_normal()
            ends[0, i] = ends[1, i] = position[i]
            end_gradients[0, i] = end_gradients[1, i] = gradient[i]
            energy += 0.5 * total[i] ** 2
        weight, acceptance, steps, stopped = 1.0, 0.0, 0, False

        for depth in range(max_depth):
            side = int(rng.random() * 2)
            step = step_size * (2 * side - 1)
            here, slope, momentum = ends[side], end_gradients[side], momenta[side]
            new_weight, offer_density = 0.0, density
            for leaf in range(1 << depth):
                _push(momentum, step / 2, root, slope)
                _push(here, step, root, momentum)
                here_density = log_density(model, here, slope)
                _push(momentum, step / 2, root, slope)
                steps += 1
                gain = energy + here_density
                for i in range(size):
                    gain -= 0.5 * momentum[i] ** 2
                if not abs(gain) < _DIVERGENCE:
                    divergences += 1
                    stopped = True
                    break
                leaf_weight = math.exp(min(gain, 600.0))
                acceptance += min(leaf_weight, 1.0)
                new_weight += leaf_weight
                if rng.random() * new_weight < leaf_weight:
                    offer_density = here_density
                    _copy(here, offer)
                    _copy(slope, offer_gradient)
                # The subtree of level k spans 2**(k + 1) leaves: open it, or close and check it.
                for level in range(depth):
                    if leaf % (2 << level) == 0:
                        _copy(momentum, first_momenta[level])
                        _copy(total, totals_before[level])
                for i in range(size):
                    total[i] += momentum[i]
                for level in range(depth):
                    if (leaf + 1) % (2 << level) == 0:
                        before, first = totals_before[level], first_momenta[level]
                        stopped = stopped or _has_turned(total, before, first, momentum)
                if stopped:
                    break
            if stopped:
                break
            if rng.random() * weight < new_weight:
                density = offer_density
                _copy(offer, position)
                _copy(offer_gradient, gradient)
            weight += new_weight
            if _has_turned(total, zero, momenta[0], momenta[1]):
                break

        for _ in range(jumping):
            _copy(position, offer)
            _propose_jump(offer, jumping, rng)
            offer_density = log_density(model, offer, offer_gradient)
            if math.log(1 - rng.random()) < offer_density - density:
                density = offer_density
                _copy(offer, position)
                _copy(offer_gradient, gradient)

        if tune:
            miss = acceptance / steps - _TARGET_ACCEPTANCE
            step_size *= math.exp(miss * 1.5 / math.sqrt(iteration + 1))
        evaluations += steps + jumping
        row = iteration // thin
        _copy(position, run.positions[row])
        _copy(gradient, run.gradients[row])
        run.log_densities[row], run.step_sizes[row] = density, step_size
    return divergences, evaluations
