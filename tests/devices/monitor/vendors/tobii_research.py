"""Stands in for Tobii's SDK, which has no build for our Pythons, under the SDK's own names.

The tracker was left at 120 Hz. Both eyes look at (0.75, 0.25) from the top left.
"""

import threading
import time
from types import SimpleNamespace

EYETRACKER_GAZE_DATA = "eyetracker_gaze_data"
CALIBRATION_STATUS_SUCCESS = "calibration_status_success"


def get_system_time_stamp():
    return int(1e6 * time.monotonic())


def find_all_eyetrackers():
    return (EyeTracker(),)


class EyeTracker:
    serial_number, model, _rate = "TPFC2-0101", "Tobii Pro Fusion", 120.0

    def get_all_gaze_output_frequencies(self):
        return (30.0, 60.0, 120.0, 250.0)

    def get_gaze_output_frequency(self):
        return self._rate

    def set_gaze_output_frequency(self, rate):
        self._rate = rate

    def subscribe_to(self, kind, callback, as_dictionary=False):
        self._ended = threading.Event()
        threading.Thread(target=self._send, args=(callback, self._ended), daemon=True).start()

    def unsubscribe_from(self, kind, callback=None):
        self._ended.set()

    def _send(self, callback, ended):
        eye = {
            "gaze_point_on_display_area": (0.75, 0.25),
            "gaze_point_validity": 1,
            "gaze_origin_in_user_coordinate_system": (30.0, 0.0, 600.0),
            "pupil_diameter": 3.5,
        }
        both = {f"{side}_{name}": eye[name] for side in ("left", "right") for name in eye}
        stamp = get_system_time_stamp()
        while not ended.wait(0.005):
            while stamp < get_system_time_stamp():
                callback(both | {"system_time_stamp": stamp, "device_time_stamp": stamp + 10**9})
                stamp += round(1e6 / self._rate)


class ScreenBasedCalibration:
    def __init__(self, tracker):
        pass

    def enter_calibration_mode(self):
        pass

    leave_calibration_mode = enter_calibration_mode

    def collect_data(self, x, y):
        return CALIBRATION_STATUS_SUCCESS

    def compute_and_apply(self):
        return SimpleNamespace(status=CALIBRATION_STATUS_SUCCESS, calibration_points=())
