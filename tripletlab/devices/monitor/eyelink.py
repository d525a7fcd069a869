"""What an EyeLink needs beyond other ioHub trackers: its rate, and a home for its EDF file."""

import logging
import secrets
import string
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tripletlab.devices.display import Setup
from tripletlab.devices.monitor.iohub import open_hub

FILE_SETTING = "default_native_data_file_name"
RATE = 1000
"""Samples per second to ask for. The plugin would ask for 250."""
_TRANSFER = 60.0
"""Seconds that the EDF file gets to arrive after a crash or a lost tracker."""


def with_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Add the rate, and a new name for the EDF file, since the host PC replaces an old one.

    Parameters
    ----------
    settings
        The script's ioHub settings.
    """
    name = "".join(secrets.choice(string.ascii_uppercase + string.digits) for _ in range(7))
    runtime = {"sampling_rate": RATE, **settings.get("runtime_settings", {})}
    return {**settings, "runtime_settings": runtime, FILE_SETTING: name}


@contextmanager
def open_eyelink(configuration: dict[str, Any], name: str, setup: Setup) -> Iterator[Any]:
    """Like `open_hub`. When it ends, ioHub fetches the EDF file into the session's folder.

    Parameters
    ----------
    configuration
        ioHub's configuration.
    name
        The EDF file's name on the host PC, without its suffix.
    setup
        The session.
    """
    folder = setup.folder or Path.cwd()
    # ioHub works in the folder, so that no letter of its path has to pass through pylink's C code.
    with open_hub(configuration, folder, _TRANSFER) as hub:
        tracker = hub.getDevice("tracker")
        if hasattr(tracker, "sendCommand"):
            tracker.sendCommand("setLocalResultsDir", ["."])
        yield hub
    if not (folder / f"{name}.EDF").exists():
        logging.getLogger(__name__).warning(
            "The EyeLink's own file did not arrive. Copy %s.EDF from its host PC to %s. "
            "The session file has the gaze samples anyway.",
            name,
            folder,
        )
