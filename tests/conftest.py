import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    """The folder of published data sets, which are not ours to ship."""
    folder = os.environ.get("TRIPLETLAB_DATA")
    if not folder:
        pytest.skip("set TRIPLETLAB_DATA to the folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def x_display():
    """The name of a virtual 1280x1024 X display, to put in a child process's DISPLAY."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()
