"""VR headsets: one stereo renderer behind OpenXR, OpenVR, a desktop preview and a simulation."""

from tripletlab.devices.headset.display import Headset
from tripletlab.devices.headset.lsl import LslGaze
from tripletlab.devices.headset.simulated import Wearer

__all__ = ["Headset", "LslGaze", "Wearer"]
