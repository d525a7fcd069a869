"""The scale between and beyond the measured stimuli, as a function of their parameters.

Each dimension gets a Gaussian process with a squared-exponential kernel. It is heteroscedastic
(Künstle's dissertation, 4.4.2): each stimulus has the variance of its own samples, and that
variance is interpolated too.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tripletlab.errors import InputError
from tripletlab.inference.stability.result import Stability
from tripletlab.stimuli.parameters import numeric_parameters

_MAX_CURVES = 7  # in one panel
_CURVE_POINTS = 41
_MARGIN = 0.1  # of a parameter's range, drawn on either side of it
_MAX_TUNED = 200  # stimuli from which the kernel's settings are learnt


def _squared_gaps(first: np.ndarray, second: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    first, second = first / lengths, second / lengths
    return np.sum(first**2, 1)[:, None] + np.sum(second**2, 1) - 2 * first @ second.T


@dataclass(frozen=True, eq=False)
class _Process:
    """One dimension of the scale."""

    inputs: np.ndarray
    values: np.ndarray
    variances: np.ndarray
    lengths: np.ndarray
    signal: float
    unexplained: float
    """The variance between stimuli that their parameters do not account for."""

    @classmethod
    def fit(cls, inputs: np.ndarray, values: np.ndarray, variances: np.ndarray) -> "_Process":
        from scipy.optimize import minimize

        some = np.random.default_rng(0).permutation(len(values))[:_MAX_TUNED]
        x, y, total = inputs[some], values[some] - values.mean(), values.var() + variances.mean()
        gaps = (x.T[:, :, None] - x.T[:, None, :]) ** 2
        # Weak normal priors on the logarithms keep a dozen stimuli from giving extreme settings.
        usual = np.log([*[2.0] * len(gaps), 2 * total, 0.01 * total])
        leeway = np.array([*[1.0] * len(gaps), 1.5, 3.0])

        def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
            lengths, (signal, unexplained) = np.exp(logs[:-2]), np.exp(logs[-2:])
            smooth = signal * np.exp(-0.5 * np.tensordot(lengths**-2, gaps, 1))
            covariance = smooth + np.diag(variances[some] + unexplained)
            inverse = np.linalg.inv(covariance)
            weights = inverse @ y
            slope = inverse - np.outer(weights, weights)
            gradient = np.tensordot(gaps, slope * smooth) / lengths**2
            gradient = np.append(gradient, [np.sum(slope * smooth), unexplained * slope.trace()])
            off = (logs - usual) / leeway
            value = y @ weights + np.linalg.slogdet(covariance)[1] + off @ off
            return value, gradient + 2 * off / leeway

        bounds = np.column_stack([usual - 3 * leeway, usual + 3 * leeway])
        best = np.exp(minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x)
        return cls(inputs, values, variances, best[:-2], best[-2], best[-1])

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = self.signal * np.exp(-0.5 * _squared_gaps(self.inputs, self.inputs, self.lengths))
        gaps = _squared_gaps(points, self.inputs, self.lengths)
        cross = self.signal * np.exp(-0.5 * gaps)
        weights = np.linalg.solve(own + np.diag(self.variances + self.unexplained), cross.T).T
        mean = self.values.mean() + weights @ (self.values - self.values.mean())
        between = np.maximum(self.signal - np.sum(weights * cross, axis=1), 0)
        nearness = (np.abs(gaps) + 1e-9) ** -2  # at a stimulus, its own variance
        local = nearness @ self.variances / nearness.sum(axis=1)
        return mean, np.sqrt(between + self.unexplained + local)


class Interpolation:
    """A smooth model of a scale over the stimuli's numeric parameters."""

    def __init__(self, stability: Stability) -> None:
        self.parameters = numeric_parameters(stability.parameters)
        self.logarithmic = np.array([_is_geometric(v) for v in self.parameters.to_numpy().T])
        """For each parameter, whether its levels rise by ratios, so that its logarithm is used."""
        unfolded = self._unfold(self.parameters.to_numpy())
        self._centre, self._unit = unfolded.mean(axis=0), unfolded.std(axis=0)
        inputs = (unfolded - self._centre) / self._unit
        self._processes = [
            _Process.fit(inputs, values, variances)
            for values, variances in zip(
                stability.scale.T, stability.samples.var(axis=0).T, strict=True
            )
        ]

    def _unfold(self, values: np.ndarray) -> np.ndarray:
        if not (np.isfinite(values).all() and np.all(values[:, self.logarithmic] > 0)):
            raise InputError(
                "Parameter values must be finite, and positive where the measured levels rise "
                f"by ratios (here: {list(self.parameters.columns[self.logarithmic])})."
            )
        return np.log(values, out=values.copy(), where=self.logarithmic)

    def predict(self, parameters: Any) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation, each (m, d), for a table or dict of parameter values."""
        table, names = pd.DataFrame(parameters), list(self.parameters.columns)
        if not set(names) <= set(table.columns):
            raise InputError(f"Give values for all of {names}, but got {list(table.columns)}.")
        points = (self._unfold(table[names].to_numpy(float)) - self._centre) / self._unit
        means, sds = zip(*(process.predict(points) for process in self._processes), strict=True)
        return np.column_stack(means), np.column_stack(sds)

    def to_dict(self) -> dict[str, Any]:
        """Curves along each parameter, with the others held fixed, as JSON values."""
        names = list(self.parameters.columns)
        return {
            "parameters": [str(name) for name in names],
            "values": {str(name): self.parameters[name].tolist() for name in names},
            "curves": [curve for place in range(len(names)) for curve in self._curves(place)],
        }

    def _curves(self, place: int) -> list[dict[str, Any]]:
        name = self.parameters.columns[place]
        along = self._unfold(self.parameters.to_numpy())[:, place]
        margin = _MARGIN * np.ptp(along)
        x = np.linspace(along.min() - margin, along.max() + margin, _CURVE_POINTS)
        x = np.exp(x) if self.logarithmic[place] else x
        others = self.parameters.drop(columns=name) + 0.0  # turns -0.0 into 0.0
        settings = np.unique(others.to_numpy(), axis=0)
        if len(settings) > _MAX_CURVES:
            settings = np.quantile(others.to_numpy(), [0.5], axis=0, method="lower")
        curves = []
        for setting in settings:
            fixed = dict(zip(others.columns, setting.tolist(), strict=True))
            means, sds = self.predict({name: x, **fixed})
            curves += [
                {
                    "dimension": k + 1,
                    "parameter": str(name),
                    "fixed": {str(other): value for other, value in fixed.items()},
                    "stimuli": np.flatnonzero((others.to_numpy() == setting).all(axis=1)).tolist(),
                    "x": x.tolist(),
                    "mean": means[:, k].tolist(),
                    "sd": sds[:, k].tolist(),
                }
                for k in range(means.shape[1])
            ]
        return curves


def _is_geometric(values: np.ndarray) -> bool:
    levels = np.unique(values)
    if len(levels) < 4 or levels[0] <= 0 or levels[-1] < 8 * levels[0]:
        return False
    steps, ratios = np.diff(levels), np.diff(np.log(levels))
    return bool(ratios.std() / ratios.mean() < 0.5 * steps.std() / steps.mean())


def interpolate_scale(stability: Stability) -> Interpolation | None:
    """The scale over its parameters. None if no numeric one varies, or the chains did not mix."""
    if numeric_parameters(stability.parameters).empty or not stability.converged:
        return None
    return Interpolation(stability)
