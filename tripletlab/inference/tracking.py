"""Head speeds, gaze density and dwell times (Sauer, Künstle, Wichmann and Wahl, 2024).

Only samples recorded while a stimulus of a main or catch trial was on count. How the observer
moves between the stimuli, or while answering, says nothing of how they looked at them.
"""

import numpy as np

from tripletlab.inference.json_values import json_values
from tripletlab.results.observer import Dwell, Gaze, GazeDensity, Head, Tracking
from tripletlab.storage.epochs import cut
from tripletlab.storage.recording import Recording
from tripletlab.storage.streams import Stream

ANGLES = ("yaw", "pitch", "roll")
DYNAMIC_SPEED = 10.0  # °/s; an observer whose mean speed about any axis is higher is dynamic
BANDWIDTH = 2.0  # °
_CELL = 0.25  # ° of the grid that the density is computed on
_DRAWN_CELLS = 80
_LONGEST_STEP = 0.1  # s; samples further apart than this, or than three periods, have a gap


def summarize_tracking(recording: Recording) -> Tracking | None:
    """The ``head``, ``gaze`` and ``dwell`` measures, each None without a stream for it."""
    if not recording.streams or not len(recording.trials):
        return None
    head = recording.streams.get("head")
    eyes = _eyes(recording.streams)
    on_screen = bool(eyes) and "z" not in eyes[0].info.columns
    # A headset's panels are located in the room, and so is the point that the gaze meets.
    in_room = [recording.streams[name] for name in {"gaze_scene"} & set(recording.streams)]
    on_panels = (eyes if on_screen else in_room) if recording.intervals["x"].notna().any() else []
    tracking: Tracking = {
        "head": _head(head, recording) if head else None,
        "gaze": _gaze(eyes, recording) if eyes and not on_screen else None,
        "dwell": _dwell(on_panels, recording) if on_panels else None,
    }
    return json_values(tracking)


def head_speeds(head: Stream, trial: np.ndarray, n_trials: int) -> np.ndarray:
    """Mean yaw, pitch and roll speed in °/s, (n_trials, 3), given each sample's trial or -1."""
    from scipy.spatial.transform import Rotation

    rotations = head.columns("qx", "qy", "qz", "qw")
    usable = head.valid & (trial >= 0) & (np.linalg.norm(rotations, axis=1) > 0)
    angles = np.full((len(usable), 3), np.nan)
    if usable.any():
        angles[usable] = Rotation.from_quat(rotations[usable]).as_euler("YXZ", degrees=True)
    seconds = np.diff(head.time)
    steps = usable[1:] & usable[:-1] & (trial[1:] == trial[:-1])
    steps &= (seconds > 0) & (seconds <= _longest_step(head))
    turns = np.abs((np.diff(angles, axis=0)[steps] + 180) % 360 - 180)
    speeds, owner = turns / seconds[steps, None], trial[1:][steps]
    sums = np.column_stack([np.bincount(owner, speed, n_trials) for speed in speeds.T])
    counts = np.bincount(owner, minlength=n_trials)[:, None]
    return sums / np.where(counts, counts, np.nan)


def head_behaviour(mean_speeds: np.ndarray) -> str:
    """``dynamic`` or ``static``, from the mean speed in °/s about each axis."""
    return "dynamic" if mean_speeds.max() > DYNAMIC_SPEED else "static"


def gaze_density(directions: np.ndarray) -> GazeDensity:
    """The kernel density of gaze vectors over longitude and latitude, and the area holding 95%."""
    from scipy.ndimage import gaussian_filter

    x, y, z = directions.T
    angles = np.degrees([np.arctan2(y, np.hypot(x, z)), np.arctan2(x, -z)])
    margin = 4 * BANDWIDTH
    edges = [np.arange(axis.min() - margin, axis.max() + margin, _CELL) for axis in angles]
    counts = np.histogram2d(angles[0], angles[1], edges)[0]
    mass = gaussian_filter(counts / len(directions), BANDWIDTH / _CELL, mode="constant")
    latitude, longitude = (edge[:-1] + _CELL / 2 for edge in edges)
    descending = np.sort(mass, axis=None)[::-1]
    level = descending[np.searchsorted(descending.cumsum(), 0.95)]
    area = _CELL**2 * np.sum((mass >= level) * np.cos(np.radians(latitude)).clip(0)[:, None])
    rows, columns = (_drawn(np.flatnonzero((mass > level / 50).any(axis=a))) for a in (1, 0))
    return {
        "longitude": longitude[columns],
        "latitude": latitude[rows],
        "density": mass[rows, columns] / _CELL**2,
        "level_95": level / _CELL**2,
        "solid_angle_deg2": area,
        "solid_angle_sr": area * np.radians(1) ** 2,
        "bandwidth": BANDWIDTH,
    }


