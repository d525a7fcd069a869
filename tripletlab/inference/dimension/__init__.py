"""How many dimensions a scale needs."""

from dataclasses import replace
from functools import cached_property

from numpy.typing import ArrayLike

from tripletlab.errors import InputError, check_choice, check_count
from tripletlab.inference.dimension.accuracy import accuracy_test
from tripletlab.inference.dimension.choices import ChoiceModel
from tripletlab.inference.dimension.evidence import evidence_test
from tripletlab.inference.dimension.rated import RatingModel
from tripletlab.inference.dimension.result import DimensionEstimate
from tripletlab.inference.folds import CrossValidation
from tripletlab.inference.identification import identifies, require_identified
from tripletlab.scaling.inputs import as_responses
from tripletlab.scaling.ordered import with_design_order
from tripletlab.scaling.responses import Responses
from tripletlab.scaling.seeds import RandomState, generator
from tripletlab.scaling.sufficiency import require_scale, why_no_scale

METHODS = ("likelihood", "accuracy")
DEFAULT_MAX_DIM = 10
MAX_DIM = 100
_ASSUMED = (
    "The trials compared only intervals that do not overlap in the order of the stimuli, as in "
    "difference scaling. Such a design assumes one dimension and that order, and can test neither."
)


def estimate_dimension(
    data: Responses | ArrayLike,
    max_dim: int | None = None,
    method: str = "likelihood",
    random_state: RandomState = None,
) -> DimensionEstimate:
    """Estimate how many dimensions an observer's answers or pair ratings support.

    ``method="likelihood"`` compares the evidence for an observer model in each dimension.
    ``method="accuracy"`` is the published test on cross-validated accuracy, which finds too few
    dimensions more often. Dimensions 1 to ``max_dim`` are tested; without it, dimensions are added
    until two in a row bring nothing, up to 10.
    """
    return DimensionTests(as_responses(data), max_dim, random_state).run(method)


class DimensionTests:
    """The tests on one observer's trials. Their fits are kept, for the quality figures."""

    def __init__(
        self,
        responses: Responses,
        max_dim: int | None,
        random_state: RandomState,
    ) -> None:
        if max_dim is not None:
            check_count("max_dim", max_dim, 1, MAX_DIM)
        require_scale(responses)
        responses = with_design_order(responses)
        require_identified(responses, 1)
        self.responses, self._max_dim = responses, max_dim
        self._model_rng, self._fold_rng, self.rng = generator(random_state).spawn(3)

    @cached_property
    def model(self) -> ChoiceModel | RatingModel:
        kind = ChoiceModel if self.responses.ratings is None else RatingModel
        return kind(self.responses, self._model_rng)

    @cached_property
    def folds(self) -> CrossValidation:
        return CrossValidation(self.responses, self._fold_rng)

    def run(self, method: str) -> DimensionEstimate:
        check_choice("method", method, METHODS)
        if self.responses.order is not None:
            return DimensionEstimate(1, False, method, "", (), _ASSUMED, assumed=True)
        found = self._test(method, self._highest())
        # Where the design could not show one more dimension, the answer is a lower bound.
        shown = min(found.dimension + 1, self.responses.n_stimuli - 1)
        while not identifies(self.responses, shown):
            shown -= 1
        if shown <= found.dimension and len(found.gains) >= shown:
            found = self._test(method, shown)
        if found.dimension == self.responses.n_stimuli - 1:  # n points span no more
            return replace(found, at_least=False)
        return found

    def _test(self, method: str, highest: int) -> DimensionEstimate:
        stop_early = self._max_dim is None
        if method == "likelihood":
            return evidence_test(self.model.evidence, self.model.summary, highest, stop_early)
        if self.responses.ratings is not None:
            raise InputError(
                'method="accuracy" needs comparisons. For pair ratings, use method="likelihood".'
            )
        return accuracy_test(self.folds, highest, stop_early)

    def _highest(self) -> int:
        """The highest dimension asked for that the trials can carry."""
        highest = min(self._max_dim or DEFAULT_MAX_DIM, self.responses.n_stimuli - 1)
        while highest > 1 and not self._carries(highest):
            highest -= 1
        return highest

    def _carries(self, dimension: int) -> bool:
        if self.responses.ratings is None:
            return why_no_scale(self.responses, dimension) is None
        assert isinstance(self.model, RatingModel)
        return len(self.model.rated.pairs) >= self.model.rated.free_parameters(dimension) + 3
