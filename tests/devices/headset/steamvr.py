"""A stand-in for SteamVR behind Valve's real loader, with a headset that a test can move.

Its behaviour is that of the comments in Valve's ``openvr.h``. Where SteamVR is known to do more, a
comment names the report in Valve's issue trackers.
"""

import ctypes
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import openvr
from OpenGL import GL

EYE = (2016, 2240)
"""A real headset's picture for one eye, which is larger than the mirror window."""
FIELDS = ((-1.4, 1.0, -1.2, 0.9), (-1.0, 1.4, -1.2, 0.9))
"""Left, right, lower and upper tangents."""
BUTTON_PATHS = {
    "left trigger": "/user/hand/left/input/trigger",
    "right trigger": "/user/hand/right/input/trigger",
    "thumb button": "/user/hand/right/input/a",
    "menu button": "/user/hand/left/input/y",
    "grip": "/user/hand/left/input/grip",
}
TO_PHOTONS = 0.011
_PROXIMITY = "/user/head/proximity"


class SteamVR:
    """Methods with OpenVR's names go into its function tables. It has Touch controllers."""

    def __init__(self, folder, size=(168, 147), rate=30.0):
        self.size, self.rate, self.read_pixels = size, rate, False
        self.head, self.hand, self.held = np.eye(4), np.eye(4), set()
        self.tracked = self.in_range = self.worn = self.focused = True
        self.controllers_on = self.has_sensor = True
        self.dashboard = self.asleep = False
        self.throttled = self.predicted = 0
        """Refreshes that the compositor makes each frame wait, and that it predicts further."""
        self.events, self.pixels, self.acknowledged = [], {}, False
        self.frames = []
        """For each frame of which both eyes were submitted, the refresh that it was drawn in."""
        self._outputs, self._handles, self._down, self._before = {}, [None], set(), set()
        self._submitted, self._vsync, self.cpu_seconds = set(), 0, 0.0
        self._types, self._space = {}, openvr.TrackingUniverseSeated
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
            elif name == "getStringTrackedDeviceProperty":  # ctypes would copy its char * buffer
                arguments = [
                    ctypes.c_void_p if each is ctypes.c_char_p else each for each in kind._argtypes_
                ]
                function = ctypes.CFUNCTYPE(kind._restype_, *arguments)(getattr(self, name))
                setattr(table, name, ctypes.cast(function, kind))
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
        """Top and bottom are named the wrong way round (ValveSoftware/openvr#110)."""
        left[0], right[0], top[0], bottom[0] = FIELDS[eye]

    def getFloatTrackedDeviceProperty(self, device, name, error):
        known = {
            openvr.Prop_DisplayFrequency_Float: self.rate,
            openvr.Prop_SecondsFromVsyncToPhotons_Float: TO_PHOTONS,
        }
        error[0] = 0 if name in known else openvr.TrackedProp_UnknownProperty
        return known.get(name, 0)

    def getStringTrackedDeviceProperty(self, device, name, value, size, error):
        text = b"Stand-in\0"
        if name != openvr.Prop_ModelNumber_String:
            error[0] = openvr.TrackedProp_UnknownProperty
            return 0
        error[0] = 0 if size >= len(text) else openvr.TrackedProp_BufferTooSmall
        if size >= len(text):
            ctypes.memmove(value, text, len(text))
        return len(text)

    def getTimeSinceLastVsync(self, seconds, frame):
        count, seconds[0] = divmod(time.perf_counter(), 1 / self.rate)
        frame[0] = int(count)
        return True

    def getTrackedDeviceActivityLevel(self, device):
        """A wearer who keeps still is idle after ten seconds, which is not yet standby."""
        if self.asleep:
            return openvr.k_EDeviceActivityLevel_Standby
        return openvr.k_EDeviceActivityLevel_Idle

    def isInputAvailable(self):
        return self.focused

    def shouldApplicationPause(self):
        return self.dashboard

    def pollNextEvent(self, event, size):
        if not self.events or size != ctypes.sizeof(openvr.VREvent_t):
            return False
        event[0].eventType = self.events.pop(0)
        return True

    def acknowledgeQuit_Exiting(self):
        self.acknowledged = True

    def setTrackingSpace(self, space):
        self._space = space

    def waitGetPoses(self, poses, count, *game):
        """Returns 3 ms before a vsync, or after 0.1 s while another program has the focus."""
        if not self.focused:
            time.sleep(0.1)
            return openvr.VRCompositorError_DoNotHaveFocus
        earliest = int((time.perf_counter() + 0.003) * self.rate) + 1
        self._vsync = max(self._vsync + 1 + self.throttled, earliest)
        time.sleep(max(0, self._vsync / self.rate - 0.003 - time.perf_counter()))
        self._submitted.clear()
        _set_pose(poses[0], self.head, self.tracked, self._space)
        if not self.in_range:
            poses[0].eTrackingResult = openvr.TrackingResult_Running_OutOfRange
        return 0

    def submit(self, eye, texture, bounds, flags):
        if not self.focused:
            return openvr.VRCompositorError_DoNotHaveFocus
        if eye in self._submitted:
            return openvr.VRCompositorError_AlreadySubmitted
        self._submitted.add(eye)
        if len(self._submitted) == 2:
            self.frames.append(self._vsync)
        if self.read_pixels:
            GL.glBindTexture(GL.GL_TEXTURE_2D, texture[0].handle)
            layout = GL.glGetTexLevelParameteriv(GL.GL_TEXTURE_2D, 0, GL.GL_TEXTURE_INTERNAL_FORMAT)
            if (layout, texture[0].eType) != (GL.GL_RGBA8, openvr.TextureType_OpenGL):
                return openvr.VRCompositorError_TextureUsesUnsupportedFormat
            data = GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
            self.pixels[eye] = np.frombuffer(data, np.uint8).reshape(*self.size[::-1], 4)
        return 0

    def getFrameTiming(self, timing, ago):
        if timing[0].m_nSize != ctypes.sizeof(openvr.Compositor_FrameTiming):
            return False
        timing[0].m_flTotalRenderGpuMs = 4.5
        timing[0].m_nReprojectionFlags = self.throttled << 8 | self.predicted << 4
        return True

    def setActionManifestPath(self, path):
        self.events.clear()  # a new connection
        path = Path(path.decode())
        manifest = json.loads(path.read_text(encoding="utf-8"))
        self._types = {action["name"]: action["type"] for action in manifest["actions"]}
        for default in manifest["default_bindings"]:
            bindings = json.loads((path.parent / default["binding_url"]).read_text("utf-8"))
            if default["controller_type"] in ("oculus_touch", "rift"):
                (bound,) = bindings["bindings"].values()
                self._outputs |= {
                    s["path"]: s["inputs"]["click"]["output"] for s in bound["sources"]
                }
                self._outputs |= {pose["path"]: pose["output"] for pose in bound.get("poses", ())}
        return 0

    def getActionHandle(self, name, handle):
        """Any name gets a handle. A wrong one fails when it is read (ValveSoftware/openvr#895)."""
        return self.getActionSetHandle(name, handle)

    def getActionSetHandle(self, name, handle):
        handle[0] = len(self._handles)
        self._handles.append(name.decode())
        return 0

    def updateActionState(self, sets, size, count):
        if size != ctypes.sizeof(openvr.VRActiveActionSet_t):
            return openvr.VRInputError_InvalidParam
        if not count or not sets[0].ulActionSet:
            return openvr.VRInputError_NoActiveActionSet
        paths = [BUTTON_PATHS[name] for name in self.held] + [_PROXIMITY] * self.worn
        self._before, self._down = self._down, {self._outputs[path] for path in paths}
        return 0

    def getDigitalActionData(self, action, data, size, device):
        name = self._handles[action]
        if error := self._refusal(name, "boolean"):
            return error
        data[0].bActive, data[0].bState = True, name in self._down
        data[0].bChanged = (name in self._down) != (name in self._before)
        data[0].fUpdateTime = -0.002
        return 0

    def getPoseActionDataForNextFrame(self, action, origin, data, size, device):
        name = self._handles[action]
        if error := self._refusal(name, "pose"):
            return error
        data[0].bActive = name == self._outputs["/user/hand/right/pose/tip"]
        _set_pose(data[0].pose, self.hand, True, origin)
        return 0

    def _refusal(self, name, kind):
        """An action without a device has an invalid handle (steamvr_unity_plugin#110, #894)."""
        there = self.has_sensor if name == self._outputs[_PROXIMITY] else self.controllers_on
        if name not in self._types or not there:
            return openvr.VRInputError_InvalidHandle
        return 0 if self._types[name] == kind else openvr.VRInputError_WrongType


def _set_pose(pose, matrix, valid, space):
    """The seated origin is 1.1 m above the standing one."""
    rows = matrix[:3].copy()
    rows[1, 3] -= 1.1 if space == openvr.TrackingUniverseSeated else 0
    np.frombuffer(pose.mDeviceToAbsoluteTracking, np.float32)[:] = rows.ravel()
    pose.bPoseIsValid, pose.bDeviceIsConnected = valid, True
    pose.eTrackingResult = (
        openvr.TrackingResult_Running_OK if valid else openvr.TrackingResult_Running_OutOfRange
    )
