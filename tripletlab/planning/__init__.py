"""How many trials, and which task? Simulated studies answer before anyone is recruited."""

from tripletlab.planning.forecast import Forecast
from tripletlab.planning.study import plan_study

__all__ = ["Forecast", "plan_study"]
