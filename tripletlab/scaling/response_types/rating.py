"""Rating how similar two stimuli are."""

from typing import TYPE_CHECKING

import numpy as np

from tripletlab.scaling.response_types.base import Graded

if TYPE_CHECKING:
    from tripletlab.scaling.questions import Question


class Rating(Graded):
    """One distance, graded from very similar (a rating of 0) to very different (1)."""

    contrast = (1.0,)
    level_names = ("very different", "very similar")
    action = "rated the similarity of two stimuli"
    column = "dissimilarity"

    def ratings(self, levels: int) -> np.ndarray:
        """The observer's levels count similarity, so they run the other way."""
        return 1 - super().ratings(levels)

    def respond(
        self, question: "Question", felt: np.ndarray, largest: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distance as a share of the largest."""
        return question.answer(felt), np.clip(felt[:, 0] / largest, 0, 1)
