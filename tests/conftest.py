import os
import shutil
import subprocess
from pathlib import Path

import pytest

NO_DATA = "set TRIPLETLAB_DATA to the folder of reference data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, unless it is for something that cannot be installed."""
    report = yield
    excused = any(reason in str(report.longrepr) for reason in (NO_DATA, "real-time priority"))
    if report.skipped and os.environ.get("CI") and not excused:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def reference_data():
    """The folder of published data sets, which are not ours to ship."""
    folder = os.environ.get("TRIPLETLAB_DATA")
    if not folder:
        pytest.skip(NO_DATA)
    return Path(folder)


@pytest.fixture(scope="session")
def x_display():
    """The name of a virtual 1280x1024 X display, to put in a child process's DISPLAY."""
    if not shutil.which("Xvfb"):
        pytest.skip("window tests need Xvfb; .ci/run installs it")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()
