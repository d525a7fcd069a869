"""Which of the stimuli's parameters a scale can follow."""

import numpy as np
import pandas as pd


def numeric_parameters(parameters: pd.DataFrame) -> pd.DataFrame:
    """The parameters that are a finite number for every stimulus and differ between stimuli."""
    numbers = parameters.drop(columns="class", errors="ignore").select_dtypes("number")
    numbers = numbers.astype(float)
    return numbers.loc[:, np.isfinite(numbers).all() & (numbers.nunique() > 1)]
