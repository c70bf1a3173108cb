"""Native code that cannot be stopped, on a thread that neither its caller nor Python waits for."""

import atexit
import contextlib
import ctypes
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Output = TypeVar("Output")

_working: set[threading.Thread] = set()


def in_background(work: Callable[[], Output]) -> Future[Output]:
    """Start `work`, which should release the GIL. The process may end before it does."""
    future: Future[Output] = Future()

    def serve() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
        finally:
            _working.discard(thread)

    thread = threading.Thread(target=serve, daemon=True)
    _working.add(thread)
    thread.start()
    return future


@atexit.register
def _park_stragglers() -> None:
    """Keep work that returns while Python shuts down from aborting the process.

    Python before 3.14 ends such a thread by unwinding its stack, which C++ answers by calling its
    terminate handler. With `pause` for that handler the thread just sleeps, as in later versions.
    Only Linux unwinds.
    """
    if _working and sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            set_terminate = ctypes.CDLL("libstdc++.so.6")["_ZSt13set_terminatePFvvE"]
            set_terminate(ctypes.CDLL(None).pause)
