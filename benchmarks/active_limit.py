"""The most that any choice of triplets could save, for 30 stimuli in 2-D with additive noise.

    python benchmarks/active_limit.py

The chooser here knows the true scale and may repeat trials. It finds the mixture of all triplets
with the smallest Cramer-Rao bound on the recovery error (an A-optimal design, by the multiplicative
algorithm), and compares that bound with the one of random triplets. A real chooser saves less,
because it has to learn which triplets are close calls.

The second table estimates that cost. It counts the answers needed to bring each of the 2n - 4
coordinates of the scale's shape from its prior variance down to a given error, if every trial is an
even call and has the steepest slopes a triplet can have. It takes the posterior to be Gaussian.
"""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import entr, ndtr

from tripletlab.design.balancing import all_rows
from tripletlab.design.tasks import Triplet

N = 30
ROWS = np.array(all_rows(Triplet(), N))


def saving(scale):
    arms = scale[ROWS[:, :1]] - scale[ROWS[:, 1:]]
    lengths = np.linalg.norm(arms, axis=2)
    left, right = (arms / lengths[..., None]).transpose(1, 0, 2)
    slopes = np.zeros((len(ROWS), *scale.shape))
    slopes[np.arange(len(ROWS))[:, None], ROWS] = np.stack([left - right, -left, right], axis=1)
    slopes, z = slopes.reshape(len(ROWS), -1), np.clip(lengths[:, 0] - lengths[:, 1], -7, 7)
    information = np.exp(-z * z) / (2 * np.pi * ndtr(z) * ndtr(-z))
    without_size = np.eye(scale.size) - np.outer(scale, scale) / np.sum(scale**2)
    shares, bounds = np.full(len(ROWS), 1 / len(ROWS)), []
    for _ in range(60):
        matrix = (slopes.T * (shares * information)) @ slopes
        covariance = np.linalg.pinv(matrix, 1e-9, hermitian=True)
        bounds.append(np.trace(without_size @ covariance))
        shares *= (information * np.sum((slopes @ covariance @ without_size) ** 2, axis=1)) ** 0.9
        shares /= shares.sum()
    return bounds[0] / bounds[-1]


def fewest_trials(noise, error):
    sigma = noise * np.sqrt(4 - np.pi)  # the spread of distances between standard normal points
    log_variances = np.linspace(np.log(error), 0, 200)
    nodes, weights = np.polynomial.hermite_e.hermegauss(150)
    p = ndtr(np.outer(np.sqrt(6 * np.exp(log_variances)) / sigma, nodes))  # |slopes|² is at most 6
    nats_per_answer = np.log(2) - (entr(p) + entr(1 - p)) @ weights / weights.sum()
    return np.trapezoid((2 * N - 4) / 2 / nats_per_answer, log_variances)


def main():
    print("| Noise | Saving with the true scale known |\n|---|---|")
    for noise in (0.25, 0.5, 1, 2):
        scales = np.random.default_rng(0).normal(size=(5, N, 2))
        found = [saving((x - x.mean(axis=0)) / (noise * pdist(x).std())) for x in scales]
        print(f"| {noise} | {np.exp(np.log(found).mean()):.1f} |", flush=True)
    print("\n| Noise | Error of 1,178 random trials | Fewest trials | Saving |\n|---|---|---|---|")
    for noise, error in ((0.25, 0.0081), (0.5, 0.0154)):  # as active_savings.py measures them
        trials = fewest_trials(noise, error)
        print(f"| {noise} | {error} | {trials:.0f} | {1178 / trials:.1f} |")


if __name__ == "__main__":
    main()
