"""How tightly the answers pin down each stimulus: its Fisher information, a (d, d) block."""

import numpy as np

from tripletlab.inference.ratings import RatedPairs, RatingFit
from tripletlab.scaling.kernels.compiling import kernel
from tripletlab.scaling.kernels.posterior import FLOOR
from tripletlab.scaling.layout import distinct_pairs
from tripletlab.scaling.responses import Responses

_GAIN = 1.6  # gives a softmax the information of a choice under unit Gaussian noise


class ChoiceInformation:
    """The information in a set of trials, with each pick taken as a softmax choice."""

    def __init__(self, responses: Responses) -> None:
        question = responses.question
        self._pairs, options = distinct_pairs(responses)
        self._options = np.ascontiguousarray(
            options[:, ::-1] if question.picks_farthest else options
        )
        self._gain = _GAIN if question.picks_farthest else -_GAIN
        self._picks = question.picks

    def __call__(self, scale: np.ndarray, exponent: float) -> np.ndarray:
        """(stimuli, d, d) for a scale in units of noise."""
        offsets = scale.take(self._pairs[:, 0], axis=0) - scale.take(self._pairs[:, 1], axis=0)
        typical = np.sqrt(2 * scale.var(axis=0, ddof=1).sum()) + 1e-12
        squares = np.einsum("pd,pd->p", offsets, offsets) / typical**2 + FLOOR**2
        powers = squares ** (exponent / 2)
        felt = typical * (powers / exponent if exponent else np.log(squares) / 2)
        offsets *= (_GAIN * powers / squares / typical)[:, None]
        appeal = self._gain * felt
        return _choice_blocks(self._pairs, self._options, appeal, offsets, self._picks, len(scale))


def rating_information(rated: RatedPairs, fit: RatingFit, noise: float) -> np.ndarray:
    """(stimuli, d, d) when one rating has the standard deviation ``noise``."""
    offsets = fit.scale[rated.pairs[:, 0]] - fit.scale[rated.pairs[:, 1]]
    distances = np.linalg.norm(offsets, axis=1) + 1e-12
    slopes = np.interp(distances, fit.knots, fit.slopes)
    offsets *= (slopes * np.sqrt(rated.counts) / noise / distances)[:, None]
    blocks = np.zeros(fit.scale.shape + fit.scale.shape[1:])
    for ends in rated.pairs.T:
        np.add.at(blocks, ends, offsets[:, :, None] * offsets[:, None])
    return blocks


@kernel
def _choice_blocks(
    pairs: np.ndarray,
    options: np.ndarray,
    appeal: np.ndarray,
    gradients: np.ndarray,
    picks: int,
    n_stimuli: int,
) -> np.ndarray:
    """Sum, over all picks, the covariance of the options' gradients under the softmax."""
    count, d = options.shape[1], gradients.shape[1]
    blocks, chance = np.zeros((n_stimuli, d, d)), np.zeros(count)
    means, chosen = np.zeros((n_stimuli, d)), np.zeros(len(pairs))
    for trial in range(len(options)):
        for pick in range(picks):
            best, total = -np.inf, 0.0
            for o in range(pick, count):
                best = max(best, appeal[options[trial, o]])
            for o in range(pick, count):
                chance[o] = np.exp(appeal[options[trial, o]] - best)
                total += chance[o]
            for o in range(pick, count):
                pair, p = options[trial, o], chance[o] / total
                chosen[pair] += p
                for a in range(d):
                    means[pairs[pair, 0], a] += p * gradients[pair, a]
                    means[pairs[pair, 1], a] -= p * gradients[pair, a]
            for o in range(pick, count):
                for end in range(2):
                    i = pairs[options[trial, o], end]
                    for a in range(d):
                        for b in range(d):
                            blocks[i, a, b] -= means[i, a] * means[i, b]
                    for a in range(d):
                        means[i, a] = 0.0  # a stimulus in several options is counted once
    for pair in range(len(pairs)):
        for end in range(2):
            for a in range(d):
                for b in range(d):
                    square = gradients[pair, a] * gradients[pair, b]
                    blocks[pairs[pair, end], a, b] += chosen[pair] * square
    return blocks
