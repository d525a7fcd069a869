"""Where the stimuli may lie, before any answer. To add a kind, list it in `PRIORS`."""

from typing import Any

from tripletlab.errors import check_choice
from tripletlab.scaling.priors.base import Free, Prior

__all__ = ["PRIORS", "Free", "Prior", "as_prior"]

PRIORS: dict[str, Prior] = {
    "free": Free(),
}


def as_prior(prior: Any) -> Prior:
    """The `Prior` that an argument names.

    Parameters
    ----------
    prior : None, str or Prior
        A name in `PRIORS`, or None for the answers alone.
    """
    if isinstance(prior, Prior):
        return prior
    check_choice("prior", "free" if prior is None else prior, PRIORS)
    return PRIORS[prior or "free"]
