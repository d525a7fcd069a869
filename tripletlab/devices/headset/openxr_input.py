"""OpenXR's actions: controller buttons, pointing and gaze."""

import ctypes
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import xr

from tripletlab.devices.headset.controls import BUTTONS, HANDS, OPENXR_CONTROLLERS
from tripletlab.devices.headset.poses import pose_matrix
from tripletlab.devices.headset.recorder import GazeSource

_ORIENTED = xr.SPACE_LOCATION_ORIENTATION_VALID_BIT | xr.SPACE_LOCATION_ORIENTATION_TRACKED_BIT
_VALID = xr.SPACE_LOCATION_ORIENTATION_VALID_BIT | xr.SPACE_LOCATION_POSITION_VALID_BIT
TRACKED = _VALID | _ORIENTED | xr.SPACE_LOCATION_POSITION_TRACKED_BIT


def address(structure: Any) -> ctypes.c_void_p:
    """For a ``next`` field, where pyopenxr would take a typed pointer's own address."""
    return ctypes.cast(ctypes.pointer(structure), ctypes.c_void_p)


def matrix(pose: Any) -> np.ndarray:
    values = np.frombuffer(pose, np.float32).tolist()
    return pose_matrix(values[4:], values[:4])


def located(location: Any, needs: int = _VALID) -> np.ndarray | None:
    return matrix(location.pose) if location.location_flags & needs == needs else None


class Actions:
    def __init__(self, instance: Any, session: Any, gaze: bool) -> None:
        self._instance, self._session = instance, session
        action_set = xr.create_action_set(instance, xr.ActionSetCreateInfo("study", "Study"))
        poses = (*HANDS, "gaze") if gaze else HANDS
        self._actions = {
            name: xr.create_action(
                action_set,
                xr.ActionCreateInfo(
                    action_name=name.replace(" ", "_"),
                    action_type=xr.ActionType["POSE_INPUT" if name in poses else "BOOLEAN_INPUT"],
                    localized_action_name=name,
                ),
            )
            for name in (*BUTTONS, *poses)
        }
        aims = [(hand, f"/user/hand/{hand}/input/aim/pose") for hand in HANDS]
        for profile, controller in OPENXR_CONTROLLERS.items():
            self._suggest(profile, controller.bindings() + aims)
        if gaze:
            path = "/user/eyes_ext/input/gaze_ext/pose"
            self._suggest("ext/eye_gaze_interaction", [("gaze", path)])
        self.spaces = {
            name: xr.create_action_space(session, xr.ActionSpaceCreateInfo(self._actions[name]))
            for name in poses
        }
        attach = xr.SessionActionSetsAttachInfo(action_sets=[action_set])
        xr.attach_session_action_sets(session, attach)
        self._sync = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(action_set)])
        self._buttons = {name: xr.ActionStateGetInfo(self._actions[name]) for name in BUTTONS}

    def presses(self) -> list[tuple[int, str]]:
        """The buttons that went down since the last call, with the runtime's times."""
        try:
            xr.sync_actions(self._session, self._sync)
        except xr.SessionNotFocused:
            return []
        states = {
            n: xr.get_action_state_boolean(self._session, i) for n, i in self._buttons.items()
        }
        return [
            (state.last_change_time, name)
            for name, state in states.items()
            if state.changed_since_last_sync and state.current_state
        ]

    def _suggest(self, profile: str, bindings: Iterable[tuple[str, str]]) -> None:
        suggestion = xr.InteractionProfileSuggestedBinding(
            interaction_profile=xr.string_to_path(
                self._instance, f"/interaction_profiles/{profile}"
            ),
            suggested_bindings=[
                xr.ActionSuggestedBinding(
                    self._actions[name], xr.string_to_path(self._instance, path)
                )
                for name, path in bindings
            ],
        )
        xr.suggest_interaction_profile_bindings(self._instance, suggestion)


class EyeGaze(GazeSource):
    """``XR_EXT_eye_gaze_interaction``, which gives one direction for both eyes when asked."""

    def __init__(self, space: Any, head: Any, to_session: Callable[[int], float]) -> None:
        self._space, self._head, self._to_session = space, head, to_session
        self._rows: list[tuple[float, ...]] = []
        self._latest = 0

    def sample(self, now: int) -> None:
        sampled = xr.EyeGazeSampleTimeEXT()
        location = xr.SpaceLocation(next=address(sampled))
        # xr.locate_space has no way to chain the structure that receives the sample's time.
        result = xr.raw_functions.xrLocateSpace(
            self._space, self._head, now, ctypes.byref(location)
        )
        pose = located(location, _ORIENTED) if result == xr.Result.SUCCESS else None
        time = sampled.time if pose is not None and sampled.time else now
        if time > self._latest:  # otherwise the tracker has nothing new
            self._latest = time
            direction = (np.nan,) * 3 if pose is None else -pose[:3, 2]
            self._rows.append((self._to_session(time), *direction))

    def read(self) -> dict[str, np.ndarray]:
        rows, self._rows = self._rows, []
        return {"combined": np.reshape(rows, (-1, 4))}
