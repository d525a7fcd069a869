"""Spectacle lenses as stimuli, and the scenes that are seen through them."""

from tripletlab.stimuli.lenses.lens import Lens, progressive_lenses, warped_checkerboards
from tripletlab.stimuli.lenses.maps import load_lens

__all__ = ["Lens", "load_lens", "progressive_lenses", "warped_checkerboards"]
