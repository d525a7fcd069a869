"""The posterior over the scale, followed by a Markov chain as the answers come in.

The chain samples the observer model of `tripletlab.scaling.likelihood`. Each axis has a prior
variance of its own that is sampled too, so an axis that the answers do not need shrinks, and grows
again when they do. The posterior mode would not serve: it collapses onto too few axes early on.
"""

import numpy as np

from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.posterior import EXPONENT, LAPSE, N_NOISE
from tripletlab.scaling.likelihood import Trials, log_likelihood, log_prior, prepare
from tripletlab.scaling.ordered import with_design_order
from tripletlab.scaling.responses import Responses

FEWEST_AXES, MOST_AXES = 4, 12
_DRAWS, _LEAPS, _ACCEPTANCE = 28, 8, 0.75
_FIRST_VARIANCE, _OTHER_SHARE, _PRIOR_STIMULI = 2.0, 0.3, 4
"""The first axis's variance in units of noise, and each other's as a share of the first's, are
guessed with the weight of this many stimuli."""
_FADE = 2
"""That share has halved after this many comparisons a stimulus."""
_MEMORY = 0.3
"""The share of the running averages that an update keeps."""
_NEGLIGIBLE = 0.03
_FOUND = 0.6
"""An axis is found when this share of its variance recurs from one update to the next."""


class Belief:
    """Running posterior averages, on the principal axes of the mean, in units of noise."""

    def __init__(self, n_stimuli: int, rng: np.random.Generator, ordered: bool = False) -> None:
        self._rng, self._ordered = rng, ordered
        self._position = rng.standard_normal((n_stimuli, 1 if ordered else FEWEST_AXES))
        self._noise = np.array([1.0, -4.0, -1.5])
        self._step = 0.3
        self._recurring = np.zeros(self._position.shape[1])
        self.scale = np.zeros_like(self._position)
        self.scatter = np.ones_like(self._position)
        """The posterior variance of each coordinate."""
        self.exponent = 1.0
        """1 for additive noise, 0 for Weber's law."""
        self.lapse = 0.02

    @property
    def axis_variances(self) -> np.ndarray:
        return (self.scale**2 + self.scatter).mean(axis=0)

    @property
    def found(self) -> int:
        """How many axes the answers support so far."""
        return max(1, int(np.cumprod(self._recurring > _FOUND).sum()))

    @property
    def relative_error(self) -> float:
        """The expected error of a stimulus's place, as a share of the spread of the scale.

        An axis counts if it is found, or as long as it may still turn out to be wide.
        """
        variances = self.axis_variances
        counts = variances > _NEGLIGIBLE * variances.sum()
        counts[: self.found] = True
        return float(np.sqrt(self.scatter.mean(axis=0)[counts].sum() / variances[counts].sum()))

    def update(self, responses: Responses, weights: np.ndarray | None = None) -> None:
        """Move the chain on under all answers so far."""
        if not self._ordered:  # such a design has one axis, and it has a direction
            self._fit_axes()
        draws = self._sample(responses, weights)
        draws -= draws.mean(axis=1, keepdims=True)
        if not self._ordered:
            left, _, right = np.linalg.svd(draws.mT @ (self.scale + 0.01 * draws[-1]))
            draws = draws @ (left @ right)
        sizes = np.linalg.norm(draws, axis=(1, 2), keepdims=True)
        position, draws = draws[-1], draws * (sizes.mean() / sizes)
        mean = draws.mean(axis=0)
        recurring = (mean * self.scale).sum(axis=0) / (draws**2).mean(axis=0).sum(axis=0)
        self._recurring += 0.2 * (recurring - self._recurring)
        scale = _MEMORY * self.scale + (1 - _MEMORY) * mean
        axes = np.linalg.eigh(scale.T @ scale)[1][:, ::-1]
        self.scale, draws = scale @ axes, draws @ axes
        scatter = ((draws - self.scale) ** 2).mean(axis=0)
        self.scatter = _MEMORY * self.scatter + (1 - _MEMORY) * scatter
        self._position = position @ axes

    def _fit_axes(self) -> None:
        """Keep two or three axes beyond those found."""
        n, axes = self.scale.shape
        if axes < min(self.found + 2, MOST_AXES):
            variance = self.axis_variances[-1] / 4
            fresh = self._rng.normal(0, variance**0.5, n)
            self._position = np.column_stack([self._position, fresh])
            self.scale = np.column_stack([self.scale, np.zeros(n)])
            self.scatter = np.column_stack([self.scatter, np.full(n, variance)])
            self._recurring = np.append(self._recurring, 0)
        elif axes > max(FEWEST_AXES, self.found + 3):
            self._position, self._recurring = self._position[:, :-1], self._recurring[:-1]
            self.scale, self.scatter = self.scale[:, :-1], self.scatter[:, :-1]

    def _sample(self, responses: Responses, weights: np.ndarray | None) -> np.ndarray:
        (n, axes), rng, question = self.scale.shape, self._rng, responses.question
        theta = np.append(self._position, self._noise)
        # Rough posterior widths, so that one step size suits all parameters.
        evidence = np.ones(len(responses)) if weights is None else weights
        evidence = evidence * np.sqrt(len(question.inequalities()))
        each = np.bincount(responses.shown.ravel(), np.repeat(evidence, question.size), n)
        precisions = np.repeat(1 + 0.75 * each / question.size, axes)
        repeats = len(responses) - responses.n_distinct
        of_noise = [6 + 0.15 * evidence.sum(), 2 + len(responses) / 100, 1 + repeats / 20]
        units = np.append(precisions, of_noise) ** -0.5
        # Wide spare axes let an early scale untangle itself. Later they would only blur it.
        other = _OTHER_SHARE * self.axis_variances[0] * n / (n + evidence.sum() / _FADE)
        guesses = _PRIOR_STIMULI * np.array([_FIRST_VARIANCE] + [other] * (axes - 1))
        chance = (
            rng.standard_normal((_DRAWS, len(theta))),
            rng.random((_DRAWS, 2)),
            rng.chisquare(n + _PRIOR_STIMULI, (_DRAWS, axes)),
        )
        draws = np.empty((_DRAWS, len(theta)))
        trials = prepare(responses, weights)
        self._step = _hamiltonian(theta, trials, guesses, units, self._step, *chance, draws)
        self._noise = theta[-N_NOISE:]
        self.exponent += 0.2 * (draws[:, EXPONENT].mean() - self.exponent)
        self.lapse += 0.2 * ((1 / (1 + np.exp(-draws[:, LAPSE]))).mean() - self.lapse)
        return draws[:, :-N_NOISE].reshape(_DRAWS, n, axes)


