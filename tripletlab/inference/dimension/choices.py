"""The evidence for each dimension from comparison trials.

A wrong noise model buys fit with extra dimensions, so the observer's sensitivity, lapse rate and
place between additive and Weber noise are learnt anew in each dimension.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from tripletlab.inference.alignment import principal_axes
from tripletlab.inference.dimension.evidence import Evidence, occam_factor
from tripletlab.inference.dimension.information import ChoiceInformation
from tripletlab.scaling.fitting import fit_scales
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.lanes import every, rows, rows_for
from tripletlab.scaling.kernels.optimiser import advance, begin
from tripletlab.scaling.likelihood import Trials, log_likelihood, log_prior, prepare
from tripletlab.scaling.observer import fit_observer
from tripletlab.scaling.responses import Responses

# These three were set on simulated observers; benchmarks/dimension.py checks them on others.
_WIDER = 1.5  # at the most probable spread, the mode of a faint dimension is flat
_LEAST_SPREAD = 0.5
_SHARE_OF_COST = 0.8  # stimuli are taken one by one, which overstates the Occam factor

_EXPONENT_STEP = 0.25


class Mode(NamedTuple):
    """The most probable observer under a prior of the given spread."""

    theta: np.ndarray
    spread: float
    log_posterior: float
    information: np.ndarray

    @property
    def scale(self) -> np.ndarray:
        return self.theta[:-2].reshape(self.information.shape[:2])

    @property
    def occam(self) -> float:
        return occam_factor(self.information, self.spread)

    @property
    def evidence(self) -> float:
        return self.log_posterior - self.occam


class ChoiceModel:
    """Fits the observer model of `tripletlab.scaling.likelihood` in any dimension."""

    summary = "a Thurstonian observer model with lapses and noise from additive to Weber-like"

    def __init__(self, responses: Responses, rng: np.random.Generator) -> None:
        self.responses, self._rng = responses, rng
        self.information = ChoiceInformation(responses)
        self._trials = prepare(responses)
        self._modes: dict[int, Mode] = {}
        self._embedding = cache(lambda d: fit_scales(responses, d, seed=rng)[0])

    def evidence(self, dimension: int) -> Evidence:
        tuned = self.observer(dimension)
        spread = max(_WIDER * tuned.spread, _LEAST_SPREAD)
        shaken = tuned.theta.copy()  # lets a flat dimension rise
        shaken[:-2] += self._rng.normal(0, 0.1 * spread, len(shaken) - 2)
        modes = (self._mode(start, spread) for start in (tuned.theta, shaken))
        mode = max(modes, key=lambda mode: mode.log_posterior)
        fit = log_likelihood(mode.theta, self._trials, np.empty_like(mode.theta))
        return Evidence(fit, fit - mode.log_posterior + _SHARE_OF_COST * mode.occam)

    def observer(self, dimension: int) -> Mode:
        """The observer whose prior spread and noise exponent have the most evidence."""
        if dimension not in self._modes:
            below = self._modes.get(dimension - 1)
            spread, exponent = (below.spread, below.theta[-2]) if below else (1.0, 0.75)
            spread = max(spread, _LEAST_SPREAD)
            starts = self._starts(dimension)
            starts *= spread / (starts.std(axis=(1, 2), keepdims=True) + 1e-12)
            every_trial = np.ones((len(starts), len(self.responses)), dtype=np.float32)
            fits = fit_observer(
                self.responses,
                dimension,
                every_trial,
                spread=spread,
                exponent=exponent,
                init=starts,
            )
            mode = self._tune_spread(fits.theta[fits.log_posterior.argmax()], spread)
            self._modes[dimension] = self._tune_exponent(mode)
        return self._modes[dimension]

    def _starts(self, dimension: int) -> np.ndarray:
        """A scale stuck in a local optimum makes the next dimension look real, so try 16."""
        own, roomy = self._embedding(dimension), principal_axes(self._embedding(dimension + 1))
        turns = np.linalg.qr(self._rng.normal(size=(8, dimension + 1, dimension)))[0]
        plain = [own, roomy[:, :dimension]]
        shaken = [self._rng.normal(s, share * s.std()) for s in plain for share in (0.1, 0.2, 0.4)]
        return np.array([*plain, *shaken, *(roomy @ turns)])

    def _mode(self, start: np.ndarray, spread: float) -> Mode:
        theta = start.copy()
        value = _climb_at_exponent(theta, self._trials, spread)
        scale = theta[:-2].reshape(self.responses.n_stimuli, -1)
        return Mode(theta, spread, value, self.information(scale, theta[-2]))

    def _tune_spread(self, theta: np.ndarray, spread: float) -> Mode:
        """MacKay's (1992) iteration: the sum of squares over the coordinates that are determined."""
        for _ in range(6):
            mode = self._mode(theta, spread)
            prior = np.eye(mode.scale.shape[1])
            free = np.einsum("iaa->", np.linalg.inv(prior + spread**2 * mode.information))
            variance = np.sum(mode.scale**2) / max(mode.scale.size - free, 1e-9)
            theta, spread = mode.theta, float(np.clip(np.sqrt(variance), 0.02, 30))
            if abs(np.log(spread / mode.spread)) < 0.05:
                break
        return mode

    def _tune_exponent(self, mode: Mode) -> Mode:
        """Step the exponent by the evidence. By the posterior alone it would fall to evade the prior."""
        first = mode
        for step in (-_EXPONENT_STEP, _EXPONENT_STEP):
            while 0 <= mode.theta[-2] + step <= 2:
                theta = mode.theta.copy()
                theta[-2] += step
                stepped = self._tune_spread(theta, mode.spread)
                if stepped.evidence <= mode.evidence:
                    break
                mode = stepped
            if mode is not first:
                break
        return mode


@kernel
def _climb_at_exponent(theta: np.ndarray, trials: Trials, spread: float) -> float:
    """Move all of ``theta`` but the exponent to the nearest mode, and return its log posterior."""
    size, highest = len(theta), -np.inf
    start, gradient = rows(rows_for(size)), np.empty(size)
    for i in range(size):
        start[i] = theta[i]
    search = begin(start, 1e-5, np.bool_(True))
    for step in range(300):
        for i in range(size):
            theta[i] = search.point[i]
        value = log_likelihood(theta, trials, gradient) + log_prior(theta, spread, gradient)
        highest = max(highest, value)
        for i in range(size):
            search.gradient[i] = 0.0 if i == size - 2 else -gradient[i]
        if not advance(search, every(-value), step):
            break
    for i in range(size):
        theta[i] = search.best[i]
    return highest
