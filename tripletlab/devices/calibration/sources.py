"""Where readings come from: a table, a PsychoPy monitor, or a photometer."""

import importlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tripletlab.devices.calibration.fitting import Readings
from tripletlab.devices.calibration.profile import CHANNELS, PRIMARIES
from tripletlab.errors import DeviceError, InputError, import_extra
from tripletlab.tables import read_table, write_table

_LEVEL = ("level", "grey level", "gray level", "dac", "value")
_HEADINGS = {
    "grey": ("grey", "gray", "luminance", "lum", "cd/m2", "cd/m²", "luminance (cd/m2)"),
    **{primary: (primary, primary[0]) for primary in PRIMARIES},
}
PHOTOMETERS = {
    "LS100": "psychopy_minolta.minolta",
    "CS100A": "psychopy_minolta.minolta",
    "PR655": "psychopy_photoresearch.pr",
    "ColorCAL": "psychopy_crs.colorcal",
    "S470": "psychopy_gammasci.gammasci",
}
"""The module of PsychoPy's plugin for each model."""


def read_readings(path: Path) -> dict[str, Readings]:
    """A column ``level``, and one for grey or for each primary. Empty cells are passed over."""
    table = read_table(path, expect=(*_LEVEL, *(n for names in _HEADINGS.values() for n in names)))
    found = {channel: table.find(*names) for channel, names in _HEADINGS.items()}
    level = table.find(*_LEVEL) if table.has_header else table.columns[0]
    if level and len(table.columns) == 2 and not any(found.values()):
        found["grey"] = next(column for column in table.columns if column != level)
    if not level or not any(found.values()):
        raise InputError(
            f"{table.name} needs a column 'level' (0 to 255), and readings in a column 'grey' or "
            f"in 'red', 'green' and 'blue'. Its columns are: {', '.join(table.columns[:20])}."
        )
    levels = table.numbers(level).tolist()
    readings: dict[str, Readings] = {}
    for channel, column in found.items():
        if column:
            pairs = zip(levels, table.numbers(column).tolist(), strict=True)
            readings[channel] = [pair for pair in pairs if not np.isnan(pair[1])]
    if not any(readings.values()):
        raise InputError(f"{table.name} holds no readings. Fill in the luminance at each level.")
    return {channel: pairs for channel, pairs in readings.items() if pairs}


def write_readings(readings: Mapping[str, Readings], path: Path) -> None:
    """The table that `read_readings` takes."""
    columns = {name: {int(at): value for at, value in pairs} for name, pairs in readings.items()}
    write_table(pd.DataFrame(columns).sort_index().rename_axis("level").reset_index(), path)


def psychopy_monitor(name: str) -> dict[str, Any]:
    """The fields of a `Profile` that the latest calibration in PsychoPy's Monitor Center holds."""
    monitors = import_extra("psychopy.monitors", "lab")
    known = monitors.getAllMonitors()
    if name not in known:  # PsychoPy would make a blank one
        raise InputError(
            f"PsychoPy has no monitor {name!r}. It has: {', '.join(sorted(known)) or 'none'}."
        )
    monitor = monitors.Monitor(name, autoLog=False)
    size = monitor.getSizePix()
    fields = {
        "width_cm": monitor.getWidth(),
        "distance_cm": monitor.getDistance(),
        "resolution": None if size is None else tuple(int(side) for side in size),
        "readings": _measured(monitor) or _modelled(monitor, monitors.gammaFun),
    }
    return {field: value for field, value in fields.items() if value}


def _measured(monitor: Any) -> dict[str, Readings]:
    levels, rows = monitor.getLevelsPre(), monitor.getLumsPre()
    if levels is None or rows is None:
        return {}
    return {
        channel: np.column_stack([np.rint(levels), row]).tolist()
        for channel, row in zip(CHANNELS, np.atleast_2d(rows), strict=False)
        if np.ptp(row) > 0
    }


def _modelled(monitor: Any, gamma_function: Callable[..., np.ndarray]) -> dict[str, Readings]:
    """Points on the curves of a monitor that kept its gamma but not its readings."""
    grid, gamma = monitor.getGammaGrid(), monitor.getGamma()
    if grid is None or np.all(grid[:, 2] == 1):  # a gamma of 1 is PsychoPy's "not measured"
        if gamma is None or np.all(np.asarray(gamma) == 1):
            return {}
        gammas = np.broadcast_to(gamma, 3)
        grid = np.array([(0, 1, value, *[np.nan] * 3) for value in (gammas.mean(), *gammas)])
    levels = np.arange(0, 256, 15)
    readings: dict[str, Readings] = {}
    for channel, (low, high, exponent, a, b, k) in zip(CHANNELS, grid.tolist(), strict=True):
        if exponent != 1:
            method = monitor.getLinearizeMethod()
            method = method if method == 2 or (method == 4 and np.isfinite(a + b + k)) else 1
            values = gamma_function(levels, low, high, exponent, eq=method, a=a, b=b, k=k)
            readings[channel] = np.column_stack([levels, values]).tolist()
    return readings


def connect_photometer(model: str, port: str) -> Callable[[], float]:
    """A function that takes one reading. ``model`` may also be any ``module:Class``."""
    module, _, name = model.rpartition(":")
    if not module:
        name = next((known for known in PHOTOMETERS if known.lower() == model.lower()), "")
        if not name:
            raise InputError(
                f"There is no photometer {model!r}. Choose from {', '.join(PHOTOMETERS)}, "
                "or name a driver as module:Class."
            )
        module = PHOTOMETERS[name]
    try:
        driver = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError) as error:
        package = module.split(".")[0].replace("_", "-")
        remedy = f"Run: pip install {package}" if name in PHOTOMETERS else "Check its name."
        raise DeviceError(f"The driver for {model} cannot load ({error}). {remedy}") from error

    def failed(reason: object) -> DeviceError:
        return DeviceError(
            f"The photometer on {port} gives no reading ({reason}). "
            "Check the port, the cable and the battery, and that it is in remote mode."
        )

    try:
        device = driver(port)
    except Exception as error:  # each driver has its own
        raise failed(error) from error
    if not getattr(device, "OK", True):
        raise failed("it does not answer")

    def read() -> float:
        try:
            value = float(device.getLum())
        except Exception as error:
            raise failed(error) from error
        if value == -1:  # the drivers' sign of failure
            raise failed("it reports an error")
        return max(value, 0.0)  # noise can take black just below zero

    return read
