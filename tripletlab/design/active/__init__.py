"""Choose each trial by what it is expected to teach about the scale.

``belief`` follows the posterior, ``uncertainty`` rates trials against it, ``chooser`` keeps the
sequence bearable, and ``selection`` runs all that beside the drawing thread.
"""

from tripletlab.design.active.selection import ActiveTrials
from tripletlab.design.active.simulation import simulate_responses

__all__ = ["ActiveTrials", "simulate_responses"]
