"""Monitors, headsets and trackers."""
