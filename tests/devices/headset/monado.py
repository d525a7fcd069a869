"""Monado, a real OpenXR runtime, with its remote driver as the headset and controllers."""

import os
import socket
import struct
import subprocess
import tempfile
import time

import numpy as np
from scipy.spatial.transform import Rotation

_PACKET, _HEAD, _HANDS = 376, 104, (136, 256)
_TRIGGER, _ACTIVE, _A, _B, _SQUEEZE_FORCE, _TRIGGER_CLICK = 72, 105, 108, 110, 80, 112
_NOBODY = 65534


class Monado:
    def __init__(self):
        self.head, self.hand, self.held = np.eye(4), np.eye(4), set()
        self.controllers_on = True
        home = tempfile.mkdtemp(dir="/dev/shm")
        os.chown(home, _NOBODY, _NOBODY)
        os.environ["XDG_RUNTIME_DIR"] = home
        os.environ["XR_RUNTIME_JSON"] = "/usr/share/openxr/1/openxr_monado.json"
        settings = {
            "HOME": home,
            "XRT_LOG": "error",
            "XRT_COMPOSITOR_LOG": "error",
            "XRT_NO_STDIN": "1",
            "XRT_COMPOSITOR_FORCE_XCB": "1",
            "XRT_COMPOSITOR_SCALE_PERCENTAGE": "20",
            "P_OVERRIDE_ACTIVE_CONFIG": "remote",
        }
        # As root it would take real-time priority.
        self.service = subprocess.Popen(["monado-service"], env=os.environ | settings, user=_NOBODY)
        while True:
            assert self.service.poll() is None
            try:
                self._socket = socket.create_connection(("127.0.0.1", 4242))
                break
            except ConnectionRefusedError:
                time.sleep(0.1)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.recv(_PACKET, socket.MSG_WAITALL)
        self._state = bytearray(self._socket.recv(_PACKET, socket.MSG_WAITALL))

    def send(self):
        for place, pose in ((_HEAD, self.head), (_HANDS[1], self.hand)):
            quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
            struct.pack_into("7f", self._state, place, *quaternion, *pose[:3, 3])
        for hand, start in zip(("left", "right"), _HANDS, strict=True):
            pulled = f"{hand} trigger" in self.held
            struct.pack_into("f", self._state, start + _TRIGGER, pulled)
            struct.pack_into("f", self._state, start + _SQUEEZE_FORCE, "grip" in self.held)
            self._state[start + _ACTIVE] = self.controllers_on
            self._state[start + _TRIGGER_CLICK] = pulled
            self._state[start + _A] = "thumb button" in self.held
            self._state[start + _B] = "menu button" in self.held
        self._socket.sendall(self._state)
