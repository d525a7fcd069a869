"""The evidence for each dimension from pair ratings."""

import numpy as np

from tripletlab.inference.dimension.evidence import Evidence, occam_factor
from tripletlab.inference.dimension.information import rating_information
from tripletlab.inference.ratings import RatingFit, require_ratings, search
from tripletlab.scaling.responses import Responses


class RatingModel:
    """Fits a scale to the mean rating of each pair.

    The noise is that of the pairs about the fit, not of the repeats about their mean, so a quirk of
    single pairs does not pass for a dimension however often it is repeated.
    """

    summary = "a smooth rising function from distances to mean ratings"

    def __init__(self, responses: Responses, rng: np.random.Generator) -> None:
        self.rated, self._rng = require_ratings(responses), rng
        self._fits: dict[int, RatingFit] = {}

    def fit(self, dimension: int) -> RatingFit:
        if dimension not in self._fits:
            self._fits[dimension] = search(self.rated, dimension, self._rng)
        return self._fits[dimension]

    def evidence(self, dimension: int) -> Evidence:
        rated, fit = self.rated, self.fit(dimension)
        count = len(rated.pairs)
        freedom = max(count - rated.free_parameters(dimension), 1)
        variance = fit.squared_error / freedom
        information = rating_information(rated, fit, np.sqrt(variance))
        spread = np.sqrt(fit.scale.var(axis=0).mean())
        log_likelihood = -count / 2 * np.log(variance) - freedom / 2
        return Evidence(log_likelihood, occam_factor(information, spread) + fit.scale.size / 2)
