"""Starts and ends PsychoPy's ioHub process, out of the network's reach.

Whoever can send a datagram to either end of the connection can run code and read keystrokes, and
ioHub binds both ends to every interface.
"""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from tripletlab.devices.monitor.gaze_recorder import PATIENCE
from tripletlab.errors import DeviceError

LOOPBACK = "127.0.0.1"
_SERVER = Path(__file__).with_name("iohub_server.py")
_MACOS = "Allow the terminal under Privacy & Security > Accessibility, and start it again."
_GUARD = """
import contextlib, psutil, sys
with contextlib.suppress(psutil.NoSuchProcess):
    hub = psutil.Process(int(sys.argv[1]))
    sys.stdin.read()
    for lingering in psutil.wait_procs([hub], float(sys.argv[2]))[1]:
        lingering.kill()
"""
"""ioHub outlives an experiment that is killed. This ends it once our end of a pipe closes."""


@contextmanager
def open_hub(
    configuration: dict[str, Any], folder: Path | None = None, patience: float = PATIENCE
) -> Iterator[Any]:
    """Run ioHub, and give its ``ioHubConnection``.

    Parameters
    ----------
    configuration
        ioHub's configuration, with its ``monitor_devices``.
    folder
        ioHub's working directory, if not its own.
    patience
        Seconds that ioHub gets to close its devices after an error or a kill.
    """
    from psychopy.iohub.devices import Computer

    # On its usual port we might reach, or on macOS kill, the ioHub of another experiment.
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    try:
        hub = _connect(configuration | {"udp_port": port, "start_process_timeout": 60}, folder)
    except Exception as error:  # ioHub raises several kinds
        advice = _MACOS if sys.platform == "darwin" else "Its own message is above."
        raise DeviceError(f"ioHub did not start ({error}). {advice}") from error
    command = [sys.executable, "-c", _GUARD, str(Computer.iohub_process.pid), str(patience)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            _require_loopback(hub.udp_client.sock, Computer.iohub_process, port)
            yield hub
        except DeviceError:
            assert guard.stdin
            guard.stdin.close()  # an ioHub that hangs would keep `quit` waiting
            raise
        finally:
            hub.quit()


def _connect(configuration: dict[str, Any], folder: Path | None) -> Any:
    from psychopy.iohub import client, net

    make_socket = net.UDPClientConnection.initSocket

    def make_loopback_socket(connection: Any, *arguments: Any) -> None:
        make_socket(connection, *arguments)
        connection.sock.bind((LOOPBACK, 0))

    def launch(command: list[str], **options: Any) -> subprocess.Popen:
        if command[0] == sys.executable:  # -P keeps the files beside ours from hiding modules
            command = [sys.executable, "-P", str(_SERVER), *command[1:]]
            options["cwd"] = folder or options["cwd"]
        return subprocess.Popen(command, **options)

    with (
        patch.object(net.UDPClientConnection, "initSocket", make_loopback_socket),
        patch.object(client, "subprocess", SimpleNamespace(**vars(subprocess) | {"Popen": launch})),
    ):
        return client.ioHubConnection(configuration)


def _require_loopback(ours: socket.socket, server: Any, port: int) -> None:
    """Ask the system where both ends are bound, since another ioHub may get past the patches."""
    # In a virtual environment on Windows, the process that we started only starts the real one.
    processes = [server, *server.children(recursive=True)]
    sockets = [found.laddr for process in processes for found in process.net_connections("udp")]
    theirs = {address.ip for address in sockets if address and address.port == port}
    if theirs != {LOOPBACK} or ours.getsockname()[0] != LOOPBACK:
        raise DeviceError(
            "ioHub could not be kept off the network, where others could run code on this "
            "computer through it, so it was stopped. Install the PsychoPy that this was tested "
            "with: pip install psychopy==2026.2.5"
        )
