"""`estimate_stability` and its three methods."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from tripletlab.errors import InputError, check_choice, check_count, check_number
from tripletlab.inference import alignment as align
from tripletlab.inference.identification import require_identified
from tripletlab.inference.orientation import orient
from tripletlab.inference.stability.bootstrap import Fitter, in_batches
from tripletlab.inference.stability.chains import sample_until_mixed
from tripletlab.inference.stability.convergence import Convergence
from tripletlab.inference.stability.inputs import scale_and_comparisons
from tripletlab.inference.stability.posterior import choice_chains, reweighted_modes
from tripletlab.inference.stability.rating_model import rating_chains
from tripletlab.inference.stability.result import Stability
from tripletlab.inference.stability.wiggle import (
    MAX_STIMULI,
    neighbour_widths,
    wiggle_chains,
)
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.kernels.posterior import N_NOISE
from tripletlab.scaling.ordered import with_design_order
from tripletlab.scaling.seeds import RandomState, generator
from tripletlab.scaling.sufficiency import require_scale

METHODS = ("posterior", "wiggle", "bootstrap")
MAX_COORDINATES = 20_000
_MAX_VALUES = 50_000_000  # draws times coordinates
_MEAN_DRAWS = 500  # enough to find the frame that all samples are then aligned to
_DRAWS = {"posterior": 1000, "wiggle": 4000, "bootstrap": 512}
_OPTIONS = {
    "posterior": (),
    "wiggle": ("estimator", "scale", "neighbours", "width"),
    "bootstrap": ("estimator", "alignment", "anchors"),
}


def estimate_stability(
    data: Any,
    n_components: int | None = None,
    method: str = "posterior",
    random_state: RandomState = None,
    *,
    draws: int | None = None,
    estimator: Any = None,
    scale: Any = None,
    neighbours: int | None = None,
    width: float | None = None,
    alignment: str | None = None,
    anchors: Sequence[int] | None = None,
    progress: bool = True,
) -> Stability:
    """A scale and samples that show how firmly the answers determine it.

    ``n_components`` is 1 unless given, or that of ``scale`` or ``estimator``. There are at least
    ``draws`` samples; chains run for longer if they need to.

    ``method="posterior"`` samples the scale together with the observer's noise. Its intervals are
    the ones whose coverage is validated. Should its chains not mix, it warns and bootstraps the
    same model instead.

    ``method="wiggle"`` is the published model around the fit of an ``estimator`` (by default SOE),
    or around a given ``scale``, which keeps its units. Its prior is half as wide as the distance to
    the ``neighbours``-th nearest stimulus (by default d + 1), or has a fixed ``width``.

    ``method="bootstrap"`` refits the ``estimator`` to resampled trials. ``alignment`` is
    ``"procrustes"`` or ``"0-1"``, the latter with the indices of d + 1 ``anchors`` (by default,
    stimuli that lie far apart).
    """
    check_choice("method", method, METHODS)
    options = {"scale": scale, "neighbours": neighbours, "width": width}
    options |= {"estimator": estimator, "alignment": alignment, "anchors": anchors}
    for name, value in options.items():
        if value is not None and name not in _OPTIONS[method]:
            owner = next(other for other in METHODS if name in _OPTIONS[other])
            raise InputError(f"{name} belongs to method={owner!r}, but the method is {method!r}.")

    if scale is None:
        responses = as_responses(data)
    else:
        scale, responses = scale_and_comparisons(scale, data)
    d = _dimension(n_components, scale, estimator)
    check_count("n_components", d, 1, max(responses.n_stimuli - 1, 1))
    if responses.n_stimuli * d > MAX_COORDINATES:
        raise InputError(
            f"{responses.n_stimuli:,} stimuli in {d}-D are more than the {MAX_COORDINATES:,} "
            "coordinates that can be sampled together. Use stimulus_variability(scale, data)."
        )
    if scale is None:
        require_scale(responses, d)
        responses = with_design_order(responses)
        require_identified(responses, d)
    most = _MAX_VALUES // (responses.n_stimuli * d)
    draws = min(_DRAWS[method], most) if draws is None else draws
    check_count("draws", draws, 100, most)

    rng = generator(random_state)
    fitter = Fitter(responses, d, estimator, rng)
    if method == "posterior":
        found = _posterior(fitter, draws, progress)
    elif method == "wiggle":
        found = _wiggle(fitter, scale, neighbours, width, draws, progress)
    else:
        found = _bootstrap(fitter, alignment, anchors, draws, progress)
    found = {"method": method, **found}
    result = Stability(labels=responses.labels, parameters=responses.parameters, **found)
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result


def _dimension(n_components: int | None, scale: np.ndarray | None, estimator: Any) -> int:
    if estimator is None and scale is None:
        return 1 if n_components is None else n_components
    if estimator is not None and (scale is not None or not hasattr(estimator, "get_params")):
        raise InputError("Give either a scale or an estimator such as STE(n_components=2).")
    theirs = getattr(estimator, "n_components", 1) if scale is None else scale.shape[1]
    if n_components not in (None, theirs):
        raise InputError(f"n_components is {n_components!r}, but the scale has {theirs}.")
    return theirs


def _sampled(samples: np.ndarray, found: Convergence) -> str:
    return f"{len(samples):,} draws from {found.chains} chains of the No-U-Turn sampler ({found})"


def _posterior(fitter: Fitter, draws: int, progress: bool) -> dict[str, Any]:
    responses, d, rng = fitter.responses, fitter.n_components, fitter.rng

    def as_scales(positions: np.ndarray) -> np.ndarray:
        return positions[:, : responses.n_stimuli * d].reshape(len(positions), -1, d)

    def in_one_frame(scales: np.ndarray) -> dict[str, Any]:
        mean, _ = align.generalized_procrustes(scales[:: -(-len(scales) // _MEAN_DRAWS)])
        scale = orient(mean, responses.parameters)
        return {"scale": scale, "samples": align.turn_towards(scales, scale)}

    chains = (choice_chains if responses.ratings is None else rating_chains)(responses, d, rng)
    positions, found = sample_until_mixed(
        chains, draws, lambda positions: in_one_frame(as_scales(positions))["samples"], progress
    )
    model = (
        "a Thurstonian observer whose noise, its growth with distance, and lapse rate were "
        "estimated along with the scale"
    )
    repeated = responses.n_distinct < len(responses)
    if repeated:
        model += ", as was the rate at which an earlier answer to the same trial was repeated"
    if responses.order is not None:
        model += ", with intervals taken as signed differences in the order of the design"
    if found.converged:
        exponent, lapse, repeat = np.median(positions[:, -N_NOISE:], axis=0)
        noise = {"weber": float(1 - exponent), "lapse": float(expit(lapse))}
        if repeated:
            noise["repeat"] = float(expit(repeat))
        return in_one_frame(as_scales(positions)) | {
            "convergence": found,
            "noise": noise,
            "description": f"The scale is the Procrustes mean of its posterior under {model}. "
            f"Intervals come from {_sampled(positions, found)}, each aligned to the scale.",
        }

    if responses.ratings is not None:
        return _bootstrap(fitter, None, None, draws, progress) | {"abandoned": found}
    fit = partial(reweighted_modes, responses, d, as_scales(positions).std(), rng=rng)
    return in_one_frame(in_batches(fit, draws, progress)) | {
        "method": "bootstrap",
        "abandoned": found,
        "description": f"The scale is the Procrustes mean of {draws:,} fits to randomly weighted "
        f"trials, under {model}. Intervals come from those fits, each aligned to the scale.",
    }


def _wiggle(
    fitter: Fitter,
    scale: np.ndarray | None,
    neighbours: int | None,
    width: float | None,
    draws: int,
    progress: bool,
) -> dict[str, Any]:
    responses, n, d = fitter.responses, fitter.responses.n_stimuli, fitter.n_components
    if responses.ratings is not None:
        raise InputError("The wiggle model needs comparisons. For ratings, use the default method.")
    if n > MAX_STIMULI:
        raise InputError(
            f"The wiggle model takes up to {MAX_STIMULI:,} stimuli, but there are {n:,}. "
            "Use stimulus_variability(scale, data)."
        )
    source = f"fitted by {fitter.name}" if scale is None else "given"
    scale = fitter.scale() if scale is None else scale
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

    centre, size = scale.mean(axis=0), np.sqrt(scale.var(axis=0).mean())

    def as_scales(positions: np.ndarray) -> np.ndarray:
        return positions.reshape(-1, n, d) * size + centre

    chains = wiggle_chains(responses, align.standardize(scale), widths / size, fitter.rng)
    positions, found = sample_until_mixed(chains, draws, as_scales, progress)
    return {
        "scale": scale,
        "samples": as_scales(positions),
        "convergence": found,
        "description": (
            f"The scale was {source}. Intervals come from the wiggle model (CKL likelihood, and a "
            f"Student t prior around the scale with a width of {prior}), by "
            f"{_sampled(positions, found)}."
        ),
    }


def _bootstrap(
    fitter: Fitter, alignment: str | None, anchors: Sequence[int] | None, draws: int, progress: bool
) -> dict[str, Any]:
    check_choice("alignment", alignment, ("procrustes", "0-1", None))
    scale, labels = fitter.scale(), fitter.responses.labels
    if alignment == "0-1":
        anchors = align.choose_anchors(scale) if anchors is None else anchors
        scale = align.zero_one(scale, anchors)
        samples = align.zero_one(fitter.bootstrap(scale, draws, progress), anchors)
        how = f"with {labels[anchors[0]]} at 0 and {labels[anchors[1]]} at 1"
    elif anchors is None:
        samples = align.turn_towards(fitter.bootstrap(scale, draws, progress), scale)
        how = "to the scale by Procrustes analysis"
    else:
        raise InputError('anchors are for alignment="0-1".')
    return {
        "method": "bootstrap",
        "scale": scale,
        "samples": samples,
        "description": (
            f"The scale was fitted by {fitter.name}. Intervals come from {draws:,} refits to "
            f"resampled trials, aligned {how}."
        ),
    }
