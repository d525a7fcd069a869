"""Stands in for SR Research's compiled ``pylink.pylink_c``, and for the host PC behind it.

It follows that module's docstrings (pylink 2.2), and the rest of pylink is the real one. The
folder in EYELINK_HOST is the host's disk. The right eye looks at (960, 256) from the top left, and
is shut in every tenth 100 ms.
"""

import os
import shutil
import time
from pathlib import Path

from PIL import ImageGrab

MISSING, SAMPLE, RIGHT_EYE_FLAG, NO_REPLY = -32768.0, 200, 0x4000, 1000
_graphics = None


def __getattr__(name):
    """pylink imports many functions that have no bearing here."""
    if name.startswith("__"):
        raise AttributeError(name)
    return lambda *arguments: 0


def currentTime():
    return int(1000 * time.monotonic())


def openCustomGraphicsInternal(graphics):
    global _graphics
    _graphics = graphics


class EyeLinkCBind:
    def __init__(self):
        self._link, self._rate, self._next, self._file, self._result = 0, 500, None, None, NO_REPLY
        self._disk = Path(os.environ["EYELINK_HOST"])

    def open(self, address="100.1.1.1", busytest=0, mode=0):
        if not self._disk.exists():
            raise RuntimeError(f"Could not connect to tracker at {address}")
        self._link = 1

    def dummy_open(self):
        self._link = -1

    def close(self):
        self._link = 0

    def isConnected(self):
        return self._link

    def getTrackerVersion(self):
        return 3 if self._link == 1 else 0

    def getTrackerVersionString(self):
        return "EYELINK CL 5.15"

    def sendCommand(self, command):
        name, _, value = command.partition("=")
        if name.strip() == "sample_rate":
            self._rate = int(value)
        return 0

    def sendMessage(self, text, offset=0):
        if self._file:
            print("MSG", self.trackerTime(), text, file=self._file, flush=True)
        return 0

    def readRequest(self, name):
        self._reply = {"read_mode_list": "250 500 1000 250B 500B", "sample_rate": str(self._rate)}[
            name
        ]

    def readReply(self):
        return self._reply

    def getModeData(self):
        return 1, MISSING if self._next is None else self._rate, 1, 2, 0

    def trackerTime(self):
        return currentTime() + 123_456

    def setOfflineMode(self):
        self._next = None

    stopRecording = setOfflineMode

    def resetData(self):
        pass

    def openDataFile(self, name):
        if self._link == 1:
            assert len(name.removesuffix(".EDF")) <= 8
            self._file = (self._disk / name).open("w", encoding="ascii")
        return 0

    def closeDataFile(self):
        if self._file:
            self._file.close()
        return 0

    def receiveDataFile(self, source, destination, opt=2):
        if self._link == 1:
            shutil.copy(self._disk / source, destination)

    def doTrackerSetup(self):
        _graphics.setup_cal_display()
        _graphics.draw_cal_target(320, 256)
        time.sleep(0.3)
        ImageGrab.grab().save(self._disk / "target.png")
        _graphics.erase_cal_target()
        _graphics.exit_cal_display()
        self._result = 0

    def getCalibrationResult(self):
        return self._result

    def getCalibrationMessage(self):
        return ""

    def startRecording(self, *what):
        self._next = self.trackerTime()
        return 0

    def waitForBlockStart(self, timeout, samples, events):
        return 1

    def isRecording(self):
        return -1 if self._next is None else 0

    def getNextData(self):
        return SAMPLE if self._link == 1 and self._next and self._next <= self.trackerTime() else 0

    def getFloatData(self):
        from pylink.tracker import newSample

        stamp, self._next = self._next, self._next + 1000 / self._rate
        x, y, area = (MISSING, MISSING, 0) if stamp % 1000 < 100 else (960, 256, 900)
        zeros = (0, 0, 0)
        eye = (*[zeros] * 4, (0, area), (MISSING, x), (MISSING, y))
        return newSample(stamp, RIGHT_EYE_FLAG, *eye, 30, 30, 0, 0, 0, 0, *[zeros] * 17)
