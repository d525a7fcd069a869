"""The choices that a researcher can make about an analysis."""

from dataclasses import dataclass

from tripletlab.errors import InputError, check_choice, check_count

ESTIMATORS = ("soe", "ste", "tste", "ckl", "gnmds", "forte", "mlds")
DIMENSION_METHODS = ("likelihood", "accuracy")
STABILITY_METHODS = ("posterior", "wiggle", "bootstrap")


@dataclass(frozen=True)
class Options:
    """None leaves a choice to the analysis."""

    dimension: int | None = None
    """Fit this many dimensions, whatever the tests find."""
    max_dim: int | None = None
    """Test up to this many. By default, dimensions are added until they bring nothing."""
    estimator: str | None = None
    """Report this algorithm's scale, by default with bootstrap intervals."""
    dimension_method: str | None = None
    """Which test's answer to use. Both are run and shown."""
    stability_method: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("dimension", "max_dim"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        check_count("seed", self.seed, 0, 2**32 - 1)
        for name, allowed in (
            ("estimator", ESTIMATORS),
            ("dimension_method", DIMENSION_METHODS),
            ("stability_method", STABILITY_METHODS),
        ):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), allowed)
        if self.estimator and self.stability_method == "posterior":
            raise InputError(
                "The posterior has its own model and uses no estimator. Leave out the estimator, "
                "or choose the stability method 'bootstrap' or 'wiggle'."
            )
        if self.estimator == "mlds" and self.dimension not in (None, 1):
            raise InputError(f"MLDS scales have one dimension, but dimension is {self.dimension}.")
