"""The linear model of the scale on stimulus parameters and observers' covariates.

The coefficients are those of one least-squares fit to all observers' values. Their errors are not:
one observer's values are not independent, so each observer's slopes are fitted first and then
compared between observers.

Answers do not fix how a scale is turned, so a slope along one of several dimensions is a matter of
convention. What they do fix, and what is tested, is each slope's length and the angles between
slopes.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from tripletlab.inference.dimension.accuracy import holm
from tripletlab.inference.groups import ALPHA
from tripletlab.inference.groups.mean import means_of_the_others
from tripletlab.results.group import Angle, Effect, Effects, Term

_SPARE = 2  # degrees of freedom to leave when adding terms


def linear_effects(
    aligned: np.ndarray, parameters: pd.DataFrame, covariates: pd.DataFrame
) -> Effects:
    """Test each parameter term, alone and crossed with each covariate term.

    All variables are centred, so a slope holds at the mean of the others. A covariate alone has
    no row: alignment gives all scales the same mean.

    Parameters
    ----------
    aligned : array (observers, stimuli, dimensions)
    parameters : DataFrame with a row a stimulus
    covariates : DataFrame with a row an observer

    Returns
    -------
    dict
        ``terms`` has each term's ``coefficient``: its slope in one dimension, and in more the
        length of its ``slopes``. ``angles`` has the angle between each two parameters that clearly
        move the scale, tested against a right angle.
    """
    names, design, unfitted = _terms(parameters)
    between, observers, dropped = _terms(covariates)
    slopes = np.linalg.pinv(design) @ aligned  # (observers, terms, dimensions)
    solver, freedom = np.linalg.pinv(observers), len(aligned) - len(between)
    weights = np.tensordot(solver, slopes, axes=1)
    residuals = slopes - np.tensordot(observers, weights, axes=1)
    variance = np.sum(residuals**2, axis=(0, 2)) / freedom
    errors = np.sqrt(np.outer(np.sum(solver**2, axis=1), variance))
    one_dimension = aligned.shape[2] == 1
    sizes = weights[..., 0] if one_dimension else np.linalg.norm(weights, axis=2)
    # The t-test is exact if observers differ along one direction, and otherwise conservative.
    p_values = _t_test(sizes, errors, freedom)
    rows: list[Term] = [
        {
            "term": " × ".join(names[term] + covariate),
            "has_covariate": bool(covariate),
            "coefficient": sizes[place, term],
            "slopes": weights[place, term].tolist(),
            "error": errors[place, term],
            "p_value": p_values[place, term],
            "p_holm": p_values[place, term],
        }
        for place, covariate in enumerate(between)
        for term in range(1, len(names))
    ]
    clear = {
        name[0]: slopes[:, term]
        for term, name in enumerate(names)
        if len(name) == 1 and p_values[0, term] < ALPHA
    }
    angles = [] if one_dimension else _angles(clear)
    effects: list[Effect] = [*rows, *angles]
    adjusted = holm(np.array([row["p_value"] for row in effects]))
    for row, p_value in zip(effects, adjusted, strict=True):
        row["p_holm"] = p_value
    return {"terms": rows, "angles": angles, "freedom": freedom, "not_fitted": unfitted + dropped}


def _t_test(estimate: np.ndarray, error: np.ndarray, freedom: int) -> np.ndarray:
    return 2 * stdtr(freedom, -np.abs(estimate) / np.maximum(error, 1e-12))


def _angles(slopes: dict[str, np.ndarray]) -> list[Angle]:
    """From each parameter's slopes, (observers, dimensions), with errors by the jackknife."""
    rows: list[Angle] = []
    for (name, first), (other, second) in combinations(slopes.items(), 2):
        angle, freedom = _degrees(first.mean(axis=0), second.mean(axis=0)), len(first) - 1
        without_each = _degrees(means_of_the_others(first), means_of_the_others(second))
        error = np.sqrt(freedom) * without_each.std()
        p_value = float(_t_test(angle - 90, error, freedom))
        rows.append(
            {
                "parameters": [name, other],
                "degrees": float(angle),
                "error": error,
                "p_value": p_value,
                "p_holm": p_value,
            }
        )
    return rows


def _degrees(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return np.degrees(np.arccos(np.clip(np.sum(first * second, axis=-1) / lengths, -1, 1)))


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
