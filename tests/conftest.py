import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

NEED_LINUX = (
    "test_200_kills",  # forks
    "test_a_full_disk",  # sets a resource limit
    "test_calibrated_gaze_at_1000_hz",  # these two make network namespaces
    "test_an_iohub_that_listens_on_all_interfaces",
)
"""Beginnings of tests' names. The marker ``linux`` does the same."""
LINUX_FIXTURES = {"x_display", "browser"}


def pytest_collection_modifyitems(config, items):
    """Leave out what needs another system. All other tests run on every system."""

    def runs_here(item):
        if sys.platform == "linux":
            return not item.get_closest_marker("windows")
        return not (
            item.get_closest_marker("linux")
            or item.name.startswith(NEED_LINUX)
            or LINUX_FIXTURES.intersection(item.fixturenames)
        )

    config.hook.pytest_deselected(items=[item for item in items if not runs_here(item)])
    items[:] = filter(runs_here, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
    return report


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
    if not shutil.which("Xvfb"):
        pytest.skip("window tests need Xvfb; .ci/run installs it")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()
