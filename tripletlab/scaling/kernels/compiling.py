"""How kernels are compiled, cached and spread over cores."""

import sys
import warnings
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

from tripletlab.errors import DeviceError

Item = TypeVar("Item")
Result = TypeVar("Result")

# All of fastmath except the promise that there is no infinity or NaN: line searches meet both.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
# Were callees not inlined, a fresh kernel and its cached copy would call differently optimised
# versions, and a seed would give other results on the first run than on later ones.
_jit: Any = partial(numba.njit, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_EDITION = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


class _Notice(event.Listener):
    """Says once why the first analysis after installing takes a while."""

    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("tripletlab."):
            self.given = True
            print("Compiling for this computer, once; up to half a minute.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function on first use and keep it on disk. It runs without the GIL."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return _refuse_to_run
    # numba names a cache file after its function and watches that function's file alone. With
    # this suffix an edit to any file in this folder, which holds all that is compiled, counts too.
    function.__qualname__ += f"_{_EDITION:08x}"
    compiled = _jit(nogil=True)(function)
    try:
        compiled.enable_caching()  # beside the source if that is writable, else in the user's cache
    except RuntimeError:
        warnings.warn(
            "Neither the installation nor your cache folder is writable, so every run compiles "
            "the analysis again. Set NUMBA_CACHE_DIR to a folder that you can write to.",
            stacklevel=1,
        )
    return compiled


def _refuse_to_run(*_: Any) -> None:
    raise DeviceError(
        "NUMBA_DISABLE_JIT is set, but the analysis uses vector instructions that exist only in "
        "compiled code. Unset it. To step through the model, use tripletlab.scaling.model."
    )


def part(function: Callable[..., Any]) -> Any:
    """A step that only kernels call. It compiles faster, having no entry from Python."""
    return _jit(no_cpython_wrapper=True)(function)


def formula(function: Callable[..., Any]) -> Any:
    """Arithmetic that kernels inline, and that stays a plain function for torch to call."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over all cores, or as many as NUMBA_NUM_THREADS allows, keeping the order."""
    items = list(items)
    threads = min(numba.config.NUMBA_NUM_THREADS, len(items))  # type: ignore[attr-defined]
    if threads <= 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
