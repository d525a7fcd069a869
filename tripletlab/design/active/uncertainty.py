"""What is still unknown about the scale, and how much of it a trial would remove.

The covariance is the inverse Fisher information at the posterior mean. It does not depend on the
answers, so a trial counts from the moment it is chosen. The criterion is the squared error that is
left after Procrustes alignment (A-optimal design).
"""

import itertools

import numpy as np

from tripletlab.design.active.belief import Belief
from tripletlab.scaling.kernels.information import Outlook, fisher_information, rate
from tripletlab.scaling.questions import Question

MOST_COORDINATES = 320
"""Beyond this the covariance covers some stimuli at a time, and holds the others still."""
_EXPONENTS = (0.3, 1.0)
_BLUR, _WEIGHT = 0.1, 0.25


class Uncertainty:
    """The covariance of the stimuli ``members`` after the trials ``rows``."""

    def __init__(
        self, belief: Belief, question: Question, members: np.ndarray, rows: np.ndarray
    ) -> None:
        scale, self.members = np.ascontiguousarray(belief.scale), members
        variances = scale.var(axis=0) + 1e-12
        exponent = float(np.clip(belief.exponent, *_EXPONENTS))
        self._outlook = Outlook.of(question, scale, exponent, belief.criteria)._replace(
            blur=_BLUR * belief.scatter.sum(axis=1) + 1e-6,
            typical=float(np.sqrt(2 * belief.axis_variances.sum())),
            slots=self._slots(members, *scale.shape),
        )
        information = fisher_information(self._outlook, rows, np.ones(len(rows)))
        information += np.kron(
            belief.correlation.power(-1, members), np.diag(1 / belief.axis_variances)
        )
        self._covariance = np.linalg.inv(information)

        # An axis counts for less the less of it has shown, but never for nothing: trials that
        # probe a faint axis are what lets it grow.
        weighted = _shape_errors(self._covariance, scale[members], variances**_WEIGHT)
        self._leverage = weighted @ weighted.T

    @staticmethod
    def _slots(members: np.ndarray, n_stimuli: int, axes: int) -> np.ndarray:
        slots = np.full(n_stimuli, -1, dtype=np.int64)
        slots[members] = axes * np.arange(len(members))
        return slots

    def rate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For trials of members, the expected gain and the chance of the likeliest first pick."""
        gains, ease = np.empty((2, len(rows)))
        rate(self._outlook, self._covariance, self._leverage, rows, gains, ease)
        return gains, ease

    def count(self, row: np.ndarray) -> None:
        """Take one more trial into account, by the Woodbury identity."""
        outlook, axes = self._outlook, self._outlook.scale.shape[1]
        row_members = row[outlook.slots[row] >= 0]
        at = (outlook.slots[row_members, None] + np.arange(axes)).ravel()
        of_row = outlook._replace(slots=self._slots(row_members, *outlook.scale.shape))
        information = fisher_information(of_row, row[None], np.ones(1))
        columns, leverage = self._covariance[at].T, self._leverage[at].T
        shift = columns @ np.linalg.solve(np.eye(len(at)) + information @ columns[at], information)
        self._covariance -= shift @ columns.T
        other = leverage - 0.5 * shift @ leverage[at]
        self._leverage -= np.hstack([shift, other]) @ np.hstack([other, shift]).T


def _shape_errors(covariance: np.ndarray, scale: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The covariance with its columns weighted by axis, less shifts, turns and changes of size."""
    n, axes = scale.shape
    moves = np.zeros((1 + axes * (axes + 1) // 2, n, axes))
    moves[0] = scale
    for move, (a, b) in zip(
        moves[1:], itertools.combinations_with_replacement(range(axes), 2), strict=True
    ):
        move[:, a], move[:, b] = (1, 1) if a == b else (scale[:, b], -scale[:, a])
    basis = np.linalg.qr((moves * weights).reshape(len(moves), -1).T)[0]
    weighted = covariance * np.tile(weights, n)
    return weighted - weighted @ basis @ basis.T
