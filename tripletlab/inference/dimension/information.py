"""How tightly the answers pin down each stimulus: its Fisher information, a (d, d) block."""

import numpy as np
from scipy.special import expit, ndtri

from tripletlab.inference.ratings import RatedPairs, RatingFit
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.posterior import EXPONENT, FLOOR, REPEAT
from tripletlab.scaling.layout import distinct_pairs
from tripletlab.scaling.responses import Responses


def _softmax_gain(options: int) -> float:
    """The gain at which a softmax learns as much from equal options as the Gaussian model does."""
    levels = (np.arange(2000) + 0.5) / 2000
    expected_maximum = ndtri(levels ** (1 / options)).mean()
    return float(2**0.5 * expected_maximum * options / (options - 1))


class ChoiceInformation:
    """The information in a set of trials, with each pick taken as a softmax choice."""

    def __init__(self, responses: Responses) -> None:
        self._responses, question = responses, responses.question
        self._pairs, options = distinct_pairs(responses)
        self._options = np.ascontiguousarray(
            options[:, ::-1] if question.picks_farthest else options
        )
        gains = [_softmax_gain(len(question.pairs) - pick) for pick in range(question.picks)]
        self._gains = np.array(gains) * (1 if question.picks_farthest else -1)

    def __call__(self, scale: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """(stimuli, d, d) for a scale in units of noise, and the noise at the end of ``theta``."""
        exponent, weights = theta[EXPONENT], self._responses.effective_weights(expit(theta[REPEAT]))
        offsets = scale.take(self._pairs[:, 0], axis=0) - scale.take(self._pairs[:, 1], axis=0)
        typical = np.sqrt(2 * scale.var(axis=0, ddof=1).sum()) + 1e-12
        squares = np.einsum("pd,pd->p", offsets, offsets) / typical**2 + FLOOR**2
        powers = squares ** (exponent / 2)
        felt = typical * (powers / exponent if exponent else np.log(squares) / 2)
        offsets *= (powers / squares / typical)[:, None]
        return _choice_blocks(
            self._pairs, self._options, weights, felt, offsets, self._gains, len(scale)
        )


def rating_information(rated: RatedPairs, fit: RatingFit, noise: float) -> np.ndarray:
    """(stimuli, d, d) when one rating has the standard deviation ``noise``.

    It takes the rating function's overall slope, because a noisy rater's local slopes are wild.
    """
    offsets = fit.scale[rated.pairs[:, 0]] - fit.scale[rated.pairs[:, 1]]
    distances = np.linalg.norm(offsets, axis=1) + 1e-12
    slope = fit.predict(rated.pairs).std() / (distances.std() + 1e-12)
    offsets *= (slope * np.sqrt(rated.counts) / noise / distances)[:, None]
    blocks = np.zeros(fit.scale.shape + fit.scale.shape[1:])
    for ends in rated.pairs.T:
        np.add.at(blocks, ends, offsets[:, :, None] * offsets[:, None])
    return blocks


@kernel
def _choice_blocks(
    pairs: np.ndarray,
    options: np.ndarray,
    weights: np.ndarray,
    felt: np.ndarray,
    gradients: np.ndarray,
    gains: np.ndarray,
    n_stimuli: int,
) -> np.ndarray:
    """Sum, over all picks, the covariance of the options' gradients under the softmax."""
    count, d = options.shape[1], gradients.shape[1]
    blocks, chance = np.zeros((n_stimuli, d, d)), np.zeros(count)
    means, chosen = np.zeros((n_stimuli, d)), np.zeros(len(pairs))
    for trial in range(len(options)):
        for pick in range(len(gains)):
            gain, best, total = gains[pick], -np.inf, 0.0
            for o in range(pick, count):
                best = max(best, gain * felt[options[trial, o]])
            for o in range(pick, count):
                chance[o] = np.exp(gain * felt[options[trial, o]] - best)
                total += chance[o]
            for o in range(pick, count):
                pair, p = options[trial, o], chance[o] / total
                chosen[pair] += weights[trial] * p * gain**2
                for a in range(d):
                    means[pairs[pair, 0], a] += p * gain * gradients[pair, a]
                    means[pairs[pair, 1], a] -= p * gain * gradients[pair, a]
            for o in range(pick, count):
                for end in range(2):
                    i = pairs[options[trial, o], end]
                    for a in range(d):
                        for b in range(d):
                            blocks[i, a, b] -= weights[trial] * means[i, a] * means[i, b]
                    for a in range(d):
                        means[i, a] = 0.0  # a stimulus in several options is counted once
    for pair in range(len(pairs)):
        for end in range(2):
            for a in range(d):
                for b in range(d):
                    square = gradients[pair, a] * gradients[pair, b]
                    blocks[pairs[pair, end], a, b] += chosen[pair] * square
    return blocks
