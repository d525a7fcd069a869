"""Runs a function in a child process whose network has nothing but loopback.

LSL multicasts and Monado's remote driver listens on every interface. The child also has its own
process namespace, so whatever it starts ends with it.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
MONADO = Path(os.environ.get("MONADO_ROOT", "/opt/monado"))

_HERE = 'ip link set lo up && exec "$@"'
_IN_MONADO = """
ip link set lo up
echo "$FOLDERS" | while read -r folder; do
    mkdir -p "$ROOT$folder" && mount --rbind "$folder" "$ROOT$folder"
done
exec chroot "$ROOT" "$@"
"""


def run_isolated(function, folder, display, in_monado=False):
    """Call ``function(folder)``, and fail with the child's output if it raises."""
    if in_monado and not (MONADO / "usr/bin/monado-service").exists():
        pytest.fail("Monado is missing. Run .ci/monado as root.")
    module = ".".join(
        Path(function.__code__.co_filename).relative_to(REPOSITORY).with_suffix("").parts
    )
    call = f"import sys, pathlib, {module} as m; m.{function.__name__}(pathlib.Path(sys.argv[1]))"
    folders = {"/proc", "/dev", "/tmp", sys.prefix, sys.base_prefix, str(REPOSITORY), str(folder)}
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    unshare += ["--map-root-user"] * (os.geteuid() != 0)
    script = _IN_MONADO if in_monado else _HERE
    environment = os.environ | {
        "DISPLAY": display,
        "PYTHONPATH": str(REPOSITORY),
        "ROOT": str(MONADO),
        "FOLDERS": "\n".join(sorted(folders)),
    }
    child = subprocess.run(
        [
            *unshare,
            "sh",
            "-ec",
            script,
            "sh",
            sys.executable,
            "-X",
            "faulthandler",
            "-c",
            call,
            folder,
        ],
        env=environment,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert child.returncode == 0, child.stdout[-2000:] + child.stderr[-5000:]
