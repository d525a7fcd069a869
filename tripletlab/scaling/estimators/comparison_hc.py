"""Comparison-based hierarchical clustering (Ghoshdastidar, Perrot and von Luxburg, 2019)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import trange

from tripletlab.errors import check_count
from tripletlab.scaling.estimators.base import read_trials
from tripletlab.scaling.inputs import on_stimuli

MAX_STIMULI = 3000


@dataclass(eq=False, repr=False)
class ComparisonHC(ClusterMixin, BaseEstimator):
    """Average linkage without a scale: merges the two clusters most often called the closer pair.

    After `fit`, ``labels_`` holds the cluster of each of ``stimuli_``, and ``linkage_`` the whole
    tree for `scipy.cluster.hierarchy`, with the number of the merge as its height.

    Parameters
    ----------
    n_clusters
        Into how many clusters the tree is cut.
    """

    n_clusters: int = 2

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        responses, weights = read_trials(X, y, sample_weight, 1)
        n = responses.n_stimuli
        check_count("For ComparisonHC, the number of stimuli", n, 3, MAX_STIMULI)
        check_count("n_clusters", self.n_clusters, 1, n)
        quadruplets, weights = responses.quadruplets().T, weights[responses.comparison_trials()]
        cluster, node = np.arange(n), list(range(n))
        self.linkage_, self.stimuli_ = np.empty((n - 1, 4)), responses.labels
        self._joined = np.zeros((n, n), dtype=np.int16)
        self.labels_ = cluster.copy()
        for merge in trange(n - 1, desc="Clustering", delay=3, leave=False, disable=None):
            p, q = _closest(cluster[quadruplets], weights, np.bincount(cluster))
            first, second = np.flatnonzero(cluster == p), np.flatnonzero(cluster == q)
            self._joined[np.ix_(first, second)] = self._joined[np.ix_(second, first)] = merge + 1
            self.linkage_[merge] = node[p], node.pop(q), merge + 1, len(first) + len(second)
            node[p], cluster[second] = n + merge, p
            cluster -= cluster > q
            if len(node) == self.n_clusters:
                self.labels_ = cluster.copy()
        return self

    def fit_predict(self, X: Any, y: Any = None, **options: Any) -> np.ndarray:
        return self.fit(X, y, **options).labels_

    def score(self, X: Any, y: Any = None) -> float:
        """The share of comparisons whose near pair joins the tree first. A tie counts half."""
        check_is_fitted(self)
        a, b, c, d = on_stimuli(X, y, self.stimuli_).quadruplets().T
        return float(np.sign(self._joined[c, d] - self._joined[a, b]).mean() + 1) / 2


def _closest(clusters: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> tuple[int, int]:
    """The pair of clusters whose members most outdo other pairs of clusters in closeness."""
    a, b, c, d = clusters
    count = len(sizes)
    votes = weights * (a != b) * (c != d) / sizes[clusters].prod(axis=0)
    wins = np.bincount(a * count + b, votes, count**2) - np.bincount(c * count + d, votes, count**2)
    wins = wins.reshape(count, count)
    wins = wins + wins.T
    np.fill_diagonal(wins, -np.inf)
    p, q = sorted(divmod(int(wins.argmax()), count))
    return p, q
