"""Predict the scale from the stimuli's parameters, for an observer who was left out."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from tqdm import trange

from tripletlab.inference.groups.mean import means_of_the_others
from tripletlab.results.group import ExponentialCurve, Predictions

TREES = 100
_ROWS_A_STIMULUS = 20  # in each tree's sample, so that a forest's cost stops growing with the group
_FEWEST_LEVELS = 4  # three points always lie on some a + b * c**x
_RATES = np.linspace(-12, 12, 960)  # e-foldings over the parameter's range; 0 is left out
_CURVE_POINTS = 40


class Exponential:
    """``a + b * c**x`` along the parameter with the most levels.

    Where the other parameters form a grid, each combination of them has a curve of its own.
    Otherwise they enter one curve as linear terms.
    """

    def __init__(self, parameters: pd.DataFrame) -> None:
        self.along = str(parameters.nunique().idxmax())
        self.x = parameters[self.along].to_numpy()
        self.others = parameters.drop(columns=self.along)
        self.sets, self.linear = [np.arange(len(self.x))], self.others.to_numpy()
        if self.others.shape[1]:
            sets = list(self.others.groupby(list(self.others)).indices.values())
            if 2 * sum(len(rows) for rows in sets if self._bends(rows)) > len(self.x):
                self.sets, self.linear = sets, self.linear[:, :0]
        self._bases = [self._basis(self.x[rows], self.linear[rows], _RATES) for rows in self.sets]
        self._solvers = [np.linalg.pinv(basis) for basis in self._bases]

    def predict(self, scale: np.ndarray) -> np.ndarray:
        """The least-squares fit to ``scale``, at the stimuli."""
        fitted = np.empty_like(scale)
        for number, rows in enumerate(self.sets):
            for dimension in range(scale.shape[1]):
                best, weights = self._fit(number, scale[rows, dimension])
                fitted[rows, dimension] = self._bases[number][best] @ weights
        return fitted

    def curves(self, scale: np.ndarray) -> list[ExponentialCurve]:
        """The coefficients and points of each curve that has enough levels to bend."""
        curves: list[ExponentialCurve] = []
        for number, rows in enumerate(self.sets):
            if not self._bends(rows):
                continue
            x = np.linspace(self.x[rows].min(), self.x[rows].max(), _CURVE_POINTS)
            linear = np.tile(self.linear.mean(axis=0), (len(x), 1))
            fixed = self.others.iloc[rows].mean().round(9).to_dict()
            for dimension in range(scale.shape[1]):
                best, weights = self._fit(number, scale[rows, dimension])
                rate = _RATES[best] / np.ptp(self.x)
                with np.errstate(over="ignore"):
                    b, c = weights[1] * np.exp(-rate * self.x.mean()), np.exp(rate)
                curves.append(
                    {
                        "dimension": dimension + 1,
                        "fixed": fixed,
                        "stimuli": rows.tolist(),
                        "a": weights[0] + linear[0] @ weights[2:],
                        "b": b,
                        "c": c,
                        "x": x.tolist(),
                        "y": (self._basis(x, linear, _RATES[[best]])[0] @ weights).tolist(),
                    }
                )
        return curves

    def _bends(self, rows: np.ndarray) -> bool:
        return len(set(self.x[rows])) >= _FEWEST_LEVELS

    def _basis(self, x: np.ndarray, linear: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """(rates, stimuli, terms). Once the rate is fixed, the model is linear."""
        growth = np.exp(rates[:, None] * (x - self.x.mean()) / np.ptp(self.x))[..., None]
        rest = np.broadcast_to(linear, (len(rates), *linear.shape))
        return np.concatenate([np.ones_like(growth), growth, rest], axis=-1)

    def _fit(self, number: int, values: np.ndarray) -> tuple[int, np.ndarray]:
        weights = self._solvers[number] @ values
        misfit = np.sum(((self._bases[number] @ weights[..., None])[..., 0] - values) ** 2, axis=1)
        best = int(misfit.argmin())
        return best, weights[best]


def compare_models(aligned: np.ndarray, parameters: pd.DataFrame, seed: int = 0) -> Predictions:
    """Each model's leave-one-observer-out R², and the exponential curves of the mean scale.

    Every observer has a value for every stimulus, so a least-squares fit to the other observers
    is the fit to their mean.
    """
    from sklearn.ensemble import RandomForestRegressor

    x = parameters.to_numpy()
    design = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    others = means_of_the_others(aligned)

    def forest(observer: int) -> np.ndarray:
        rest = np.delete(aligned, observer, axis=0).reshape(-1, aligned.shape[2])
        rows = min(len(rest), _ROWS_A_STIMULUS * len(x))
        model = RandomForestRegressor(TREES, max_samples=rows, random_state=seed)
        model.fit(np.tile(x, (len(aligned) - 1, 1)), rest if rest.shape[1] > 1 else rest[:, 0])
        return model.predict(x).reshape(len(x), -1)

    models: dict[str, Callable[[int], np.ndarray]] = {
        "linear": lambda observer: design @ np.linalg.lstsq(design, others[observer])[0]
    }
    along, curves = None, []
    if parameters.nunique().max() >= _FEWEST_LEVELS:
        exponential = Exponential(parameters)
        models["exponential"] = lambda observer: exponential.predict(others[observer])
        along, curves = exponential.along, exponential.curves(aligned.mean(axis=0))
    models["random forest"] = forest
    total = np.sum((aligned - aligned.mean(axis=1, keepdims=True)) ** 2, axis=(1, 2))
    r2 = {}
    for name, predict in models.items():
        observers = trange(len(aligned), desc=name, delay=2, leave=False, disable=None)
        predicted = np.array(list(map(predict, observers)))
        r2[name] = (1 - np.sum((aligned - predicted) ** 2, axis=(1, 2)) / total).tolist()
    return {
        "parameters": list(parameters),
        "r2": r2,
        "median_r2": {name: float(np.median(scores)) for name, scores in r2.items()},
        "along": along,
        "curves": curves,
    }
