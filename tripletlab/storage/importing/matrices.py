"""A matrix of similarities or dissimilarities, as one rating for each filled cell."""

import numpy as np
import pandas as pd

from tripletlab.errors import InputError
from tripletlab.storage.importing.answers import dissimilarities
from tripletlab.tables import Table


def read_matrix(table: Table, identical: float | None) -> pd.DataFrame:
    """The columns ``stimulus_1``, ``stimulus_2`` (labels) and ``rating``.

    The diagonal is ignored. Halves that differ are taken as two ratings of each pair.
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
    if np.array_equal(upper, lower, equal_nan=True) or not np.nan_to_num(lower).any():
        lower = np.full_like(lower, np.nan)
    elif not np.nan_to_num(upper).any():
        upper = np.full_like(upper, np.nan)
    pairs = {
        "stimulus_1": labels[np.r_[first, second]],
        "stimulus_2": labels[np.r_[second, first]],
        "rating": dissimilarities(table.name, np.r_[upper, lower], identical),
    }
    return pd.DataFrame(pairs).dropna().reset_index(drop=True)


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