def settle(responses: Responses, rng: np.random.Generator) -> Belief:
    """The belief after a finished session. Its answers are faded in, to avoid a poor mode."""
    responses = with_design_order(responses)
    belief = Belief(responses.n_stimuli, rng, responses.order is not None)
    for weight in np.minimum(1, np.geomspace(0.02, 50, 6 * MOST_AXES)):
        belief.update(responses, np.full(len(responses), weight))
    return belief


@kernel
def _hamiltonian(
    theta: np.ndarray,
    trials: Trials,
    guesses: np.ndarray,
    units: np.ndarray,
    step: float,
    momenta: np.ndarray,
    uniform: np.ndarray,
    chi_squared: np.ndarray,
    draws: np.ndarray,
) -> float:
    """Alternate Gibbs draws of the axes' variances with Hamiltonian moves of ``theta``.

    Fills ``draws`` and returns the step size, tuned a little further.
    """
    size, axes = len(theta), len(guesses)
    point, slope, new_slope = np.empty(size), np.empty(size), np.empty(size)
    precision = np.zeros(size)
    value = log_likelihood(theta, trials, slope) + log_prior(theta, np.inf, slope)
    for draw in range(len(draws)):
        for axis in range(axes):
            squares = guesses[axis]
            for i in range(axis, size - N_NOISE, axes):
                squares += theta[i] ** 2
            for i in range(axis, size - N_NOISE, axes):
                precision[i] = chi_squared[draw, axis] / squares

        momentum, leap = momenta[draw], step * (0.7 + 0.6 * uniform[draw, 0])
        log_odds, new_value = -value, value
        for i in range(size):
            point[i], new_slope[i] = theta[i], slope[i]
            log_odds += 0.5 * (momentum[i] ** 2 + precision[i] * point[i] ** 2)
        for _ in range(_LEAPS):
            for i in range(size):
                momentum[i] += 0.5 * leap * units[i] * (new_slope[i] - precision[i] * point[i])
                point[i] += leap * units[i] * momentum[i]
            new_value = log_likelihood(point, trials, new_slope)
            new_value += log_prior(point, np.inf, new_slope)
            for i in range(size):
                momentum[i] += 0.5 * leap * units[i] * (new_slope[i] - precision[i] * point[i])
        log_odds += new_value
        for i in range(size):
            log_odds -= 0.5 * (momentum[i] ** 2 + precision[i] * point[i] ** 2)

        acceptance = np.exp(min(0.0, log_odds)) if np.isfinite(log_odds) else 0.0
        if uniform[draw, 1] < acceptance:
            value = new_value
            for i in range(size):
                theta[i], slope[i] = point[i], new_slope[i]
        step *= np.exp(0.1 * (acceptance - _ACCEPTANCE))
        for i in range(size):
            draws[draw, i] = theta[i]
    return step
