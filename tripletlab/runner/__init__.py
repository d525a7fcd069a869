"""The one trial loop, for monitors, headsets and simulations alike."""
