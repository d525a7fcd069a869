"""The linear model of the scale on stimulus parameters and observers' covariates.

The coefficients are those of one least-squares fit to all observers' values. Their errors are not:
one observer's values are not independent, so each observer's slopes are fitted first and then
compared between observers.
"""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from tripletlab.inference.dimension.accuracy import holm

_SPARE = 2  # degrees of freedom to leave when adding terms


def linear_effects(
    aligned: np.ndarray, parameters: pd.DataFrame, covariates: pd.DataFrame
) -> dict[str, Any]:
    """A row for each parameter term, alone and crossed with each covariate term.

    ``covariates`` has a row an observer. All variables are centred, so a slope holds at the
    mean of the others. A covariate alone has no row: alignment gives all scales the same mean.
    """
    names, design, unfitted = _terms(parameters)
    between, observers, dropped = _terms(covariates)
    slopes = np.linalg.pinv(design) @ aligned
    solver, freedom = np.linalg.pinv(observers), len(aligned) - len(between)
    rows = []
    for dimension in range(aligned.shape[2]):
        weights = solver @ slopes[..., dimension]
        variance = np.sum((slopes[..., dimension] - observers @ weights) ** 2, axis=0) / freedom
        errors = np.sqrt(np.outer(np.sum(solver**2, axis=1), variance))
        p_values = 2 * stdtr(freedom, -np.abs(weights) / np.maximum(errors, 1e-12))
        rows += [
            {
                "dimension": dimension + 1,
                "term": " × ".join(names[term] + covariate),
                "has_covariate": bool(covariate),
                "coefficient": weights[place, term],
                "error": errors[place, term],
                "p_value": p_values[place, term],
            }
            for place, covariate in enumerate(between)
            for term in range(1, len(names))
        ]
    for row, adjusted in zip(rows, holm(np.array([row["p_value"] for row in rows])), strict=True):
        row["p_holm"] = adjusted
    return {"terms": rows, "freedom": freedom, "not_fitted": unfitted + dropped}


def _terms(variables: pd.DataFrame) -> tuple[list[tuple[str, ...]], np.ndarray, list[str]]:
    """The constant, each variable and each product of two, as far as the rows tell them apart.

    Also the names of the terms that they do not.
    """
    centred = variables - variables.mean()
    names: list[tuple[str, ...]] = [()]
    design, dropped = np.ones((len(variables), 1)), []
    for term in [*combinations(centred, 1), *combinations(centred, 2)]:
        wider = np.column_stack([design, centred[list(term)].prod(axis=1)])
        rank = np.linalg.matrix_rank(wider / np.maximum(np.abs(wider).max(axis=0), 1e-300))
        if rank == wider.shape[1] <= len(wider) - _SPARE:
            names.append(term)
            design = wider
        else:
            dropped.append(" × ".join(term))
    return names, design, dropped