def _drawn(cells: np.ndarray) -> slice:
    return slice(cells[0], cells[-1] + 1, -(-(cells[-1] + 1 - cells[0]) // _DRAWN_CELLS))


def _eyes(streams: dict[str, Stream]) -> list[Stream]:
    """The combined gaze or, without it, each eye that was tracked."""
    names = ["gaze_combined"] if "gaze_combined" in streams else ["gaze_left", "gaze_right"]
    return [streams[name] for name in names if name in streams]


def _counted_trial(stream: Stream, recording: Recording) -> np.ndarray:
    """For each sample, the trial whose stimulus was on, or -1 if the sample does not count."""
    place = cut(stream.time, recording.trials, recording.intervals)
    practice = (recording.trials["kind"] == "practice").to_numpy()[place["trial"]]
    return np.where(practice | (place["interval"] < 0), -1, place["trial"])


def _valid_share(streams: list[Stream], recording: Recording) -> float:
    valid = np.concatenate([s.valid[_counted_trial(s, recording) >= 0] for s in streams])
    return float(valid.mean()) if len(valid) else 0.0


def _longest_step(stream: Stream) -> float:
    return max(_LONGEST_STEP, 3 / stream.info.rate if stream.info.rate else 0)


def _head(head: Stream, recording: Recording) -> Head | None:
    speeds = head_speeds(head, _counted_trial(head, recording), len(recording.trials))
    measured = np.flatnonzero(np.isfinite(speeds[:, 0]))
    if not len(measured):
        return None
    mean = speeds[measured].mean(axis=0)
    yaw, pitch, roll = speeds[measured].T.tolist()
    return {
        "trials": measured.tolist(),
        "yaw": yaw,
        "pitch": pitch,
        "roll": roll,
        "mean": dict(zip(ANGLES, mean, strict=True)),
        "speed": mean.max(),
        "threshold": DYNAMIC_SPEED,
        "behaviour": head_behaviour(mean),
        "valid_share": _valid_share([head], recording),
    }


def _gaze(eyes: list[Stream], recording: Recording) -> Gaze | None:
    first, last = eyes[0], eyes[-1]
    directions = first.columns("x", "y", "z")
    usable = first.valid & (_counted_trial(first, recording) >= 0)
    if last is not first:  # the mean of the two eyes
        same = np.searchsorted(last.time, first.time).clip(max=len(last.time) - 1)
        directions = directions + last.columns("x", "y", "z")[same]
        usable &= last.valid[same]
    usable &= np.isfinite(directions).all(axis=1)
    if not usable.any():
        return None
    return {**gaze_density(directions[usable]), "valid_share": _valid_share(eyes, recording)}


def _dwell(eyes: list[Stream], recording: Recording) -> Dwell:
    """Mean seconds of gaze on each stimulus per showing, averaged over the eyes with samples."""
    shown, count = recording.intervals, len(recording.labels)
    counted = (recording.trials["kind"] != "practice").to_numpy()[shown["trial"]]
    shown = shown[counted & (shown["stimulus"] < count)].dropna(subset=["offset", "x"])
    per_eye = []
    for eye in (eye for eye in eyes if eye.valid.any()):
        lasts = np.diff(eye.time, append=eye.time[-1])
        lasts = np.where(eye.valid & (lasts <= _longest_step(eye)), lasts, 0)
        points, seconds = eye.columns("x", "y"), np.zeros(count)
        spans = np.searchsorted(eye.time, shown[["onset", "offset"]].to_numpy())
        boxes = shown[["x", "y", "width", "height"]].to_numpy()
        for stimulus, (start, stop), box in zip(shown["stimulus"], spans, boxes, strict=True):
            inside = (np.abs(points[start:stop] - box[:2]) <= box[2:] / 2).all(axis=1)
            seconds[stimulus] += lasts[start:stop][inside].sum()
        per_eye.append(seconds)
    showings = np.bincount(shown["stimulus"], minlength=count)
    totals = np.mean(per_eye, axis=0) if per_eye else np.full(count, np.nan)
    return {
        "labels": list(recording.labels),
        "seconds": (totals / np.where(showings, showings, np.nan)).tolist(),
        "valid_share": _valid_share(eyes, recording),
    }
