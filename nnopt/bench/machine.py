"""The versions and the hardware that each row records."""

import contextlib
import functools
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nnopt.runtime.threads import usable_cores


@functools.cache
def machine() -> dict[str, Any]:
    """Return the columns that say where the calling process runs."""
    cpu = platform.machine()
    with contextlib.suppress(OSError):
        named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
        cpu = named[1].strip() if named else cpu
    return {
        **{package: version(package) for package in ("nnopt", "numpy", "scipy", "numba")},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": cpu,
        "cores": usable_cores(),
    }
