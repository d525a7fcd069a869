"""A stand-in for SteamVR behind Valve's real loader, with a headset that a test can move."""

import ctypes
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import openvr
from OpenGL import GL

FIELDS = ((-1.4, 1.0, -1.2, 0.9), (-1.0, 1.4, -1.2, 0.9))
BUTTON_PATHS = {
    "left trigger": "/user/hand/left/input/trigger",
    "right trigger": "/user/hand/right/input/trigger",
    "thumb button": "/user/hand/right/input/a",
    "menu button": "/user/hand/left/input/y",
    "grip": "/user/hand/left/input/grip",
}
_PROXIMITY = "/user/head/proximity"


class SteamVR:
    """Methods with OpenVR's names go into its function tables. It has Touch controllers."""

    def __init__(self, folder, size=(168, 147), rate=30.0):
        self.size, self.rate, self.read_pixels = size, rate, False
        self.head, self.hand, self.held = np.eye(4), np.eye(4), set()
        self.tracked = self.in_range = self.worn = self.focused = True
        self.events, self.pixels, self.acknowledged = [], {}, False
        self._outputs, self._handles, self._down, self._before = {}, [None], set(), set()
        self._submitted, self._vsync, self.cpu_seconds = set(), 0, 0.0
        library = Path(folder) / "bin" / "linux64" / "vrclient.so"
        library.parent.mkdir(parents=True)
        source = Path(__file__).with_name("vrclient.c")
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
        for name in ("VR_OVERRIDE", "VR_CONFIG_PATH", "VR_LOG_PATH"):
            os.environ[name] = str(folder)
        self._library = ctypes.CDLL(str(library))
        self._tables = {
            name: self._table(name) for name in ("IVRSystem", "IVRCompositor", "IVRInput")
        }
        self._find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(
            lambda name: ctypes.addressof(self._tables[name.decode().split(":")[1].split("_")[0]])
        )
        slot = ctypes.c_void_p.in_dll(self._library, "find_interface")
        slot.value = ctypes.cast(self._find, ctypes.c_void_p).value

    def _table(self, interface):
        table = getattr(openvr, interface + "_FnTable")()
        for name, kind in table._fields_:
            if name == "getEyeToHeadTransform":
                table.getEyeToHeadTransform = ctypes.cast(self._library.eye_to_head, kind)
            elif hasattr(self, name):
                setattr(table, name, kind(self._timed(getattr(self, name))))
        return table

    def _timed(self, method):
        def call(*arguments):
            began = time.thread_time()
            result = method(*arguments)
            self.cpu_seconds += time.thread_time() - began
            return result

        return call

    def quit(self):
        self.events.append(openvr.VREvent_Quit)

    def getRecommendedRenderTargetSize(self, width, height):
        width[0], height[0] = self.size

    def getProjectionRaw(self, eye, left, right, top, bottom):
        left[0], right[0], top[0], bottom[0] = FIELDS[eye]

    def getFloatTrackedDeviceProperty(self, device, name, error):
        return self.rate if name == openvr.Prop_DisplayFrequency_Float else 0.011

    def getStringTrackedDeviceProperty(self, device, name, value, size, error):
        return 1

    def getTimeSinceLastVsync(self, seconds, frame):
        seconds[0] = time.perf_counter() % (1 / self.rate)
        return True

    def getTrackedDeviceActivityLevel(self, device):
        return openvr.k_EDeviceActivityLevel_UserInteraction

    def isInputAvailable(self):
        return True

    def pollNextEvent(self, event, size):
        event[0].eventType = self.events.pop() if self.events else 0
        return event[0].eventType != 0

    def acknowledgeQuit_Exiting(self):
        self.acknowledged = True

    def setTrackingSpace(self, space):
        pass

    def waitGetPoses(self, poses, count, *game):
        """Returns 3 ms before the next vsync, as SteamVR does."""
        self._vsync = max(self._vsync + 1, int((time.perf_counter() + 0.003) * self.rate) + 1)
        time.sleep(max(0, self._vsync / self.rate - 0.003 - time.perf_counter()))
        self._submitted.clear()
        _set_pose(poses[0], self.head, self.tracked)
        if not self.in_range:
            poses[0].eTrackingResult = openvr.TrackingResult_Running_OutOfRange
        return 0 if self.focused else openvr.VRCompositorError_DoNotHaveFocus

    def submit(self, eye, texture, bounds, flags):
        if eye in self._submitted:
            return openvr.VRCompositorError_AlreadySubmitted
        self._submitted.add(eye)
        if self.read_pixels:
            GL.glBindTexture(GL.GL_TEXTURE_2D, texture[0].handle)
            layout = GL.glGetTexLevelParameteriv(GL.GL_TEXTURE_2D, 0, GL.GL_TEXTURE_INTERNAL_FORMAT)
            if (layout, texture[0].eType) != (GL.GL_RGBA8, openvr.TextureType_OpenGL):
                return openvr.VRCompositorError_TextureUsesUnsupportedFormat
            data = GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
            self.pixels[eye] = np.frombuffer(data, np.uint8).reshape(*self.size[::-1], 4)
        return 0

    def getFrameTiming(self, timing, ago):
        timing[0].m_flTotalRenderGpuMs = 4.5
        return True

    def setActionManifestPath(self, path):
        self.events.clear()  # a new connection
        path = Path(path.decode())
        manifest = json.loads(path.read_text())
        self._declared = {action["name"] for action in manifest["actions"]}
        for default in manifest["default_bindings"]:
            bindings = json.loads((path.parent / default["binding_url"]).read_text())
            if default["controller_type"] in ("oculus_touch", "rift"):
                (bound,) = bindings["bindings"].values()
                self._outputs |= {
                    s["path"]: s["inputs"]["click"]["output"] for s in bound["sources"]
                }
                self._outputs |= {pose["path"]: pose["output"] for pose in bound.get("poses", ())}
        return 0

    def getActionHandle(self, name, handle):
        if name.decode() not in self._declared:
            return openvr.VRInputError_NameNotFound
        return self.getActionSetHandle(name, handle)

    def getActionSetHandle(self, name, handle):
        handle[0] = len(self._handles)
        self._handles.append(name.decode())
        return 0

    def updateActionState(self, sets, size, count):
        if not sets[0].ulActionSet:
            return openvr.VRInputError_NoActiveActionSet
        paths = [BUTTON_PATHS[name] for name in self.held] + [_PROXIMITY] * self.worn
        self._before, self._down = self._down, {self._outputs[path] for path in paths}
        return 0

    def getDigitalActionData(self, action, data, size, device):
        name = self._handles[action]
        data[0].bActive, data[0].bState = True, name in self._down
        data[0].bChanged = (name in self._down) != (name in self._before)
        data[0].fUpdateTime = -0.002
        return 0

    def getPoseActionDataForNextFrame(self, action, origin, data, size, device):
        data[0].bActive = self._handles[action] == self._outputs["/user/hand/right/pose/tip"]
        _set_pose(data[0].pose, self.hand, True)
        return 0


def _set_pose(pose, matrix, valid):
    np.frombuffer(pose.mDeviceToAbsoluteTracking, np.float32)[:] = matrix[:3].ravel()
    pose.bPoseIsValid, pose.eTrackingResult = valid, openvr.TrackingResult_Running_OK
