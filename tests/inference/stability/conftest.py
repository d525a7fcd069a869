import numpy as np
import pytest

from tripletlab.design.observers import AdditiveObserver
from tripletlab.scaling.questions import TRIPLET


@pytest.fixture(scope="session")
def simulate():
    """Makes a true scale, unless given one, and an observer's answers to random trials."""

    def make(
        n, d, trials, question=TRIPLET, seed=0, truth=None, observer=AdditiveObserver, **noise
    ):
        rng = np.random.default_rng(seed)
        truth = rng.normal(size=(n, d)) if truth is None else truth
        shown = rng.random((trials, n)).argsort(axis=1)[:, : question.size]
        return truth, observer(truth, seed=seed, **noise).respond(question, shown)

    return make
