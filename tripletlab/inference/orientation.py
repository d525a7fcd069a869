"""Turn a scale so that its dimensions rise with the stimuli's parameters."""

import numpy as np
import pandas as pd

from tripletlab.results.scale import ClosestParameter
from tripletlab.scaling.alignment import principal_axes
from tripletlab.stimuli.parameters import numeric_parameters

_NEGLIGIBLE = 1e-9


def orient(scale: np.ndarray, parameters: pd.DataFrame) -> np.ndarray:
    """Centre, turn and mirror a scale, which keeps its distances.

    The first dimension follows the parameter that the scale reflects best, the second the best of
    the other parameters, and so on. Dimensions left over are principal axes, on which later
    stimuli tend to lie higher.
    """
    rest = scale - scale.mean(axis=0)
    unused = list(_z_scores(numeric_parameters(parameters).to_numpy()).T) if len(parameters) else []
    columns = []
    while unused and rest.shape[1]:
        directions = [rest.T @ values for values in unused]
        strengths = np.linalg.norm(directions, axis=1)
        best = int(strengths.argmax())
        if strengths[best] <= _NEGLIGIBLE * np.linalg.norm(rest):
            break
        del unused[best]
        columns.append(rest @ directions[best] / strengths[best])
        rest = rest @ np.linalg.svd(directions[best][None])[2][1:].T
    rest = principal_axes(rest)
    lateness = np.sqrt(np.arange(len(rest)))  # the plain index can be a sum of the parameters
    return np.column_stack([*columns, rest * np.where(lateness @ rest < 0, -1, 1)])


def closest_parameters(
    scale: np.ndarray, parameters: pd.DataFrame
) -> list[ClosestParameter | None]:
    """For each dimension, the parameter that correlates with it most strongly, if there is one."""
    numbers = numeric_parameters(parameters)
    if numbers.empty:
        return [None] * scale.shape[1]
    correlations = _z_scores(scale).T @ _z_scores(numbers.to_numpy()) / len(scale)
    return [
        {"parameter": str(numbers.columns[best]), "correlation": float(row[best])}
        for row, best in zip(correlations, np.abs(correlations).argmax(axis=1), strict=True)
    ]


def _z_scores(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
