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
from tripletlab.scaling.kernels.lanes import WIDTH, every, rows, rows_for
from tripletlab.scaling.kernels.optimiser import advance, begin
from tripletlab.scaling.kernels.posterior import EXPONENT, LAPSE, N_NOISE
from tripletlab.scaling.likelihood import Trials, log_likelihood, log_prior, prepare
from tripletlab.scaling.observer import fit_observer
from tripletlab.scaling.responses import Responses

# These were set on simulated observers; benchmarks/dimension.py checks them on others.
_WIDER = 1.5  # at the most probable spread, the mode of a faint dimension is flat
_LEAST_SPREAD = 0.4  # below it, all dimensions of a noisy observer collapse
_SHARE_OF_OCCAM = 0.75  # stimuli are taken one by one, which overstates the Occam factor
_TOLL = 0.5  # for each dimension, so that a tie goes to the simpler scale
_TOLL_TO_LEAVE_THE_LINE = 0.06  # for each stimulus: a line has many local optima

_MOST_SPREAD = 30
_ORDERED_SPREAD = 3.0
_STEPS = ((1.35, 0), (1 / 1.35, 0), (1, -0.25), (1, 0.25))
"""A factor on the spread and a shift of the exponent."""


class Mode(NamedTuple):
    """The most probable observer under a prior of the given spread."""

    theta: np.ndarray
    spread: float
    log_posterior: float
    information: np.ndarray

    @property
    def scale(self) -> np.ndarray:
        return self.theta[:-N_NOISE].reshape(self.information.shape[:2])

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
        self._embedding = cache(
            lambda d: fit_scales(responses, d, starts=4 * WIDTH if d == 1 else WIDTH, seed=rng)[0]
        )

    def evidence(self, dimension: int) -> Evidence:
        tuned = self.observer(dimension)
        spread = _WIDER * tuned.spread
        # Shaking lets a flat dimension rise.
        starts = self._rng.normal(tuned.scale, spread * np.linspace(0, 0.6, WIDTH)[:, None, None])
        mode = self._mode(self._best_of(starts, spread, tuned.theta[EXPONENT]), spread)
        fit = log_likelihood(mode.theta, self._trials, np.empty_like(mode.theta))
        toll = _TOLL * dimension + _TOLL_TO_LEAVE_THE_LINE * len(mode.scale) * (dimension > 1)
        return Evidence(fit, fit - mode.log_posterior + _SHARE_OF_OCCAM * mode.occam + toll)

    def observer(self, dimension: int) -> Mode:
        """The observer whose prior spread and noise exponent have the most evidence."""
        if dimension not in self._modes and self.responses.order is not None:
            # There is one mode, and no other dimension that its evidence would have to match.
            fit = fit_observer(self.responses, 1, spread=_ORDERED_SPREAD)
            self._modes[dimension] = self._mode(fit.theta[0], _ORDERED_SPREAD)
        if dimension not in self._modes:
            below = self._modes.get(dimension - 1)
            spread, exponent = (below.spread, below.theta[EXPONENT]) if below else (1.0, 1.0)
            spread = max(spread, 1.0)  # a scale that starts small can stay collapsed
            starts = self._starts(dimension)
            starts *= spread / (starts.std(axis=(1, 2), keepdims=True) + 1e-12)
            theta = self._best_of(starts, spread, exponent)
            self._modes[dimension] = self._tune(self._mode(theta, spread))
        return self._modes[dimension]

    def _starts(self, dimension: int) -> np.ndarray:
        """A scale stuck in a local optimum makes the next dimension look real, so try 16."""
        own, roomy = self._embedding(dimension), principal_axes(self._embedding(dimension + 1))
        turns = np.linalg.qr(self._rng.normal(size=(8, dimension + 1, dimension)))[0]
        plain = [own, roomy[:, :dimension]]
        shaken = [self._rng.normal(s, share * s.std()) for s in plain for share in (0.1, 0.2, 0.4)]
        return np.array([*plain, *shaken, *(roomy @ turns)])

    def _best_of(self, starts: np.ndarray, spread: float, exponent: float) -> np.ndarray:
        count, _, dimension = starts.shape
        weights = np.ones((count, len(self.responses)), dtype=np.float32)
        fits = fit_observer(
            self.responses, dimension, weights, spread=spread, exponent=exponent, init=starts
        )
        return fits.theta[fits.log_posterior.argmax()]

    def _mode(self, start: np.ndarray, spread: float) -> Mode:
        theta = start.copy()
        value = _climb_at_exponent(theta, self._trials, spread)
        scale = theta[:-N_NOISE].reshape(self.responses.n_stimuli, -1)
        return Mode(theta, spread, value, self.information(scale, theta))

    def _tune(self, mode: Mode) -> Mode:
        """Step the spread and the exponent while the evidence rises.

        Left to the optimiser, the exponent would fall to evade the prior.
        """
        tried = {(round(mode.spread, 6), mode.theta[EXPONENT])}
        waiting = list(_STEPS)
        while waiting:
            step = factor, shift = waiting.pop(0)
            spread, exponent = mode.spread * factor, mode.theta[EXPONENT] + shift
            allowed = _LEAST_SPREAD <= spread <= _MOST_SPREAD and 0 <= exponent <= 2
            if not allowed or (round(spread, 6), exponent) in tried:
                continue
            tried.add((round(spread, 6), exponent))
            theta = np.r_[mode.theta[:-N_NOISE] * factor, exponent, mode.theta[LAPSE:]]
            stepped = self._mode(theta, spread)
            if stepped.evidence > mode.evidence:
                mode, waiting = stepped, [step, *_STEPS]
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
            search.gradient[i] = 0.0 if i == size + EXPONENT else -gradient[i]
        if not advance(search, every(-value), step):
            break
    for i in range(size):
        theta[i] = search.best[i]
    return highest
