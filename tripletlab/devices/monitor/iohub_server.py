"""Runs ioHub's server with its port on loopback. The first argument is ioHub's own script.

ioHub asks for ``:PORT``, which means every interface, and has no setting to change that.
"""

import runpy
import sys
from typing import Any


def main() -> None:
    from gevent.server import DatagramServer

    listen = DatagramServer.__init__

    def listen_on_loopback(server: Any, address: str) -> None:
        listen(server, ("127.0.0.1", int(address.rpartition(":")[2])))

    DatagramServer.__init__ = listen_on_loopback
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
