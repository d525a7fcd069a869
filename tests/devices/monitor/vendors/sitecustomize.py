"""With this folder on PYTHONPATH, ioHub's process finds the stand-ins for the makers' binaries."""

import sys

import pylink_c

sys.modules["pylink.pylink_c"] = pylink_c
