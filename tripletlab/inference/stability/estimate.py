"""`estimate_stability` and its three methods."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from tripletlab.errors import InputError, check_choice, check_count, check_number
from tripletlab.inference import alignment as align
from tripletlab.inference.orientation import orient
from tripletlab.inference.stability.bootstrap import bootstrap_scales, point_estimate
from tripletlab.inference.stability.chains import sample_until_mixed
from tripletlab.inference.stability.convergence import Convergence
from tripletlab.inference.stability.posterior import choice_chains
from tripletlab.inference.stability.rating_model import rating_chains
from tripletlab.inference.stability.result import Stability
from tripletlab.inference.stability.wiggle import given_scale, neighbour_widths, wiggle_chains
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.sufficiency import require_scale

METHODS = ("posterior", "wiggle", "bootstrap")
MAX_COORDINATES = 20_000
_MAX_VALUES = 50_000_000  # draws times coordinates
_MEAN_DRAWS = 500  # enough to find the frame that all samples are then aligned to
_OPTIONS = {
    "posterior": (),
    "wiggle": ("scale", "neighbours", "width"),
    "bootstrap": ("alignment", "anchors"),
}


def estimate_stability(
    data: Any,
    n_components: int | None = None,
    method: str = "posterior",
    random_state: int | np.random.Generator | None = None,
    *,
    draws: int = 1000,
    scale: Any = None,
    neighbours: int | None = None,
    width: float | None = None,
    alignment: str | None = None,
    anchors: Sequence[int] | None = None,
    progress: bool = True,
) -> Stability:
    """A scale and samples that show how firmly the answers determine it.

    ``n_components`` is 1 unless given, or that of ``scale``. There are at least ``draws`` samples;
    chains run for longer if they need to.

    ``method="posterior"`` samples the scale together with the observer's noise. Its intervals are
    the ones whose coverage is validated.

    ``method="wiggle"`` is the published model around a ``scale``, an array or a fitted estimator
    (by default the soft ordinal embedding). Its prior is half as wide as the distance to the
    ``neighbours``-th nearest stimulus (by default d + 1), or has a fixed ``width``.

    ``method="bootstrap"`` refits resampled trials. ``alignment`` is ``"procrustes"`` or ``"0-1"``,
    the latter with the indices of d + 1 ``anchors`` (by default, stimuli that lie far apart).
    """
    check_choice("method", method, METHODS)
    options = {"scale": scale, "neighbours": neighbours, "width": width}
    options |= {"alignment": alignment, "anchors": anchors}
    for name, value in options.items():
        if value is not None and name not in _OPTIONS[method]:
            owner = next(other for other in METHODS if name in _OPTIONS[other])
            raise InputError(f"{name} belongs to method={owner!r}, but the method is {method!r}.")

    responses = as_responses(data)
    if scale is not None:
        scale = given_scale(scale, responses)
        if n_components not in (None, scale.shape[1]):
            raise InputError(f"n_components is {n_components!r}, but scale is {scale.shape[1]}-D.")
        n_components = scale.shape[1]
    d = 1 if n_components is None else n_components
    check_count("n_components", d, 1, max(responses.n_stimuli - 1, 1))
    if responses.n_stimuli * d > MAX_COORDINATES:
        raise InputError(
            f"{responses.n_stimuli:,} stimuli in {d}-D are more than the {MAX_COORDINATES:,} "
            "coordinates that can be sampled together. Use stimulus_variability(scale, data)."
        )
    require_scale(responses, d)
    check_count("draws", draws, 100, _MAX_VALUES // (responses.n_stimuli * d))

    rng = np.random.default_rng(random_state)
    if method == "posterior":
        found = _posterior(responses, d, draws, rng, progress)
    elif method == "wiggle":
        scale = _default_scale(responses, d, rng) if scale is None else scale
        found = _wiggle(responses, scale, neighbours, width, draws, rng, progress)
    else:
        found = _bootstrap(responses, d, alignment, anchors, draws, rng, progress)
    result = Stability(method, labels=responses.labels, parameters=responses.parameters, **found)
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result


def _default_scale(responses: Responses, d: int, rng: np.random.Generator) -> np.ndarray:
    return orient(align.standardize(point_estimate(responses, d, rng)), responses.parameters)


def _sampled(samples: np.ndarray, found: Convergence) -> str:
    return (
        f"{len(samples):,} draws from {found.chains} chains of the No-U-Turn sampler (largest "
        f"R-hat {found.r_hat:.2f}, smallest effective sample size {found.ess:,.0f})"
    )


def _posterior(
    responses: Responses, d: int, draws: int, rng: np.random.Generator, progress: bool
) -> dict[str, Any]:
    n = responses.n_stimuli

    def in_one_frame(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scales = positions[:, : n * d].reshape(-1, n, d)
        mean, _ = align.generalized_procrustes(scales[:: -(-len(scales) // _MEAN_DRAWS)])
        scale = orient(mean, responses.parameters)
        return scale, align.procrustes(scales, scale)

    chains = (choice_chains if responses.ratings is None else rating_chains)(responses, d, rng)
    positions, found = sample_until_mixed(chains, draws, lambda p: in_one_frame(p)[1], progress)
    scale, samples = in_one_frame(positions)
    exponent, logit = np.median(positions[:, -2:], axis=0)
    return {
        "scale": scale,
        "samples": samples,
        "convergence": found,
        "noise": {"weber": float(1 - exponent), "lapse": float(expit(logit))},
        "description": (
            "The scale is the Procrustes mean of its posterior under a Thurstonian observer whose "
            "noise, its growth with distance, and lapse rate were estimated along with it. "
            f"Intervals come from {_sampled(samples, found)}, each aligned to the scale."
        ),
    }


def _wiggle(
    responses: Responses,
    scale: np.ndarray,
    neighbours: int | None,
    width: float | None,
    draws: int,
    rng: np.random.Generator,
    progress: bool,
) -> dict[str, Any]:
    n, d = scale.shape
    if responses.ratings is not None:
        raise InputError("The wiggle model needs comparisons. For ratings, use the default method.")
    if width is None:
        neighbours = min(d + 1, n - 1) if neighbours is None else neighbours
        check_count("neighbours", neighbours, 1, n - 1)
        widths = neighbour_widths(scale, neighbours)
        prior = f"half the distance to nearest neighbour number {neighbours}"
    elif neighbours is None:
        check_number("width", width, 1e-6 * scale.std())
        widths, prior = np.full(n, float(width)), f"{width:g}"
    else:
        raise InputError("Give the prior either neighbours or a width, not both.")

    def as_scales(positions: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(positions.reshape(-1, d, n).mT)

    chains = wiggle_chains(responses, scale, widths, rng)
    positions, found = sample_until_mixed(chains, draws, as_scales, progress)
    return {
        "scale": scale,
        "samples": as_scales(positions),
        "convergence": found,
        "description": (
            "Intervals come from the wiggle model (CKL likelihood, and a Student t prior around the "
            f"scale with a width of {prior}), by {_sampled(positions, found)}."
        ),
    }


def _bootstrap(
    responses: Responses,
    d: int,
    alignment: str | None,
    anchors: Sequence[int] | None,
    draws: int,
    rng: np.random.Generator,
    progress: bool,
) -> dict[str, Any]:
    check_choice("alignment", alignment, ("procrustes", "0-1", None))
    scale = _default_scale(responses, d, rng)
    if alignment == "0-1":
        anchors = align.choose_anchors(scale) if anchors is None else anchors
        scale = align.zero_one(scale, anchors)
        samples = align.zero_one(bootstrap_scales(responses, scale, draws, rng, progress), anchors)
        how = f"with {responses.labels[anchors[0]]} at 0 and {responses.labels[anchors[1]]} at 1"
    elif anchors is None:
        scales = bootstrap_scales(responses, scale, draws, rng, progress)
        mean, _ = align.generalized_procrustes(scales)
        samples = align.procrustes(scales, align.standardize(align.procrustes(mean, scale)))
        how = "by generalized Procrustes analysis"
    else:
        raise InputError('anchors are for alignment="0-1".')
    return {
        "scale": scale,
        "samples": samples,
        "description": f"Intervals come from {draws:,} scales of resampled trials, aligned {how}.",
    }
