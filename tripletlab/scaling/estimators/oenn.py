"""The ordinal embedding neural network (Vankadara et al., 2021)."""

import itertools
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from tripletlab.errors import InputError, check_count, check_number, import_extra
from tripletlab.scaling.estimators.base import ScaleEstimator, read_trials
from tripletlab.scaling.kernels import losses
from tripletlab.scaling.kernels.objective import Objective
from tripletlab.scaling.minibatch import find_device, train
from tripletlab.scaling.seeds import RandomState, generator


@dataclass(eq=False, repr=False)
class OENN(ScaleEstimator):
    """Trains three ReLU layers to map a code for each stimulus to its coordinates.

    The loss is SOE's, with a margin of one. Needs the ``torch`` extra.

    Parameters
    ----------
    n_components
        The number of dimensions.
    metric
        ``"euclidean"`` or ``"cityblock"``.
    layer_width
        By default 2 · dimensions · ln(stimuli), and at least 120.
    learning_rate
        The size of the optimiser's steps.
    max_iter
        The most steps.
    batch_size
        The comparisons in one step.
    device
        Where torch runs.
    random_state
        A seed makes the result repeatable.
    """

    n_components: int = 2
    _: KW_ONLY
    metric: str = "euclidean"
    layer_width: int | None = None
    learning_rate: float = 0.005
    max_iter: int = 1000
    batch_size: int = 50_000
    device: str = "auto"
    random_state: RandomState = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, codes: Any = None) -> Self:
        """Fit the scale. ``codes`` has a row of features for each stimulus, by default random."""
        responses, weights = read_trials(X, y, sample_weight, self.n_components)
        n, rng, width = responses.n_stimuli, generator(self.random_state), self.layer_width
        if width is None:
            width = max(120, round(2 * self.n_components * np.log(n)))
        check_count("layer_width", width)
        check_count("max_iter", self.max_iter)
        check_count("batch_size", self.batch_size)
        check_number("learning_rate", self.learning_rate, 1e-9)
        codes = rng.normal(size=(n, 2 * n.bit_length())) if codes is None else np.asarray(codes)
        if codes.ndim != 2 or len(codes) != n or not np.isfinite(codes).all():
            raise InputError(f"codes must have a row of finite numbers for each of {n:,} stimuli.")

        torch, device = import_extra("torch", "torch"), find_device(self.device)

        def tensor(values: np.ndarray) -> Any:
            return torch.tensor(values, dtype=torch.float32, device=device, requires_grad=True)

        sizes = [codes.shape[1], width, width, width, self.n_components]
        layers = [
            (tensor(rng.normal(0, before**-0.5, (before, after))), tensor(np.zeros(after)))
            for before, after in itertools.pairwise(sizes)
        ]
        inputs = tensor(codes).detach()

        def locate() -> Any:
            activity = inputs
            for matrix, bias in layers[:-1]:
                activity = (activity @ matrix + bias).relu()
            return activity @ layers[-1][0] + layers[-1][1]

        problem = (locate, list(itertools.chain(*layers)), responses)
        # The smoother logistic loss goes first, because the hinge often leaves the scale folded.
        for loss in (losses.LOGISTIC, losses.SOFT_ORDINAL):
            objective = Objective(loss, 1.0, metric=self.metric, max_iter=self.max_iter)
            fits = train(*problem, objective, weights, rng, self.learning_rate, self.batch_size)
        self.embedding_, self.stimuli_ = fits.scales[0], responses.labels
        self.stress_, self.n_iter_ = float(fits.stress[0]), fits.n_iter
        return self
