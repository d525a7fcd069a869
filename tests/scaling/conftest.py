import numpy as np
import pytest

from tripletlab.design.observers import AdditiveObserver
from tripletlab.scaling.questions import TRIPLET


@pytest.fixture(scope="session")
def simulate():
    """Makes a true scale, and an observer's answers to random trials on it."""

    def answers(n, dims, trials, question=TRIPLET, observer=AdditiveObserver, seed=0, **noise):
        rng = np.random.default_rng(seed)
        truth = rng.normal(size=(n, dims))
        shown = rng.random((trials, n)).argsort(axis=1)[:, : question.size]
        return truth, observer(truth, seed=seed + 1, **noise).respond(question, shown)

    return answers
