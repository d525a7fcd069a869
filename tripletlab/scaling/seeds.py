"""The ``random_state`` that estimators and analyses take."""

import numpy as np

from tripletlab.errors import check_count

RandomState = int | np.random.Generator | np.random.RandomState | None


def generator(random_state: RandomState) -> np.random.Generator:
    """A generator that can spawn others, which one made straight from a RandomState cannot."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_count("random_state", random_state, 0)
    return np.random.default_rng(random_state)
