"""How firmly the answers determine a scale."""

from tripletlab.inference.stability.estimate import estimate_stability
from tripletlab.inference.stability.result import Stability
from tripletlab.inference.stability.variability import Variability, stimulus_variability

__all__ = ["Stability", "Variability", "estimate_stability", "stimulus_variability"]
