"""Minibatch fitting with torch, on the CPU or CUDA. The losses are the kernels' own formulas."""

from collections.abc import Callable
from typing import Any

import numpy as np
from tqdm import trange

from tripletlab.errors import DeviceError, InputError, import_extra
from tripletlab.scaling.kernels.losses import cost_of
from tripletlab.scaling.kernels.objective import Fits, Objective, Seed
from tripletlab.scaling.kernels.pairs import comparisons
from tripletlab.scaling.kernels.single import first_guess
from tripletlab.scaling.responses import Responses

Tensor = Any
MIN_STEPS, MIN_PASSES = 400, 10


def find_device(name: str) -> Any:
    """The torch device of this name. ``"auto"`` is CUDA where there is one, and else the CPU."""
    torch = import_extra("torch", "torch")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError) as error:
        raise InputError(f"device must be 'auto', 'cpu' or 'cuda', but got {name!r}.") from error
    if device.type == "cuda" and not torch.cuda.is_available():
        raise DeviceError(f"device is {name!r}, but torch finds no CUDA GPU. Use device='cpu'.")
    return device


def minimise_in_batches(
    responses: Responses,
    n_components: int,
    objective: Objective,
    weights: np.ndarray,
    seed: Seed,
    init: np.ndarray | None,
    device: str,
    batch_size: int,
) -> Fits:
    """As `single.minimise_single`, with Adam."""
    torch, rng = import_extra("torch", "torch"), np.random.default_rng(seed)
    target = find_device(device)
    if init is None:
        pairs, compared = comparisons(responses)
        shape = (responses.n_stimuli, n_components)
        init = objective.size * first_guess(shape, pairs, compared, weights, rng)
    scale = torch.tensor(init, dtype=torch.float32, device=target, requires_grad=True)
    rate = 0.1 * objective.size
    return train(lambda: scale, [scale], responses, objective, weights, rng, rate, batch_size)


def train(
    locate: Callable[[], Tensor],
    parameters: list[Tensor],
    responses: Responses,
    objective: Objective,
    weights: np.ndarray,
    rng: np.random.Generator,
    learning_rate: float,
    batch_size: int,
) -> Fits:
    """Adjust ``parameters`` until the scale that ``locate`` makes of them fits the comparisons.

    The learning rate falls to zero over ten passes through the data or 400 steps, whichever is
    more, but at most ``objective.max_iter`` passes.
    """
    torch, device = import_extra("torch", "torch"), parameters[0].device
    weights = weights[responses.comparison_trials()]
    quadruplets = torch.as_tensor(responses.quadruplets().astype(np.int32), device=device)
    shares = torch.as_tensor(weights / weights.sum(dtype=float), dtype=torch.float32, device=device)
    batches = -(-len(weights) // batch_size)
    passes = min(max(MIN_PASSES, -(-MIN_STEPS // batches)), objective.max_iter)
    optimiser = torch.optim.Adam(parameters, lr=learning_rate, eps=1e-12)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, passes * batches)
    loss, shape, ridge, _ = objective.for_kernel()
    power = 1 if objective.metric == "cityblock" else 2
    ridge /= weights.sum(dtype=float) * batches

    def stress(scale: Tensor, rows: Tensor) -> Tensor:
        # Unlike indexing, index_select sums its gradient on the CPU in a fixed order.
        a, b, c, d = (scale.index_select(0, column) for column in quadruplets[rows].T)
        near, far = (gap.norm(p=power, dim=1) for gap in (a - b, c - d))
        cost = cost_of(loss, near, far, shape)[0]
        return (shares[rows] * cost).sum() + ridge * scale.square().sum()

    for _ in trange(passes, desc="Fitting", unit=" passes", delay=3, leave=False, disable=None):
        order = torch.as_tensor(rng.permutation(len(weights)), device=device).tensor_split(batches)
        for rows in order:
            optimiser.zero_grad()
            stress(locate(), rows).backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():
        scale = locate()
        reached = sum(stress(scale, rows).item() for rows in order)
        centred = (scale - scale.mean(dim=0)).cpu().numpy().astype(float)
    return Fits(centred[None], np.array([reached]), passes)
