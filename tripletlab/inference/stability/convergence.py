"""Whether chains have mixed: rank-normalized split R-hat and effective sample size.

Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021). Draws are (chains, draws, quantities).
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.special import ndtri

MAX_R_HAT = 1.05
MIN_ESS = 100


@dataclass(frozen=True)
class Convergence:
    """The worst figures among all coordinates of a scale."""

    r_hat: float
    ess: float
    """The effective sample size, in the bulk or in the 5% tails, whichever is smaller."""
    chains: int
    divergences: int

    @property
    def converged(self) -> bool:
        return self.r_hat <= MAX_R_HAT and self.ess >= MIN_ESS

    def __str__(self) -> str:
        return f"largest R-hat {self.r_hat:.2f}, smallest effective sample size {self.ess:,.0f}"


def diagnose(draws: np.ndarray, divergences: int = 0) -> Convergence:
    """The largest R-hat and the smallest effective sample size of any quantity."""
    chains, length = len(draws), draws.shape[1] // 2
    halves = draws[:, : 2 * length].reshape(2 * chains, length, -1).transpose(2, 0, 1)
    r_hats, sizes = [], []
    for start in range(0, len(halves), 128):  # in blocks, to bound the memory
        block = halves[start : start + 128]
        bulk = _normal_scores(block)
        folded = _normal_scores(np.abs(block - np.median(block, axis=(1, 2), keepdims=True)))
        tails = [(bulk < ndtri(share)).astype(np.float32) for share in (0.05, 0.95)]
        r_hats += [_r_hat(bulk).max(), _r_hat(folded).max()]
        sizes += [_effective_size(values).min() for values in (bulk, *tails)]
    return Convergence(float(np.max(r_hats)), float(np.min(sizes)), chains, divergences)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(len(values), -1)
    count = flat.shape[1]
    scores = np.empty(flat.shape, np.float32)
    quantiles = ndtri((np.arange(count) + 0.625) / (count + 0.25))
    np.put_along_axis(scores, flat.argsort(axis=1), quantiles, axis=1)
    return scores.reshape(values.shape)


def _variances(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within chains, and overall, for (quantities, chains, draws)."""
    within = values.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / values.shape[2]) + values.mean(axis=2).var(axis=1, ddof=1)


def _r_hat(values: np.ndarray) -> np.ndarray:
    within, overall = _variances(values)
    return np.sqrt(overall / within)


def _effective_size(values: np.ndarray) -> np.ndarray:
    _, chains, length = values.shape
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(values - values.mean(axis=2, keepdims=True), padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, padded)[:, : length // 2 * 2] / length
    within, overall = _variances(values)
    correlation = 1 - (within[:, None] - covariance) / overall[:, None]
    correlation[:, 0] = 1
    # Geyer's rule: sum neighbouring lags while those sums stay positive and fall.
    sums = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1).clip(0)
    total = chains * length
    return total / np.maximum(2 * sums.sum(axis=1) - 1, 1 / np.log10(total))
