"""Arguments that several of the methods share."""

from typing import Any

import numpy as np
from tqdm import tqdm

from tripletlab.errors import InputError
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.responses import Responses


def progress_bar(wanted: bool, **settings: Any) -> tqdm:
    """A bar that appears in a terminal once the work has taken two seconds."""
    return tqdm(disable=None if wanted else True, delay=2, leave=False, **settings)


def scale_and_comparisons(scale: Any, data: Any) -> tuple[np.ndarray, Responses]:
    """A given scale as an (n, d) array, and trials that need not show all of its stimuli."""
    try:
        values = np.array(getattr(scale, "embedding_", scale), float, ndmin=1)
    except (TypeError, ValueError):
        raise InputError(
            f"scale must be an array of numbers or a fitted estimator, but got {scale!r}."
        ) from None
    values = values[:, None] if values.ndim == 1 else values
    responses = as_responses(data)
    if responses.n_stimuli < len(values):
        responses = as_responses(data, n_stimuli=len(values))
    if values.ndim != 2 or len(values) != responses.n_stimuli:
        raise InputError(
            f"scale needs a row for each of the {responses.n_stimuli} stimuli, but its shape is "
            f"{values.shape}."
        )
    if len(values) < 3 or not np.isfinite(values).all() or not np.ptp(values, axis=0).any():
        raise InputError("scale must hold finite numbers that differ, for at least 3 stimuli.")
    if not len(responses.quadruplets()):
        raise InputError(
            "A given scale is checked against comparisons, and there are none. For ratings, use "
            "estimate_stability with its default method."
        )
    return values, responses
