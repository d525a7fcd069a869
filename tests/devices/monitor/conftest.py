"""Tests that use the fixture ``window_process`` run in one child process on a virtual display.

PsychoPy is slow to import, and a process that has had its window can no longer use EGL.
"""

import inspect
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest

ALSA = """
pcm.!default {{ type plug slave {{ pcm recorded format FLOAT_LE rate 48000 channels 2 }} }}
pcm.recorded {{ type file file "{folder}/played.raw" format raw slave.pcm null }}
"""


@pytest.fixture(scope="session")
def lab_environment(request, tmp_path_factory):
    """A lab computer of our own, whose sound card writes to ``~/played.raw``."""
    home = tmp_path_factory.mktemp("home")
    environment = {"TRIPLETLAB_PROFILES": str(home / "profiles")}
    if sys.platform == "win32":  # .ci/windows supplies the screen and the sound card
        return environment
    (home / ".asoundrc").write_text(ALSA.format(folder=home))
    return environment | {"DISPLAY": request.getfixturevalue("x_display"), "HOME": str(home)}


@pytest.fixture(scope="session")
def window_process(lab_environment):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(exec, f"import os; os.environ.update({lab_environment!r})", {}).result()
        yield process


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "window_process" not in pyfuncitem.fixturenames:
        return None
    test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
    arguments = {name: fixtures[name] for name in inspect.signature(test).parameters}
    fixtures["window_process"].submit(test, **arguments).result()
    return True
