"""Flag observers whose data are much worse than the others'. Nobody is dropped here."""

import numpy as np
import pandas as pd

FEWEST_OBSERVERS = 5
LIMIT = 3.5
"""Robust standard deviations from the median."""

# For each measure: the bad direction, its name, and the least spread that is taken at face
# value. Without that floor, one slip among otherwise perfect catch trials would be an outlier.
_CHECKS = {
    "test_accuracy": (-1, "low held-out accuracy", 0.03),
    "train_test_gap": (1, "large train-test gap", 0.02),
    "catch_accuracy": (-1, "low catch-trial accuracy", 0.03),
    "consistency": (-1, "inconsistent repeats", 0.04),
    "agreement": (-1, "scale unlike the others", 0.03),
    "response_time": (-1, "very fast answers", 0.2),
}


def flag_outliers(measures: pd.DataFrame) -> list[list[str]]:
    """For each row, the ways in which it stands out."""
    flags: list[list[str]] = [[] for _ in range(len(measures))]
    for name, (direction, words, floor) in _CHECKS.items():
        values = measures[name].to_numpy(float)
        if name == "response_time":
            values = np.log(np.maximum(values, 1e-3))
        if np.isfinite(values).sum() >= FEWEST_OBSERVERS:
            deviations = values - np.nanmedian(values)
            spread = max(1.4826 * np.nanmedian(np.abs(deviations)), floor)
            for row in np.flatnonzero(direction * deviations > LIMIT * spread):
                flags[row].append(words)
    return flags
