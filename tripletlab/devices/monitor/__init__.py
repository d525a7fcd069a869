"""A monitor, its keyboard and mouse, and its eye tracker, driven through PsychoPy."""

from tripletlab.devices.monitor.gaze import IoHubTracker
from tripletlab.devices.monitor.lsl import LslTracker
from tripletlab.devices.monitor.settings import Monitor
from tripletlab.devices.monitor.window import why_no_window

__all__ = ["IoHubTracker", "LslTracker", "Monitor", "why_no_window"]
