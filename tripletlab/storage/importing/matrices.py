"""A matrix of similarities or dissimilarities, as one rating for each filled cell."""

import numpy as np
import pandas as pd

from tripletlab.errors import InputError
from tripletlab.storage.importing.answers import dissimilarities
from tripletlab.tables import Table


def read_matrix(table: Table, identical: float | None) -> tuple[pd.DataFrame, list[str]]:
    """The columns ``stimulus_1``, ``stimulus_2``, ``level`` and ``rating``, and any notes.

    The diagonal is ignored. Halves that do not mirror each other are two ratings of each pair.
    """
    labels, values = _square(table)
    first, second = np.triu_indices(len(values), 1)
    upper, lower = values[first, second], values[second, first]
    halved = np.isnan(upper).all() or np.isnan(lower).all()
    if halved and pd.Series(values.diagonal()).nunique() > 1:
        raise InputError(
            f"{table.name} seems to be half a matrix without its diagonal. Add the diagonal: "
            "a row and a column for every stimulus."
        )
    if not np.nan_to_num(lower).any():
        lower = np.full_like(lower, np.nan)
    elif not np.nan_to_num(upper).any():
        upper = np.full_like(upper, np.nan)
    spare_upper, spare_lower = _mirror_images(upper, lower)
    upper = np.where(spare_upper, lower, upper)
    lower = np.where(spare_upper | spare_lower, np.nan, lower)
    pairs = {
        "stimulus_1": labels[np.r_[first, second]],
        "stimulus_2": labels[np.r_[second, first]],
        "level": np.r_[upper, lower],
        "rating": dissimilarities(table.name, np.r_[upper, lower], identical),
    }
    trials = pd.DataFrame(pairs).dropna().reset_index(drop=True)
    rated = {*trials["stimulus_1"], *trials["stimulus_2"]}
    empty = ", ".join(repr(label) for label in labels if label not in rated)
    note = f"{table.name} has no entry for {empty}, which the scale therefore leaves out."
    return trials, [note] if empty else []


def mirrored_rows(trials: pd.DataFrame) -> np.ndarray:
    """Which rows of ratings only mirror another, as in a symmetric matrix saved a cell a row."""
    rows = trials[["participant", "condition", "stimulus_1", "stimulus_2", "rating"]]
    rows, key = rows.assign(row=np.arange(len(rows))), list(rows)[:-1]
    rows = rows.drop_duplicates(key, keep=False)  # a pair that comes again the same way is a repeat
    swapped = rows.rename(columns={"stimulus_1": "stimulus_2", "stimulus_2": "stimulus_1"})
    pairs = rows.merge(swapped, on=key).query("row_x < row_y")
    mirrored = np.zeros(len(trials), bool)
    sizes = rows.groupby(key[:2]).size()
    for whose, own in pairs.groupby(key[:2]):
        if 2 * len(own) >= 0.9 * sizes[whose]:
            first, second = _mirror_images(own["rating_x"].to_numpy(), own["rating_y"].to_numpy())
            mirrored[own["row_x"][first]] = mirrored[own["row_y"][second]] = True
    return mirrored


def _mirror_images(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each of two halves, the values that only repeat the other half's, perhaps rounded.

    None do unless nearly all do: people who rate a pair twice often give the same rating.
    """
    rounded_second = _is_rounded(second, first)
    rounded_first = _is_rounded(first, second) & ~rounded_second
    same, both = rounded_first | rounded_second, ~np.isnan(first + second)
    commonest = pd.Series(first[same]).mode().to_numpy()[:1]  # such as the zeros of confusions
    telling = both & ~(same & np.isin(first, commonest))
    mirrored = not telling.any() or same[telling].mean() >= 0.9
    return rounded_first & mirrored, rounded_second & mirrored


def _is_rounded(short: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Whether each value is the exact one, with all of its decimals or fewer."""
    is_rounded = np.isclose(short, exact, rtol=1e-6, atol=0)
    lies_within_one = np.nanmax(np.abs(exact), initial=0) <= 1  # no one rounds those to 0 and 1
    for decimals in range(int(lies_within_one), 7):
        is_near = np.abs(short - exact) <= 0.5000001 * 10.0**-decimals
        is_rounded |= is_near & (short == short.round(decimals))
    return is_rounded


def _square(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The labels, from the first column, the first row or counted from 1, and the numbers."""
    rows, names = len(table), table.columns
    if len(names) == rows + 1:
        labels, names = list(table.labels(names[0])), names[1:]
        if table.has_header and set(names) == set(labels):
            names = labels
    elif len(names) == rows:
        labels = names
    elif len(names) == rows - 1 and not table.has_header:
        labels = [cell.replace(",", ".") for cell in table.cells.iloc[0]]
        table = table.with_cells(table.cells.iloc[1:])
    else:
        raise InputError(
            f"{table.name} has {rows} rows and {len(names)} columns, but a matrix needs one of "
            "each for every stimulus. Include the diagonal, and remove totals and notes."
        )
    if len(set(labels) - {""}) < max(len(labels), 2):
        raise InputError(f"{table.name} needs two or more rows, each with a label of its own.")
    return np.array(labels, dtype=object), np.column_stack([table.numbers(n) for n in names])
