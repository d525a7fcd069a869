"""Stands in for Gazepoint Control, after the Open Gaze API's manual (version 2).

It sends 150 records a second. The left eye looks at (0.75, 0.25) from the top left, and the right
one is lost.
"""

import select
import socket
import threading
import time
from contextlib import suppress
from xml.etree import ElementTree

RECORD = (
    '<REC CNT="{count}" TIME="{time:.5f}" TIME_TICK="{tick}" FPOGX="0.75000" FPOGY="0.25000" '
    'FPOGS="0.00000" FPOGD="0.10000" FPOGID="1" FPOGV="1" LPOGX="0.75000" LPOGY="0.25000" '
    'LPOGV="1" RPOGX="0.00000" RPOGY="0.00000" RPOGV="0" LPD="15.23866" RPD="0.00000" '
    'LPUPILD="0.00410" RPUPILD="0.00000" />'
)


class GazepointControl(threading.Thread):
    """``missed`` calibration points are not valid."""

    def __init__(self, address, missed=0):
        super().__init__(daemon=True)
        self._listener, self._missed = socket.create_server((address, 4242)), missed
        self._listener.settimeout(None)  # PsychoPy sets a default
        self._points, self._began, self._count = [], None, 0
        self.start()

    def run(self):
        with self._listener:
            link, _ = self._listener.accept()
        pending = ""
        with link, suppress(ConnectionError):
            while True:
                replies = []
                if select.select([link], [], [], 0.005)[0]:
                    if not (received := link.recv(4096)):
                        return
                    *lines, pending = (pending + received.decode()).split("\r\n")
                    replies = [r for line in lines for r in self._answer(ElementTree.XML(line))]
                link.sendall("".join(f"{r}\r\n" for r in [*replies, *self._records()]).encode())

    def _answer(self, request):
        fields, name = dict(request.attrib), request.get("ID")
        if name == "TIME_TICK_FREQUENCY":
            fields["FREQ"] = 10**7
        elif name == "ENABLE_SEND_DATA":
            self._began, self._count = time.perf_counter() if fields["STATE"] == "1" else None, 0
        elif name == "CALIBRATE_CLEAR":
            self._points.clear()
        elif name == "CALIBRATE_ADDPOINT":
            self._points.append((fields["X"], fields["Y"]))
        elif name == "CALIBRATE_RESULT_SUMMARY":
            fields |= {"AVE_ERROR": 19.43, "VALID_POINTS": len(self._points) - self._missed}
        yield "<ACK " + " ".join(f'{key}="{value}"' for key, value in fields.items()) + " />"
        if name == "CALIBRATE_START" and fields["STATE"] == "1":
            points = " ".join(
                f'CALX{n}="{x}" CALY{n}="{y}" LX{n}="{x}" LY{n}="{y}" '
                f'LV{n}="{int(n > self._missed)}"'
                for n, (x, y) in enumerate(self._points, 1)
            )
            yield f'<CAL ID="CALIB_RESULT" {points} />'

    def _records(self):
        while self._began and (taken := self._began + self._count / 150) < time.perf_counter():
            yield RECORD.format(count=self._count, time=self._count / 150, tick=int(taken * 1e7))
            self._count += 1
