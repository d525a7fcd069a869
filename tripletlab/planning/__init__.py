"""How many trials, and which task? Simulated studies answer before anyone is recruited."""

from tripletlab.planning.study import Forecast, plan_study

__all__ = ["Forecast", "plan_study"]
