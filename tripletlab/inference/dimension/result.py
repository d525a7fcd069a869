"""What a dimension test finds."""

from collections.abc import Iterable
from dataclasses import dataclass

from tqdm import tqdm

from tripletlab.inference.json_values import HasDict


@dataclass(frozen=True)
class Gain(HasDict):
    """The test of one added dimension."""

    dimension: int
    """The added one: 2 compares two dimensions with one."""
    gain: float
    needed: float
    """The smallest gain that would have been accepted."""
    p_value: float | None
    """For the accuracy test, after Holm's correction."""
    accepted: bool


@dataclass(frozen=True)
class AccuracyCurve(HasDict):
    """The share of comparisons that cross-validated scales predict, by dimension."""

    dimensions: tuple[int, ...]
    train: tuple[float, ...]
    test: tuple[float, ...]
    test_error: tuple[float, ...]
    """The standard error of ``test``, allowing for the overlap of the folds."""


@dataclass(frozen=True)
class DimensionEstimate(HasDict):
    """How many dimensions the answers support."""

    dimension: int
    at_least: bool
    """Whether the range tested ran out, so that there may be more."""
    method: str
    unit: str
    """What the gains are measured in."""
    gains: tuple[Gain, ...]
    description: str
    """A sentence for a paper's methods section."""
    accuracy: AccuracyCurve | None = None
    assumed: bool = False
    """True for an ordered (MLDS) design, which assumes one dimension and cannot test for more."""

    def __str__(self) -> str:
        if self.assumed:
            return "1 dimension, which the ordered design assumes"
        noun = "dimension" if self.dimension == 1 else "dimensions"
        return f"{'at least ' if self.at_least else ''}{self.dimension} {noun}"


def steps(highest: int) -> Iterable[int]:
    """Dimensions 1 to ``highest``, with a progress bar once they take long."""
    return tqdm(range(1, highest + 1), "Testing dimensions", delay=3, leave=False, disable=None)
