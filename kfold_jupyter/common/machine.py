"""The CPUs and memory that this process may really use."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import joblib

from .errors import InputError

_CONTAINER_FILES = (
    ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.stat", "anon"),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.stat", "rss"),
)
COPIES_IN_A_FIT = 3  # About how many times over a fit holds its data.
_ALWAYS_FITS = 64 * 2**20


@cache
def cpu_count() -> int:
    return int(joblib.cpu_count())


def free_memory() -> int:
    """Bytes still available, under the container's limit and the process's own."""
    import psutil

    room = [psutil.virtual_memory().available]
    for limit, usage, field in _CONTAINER_FILES:
        with suppress(OSError, ValueError, KeyError):
            used = dict(line.split() for line in Path(usage).read_text().splitlines())
            room.append(int(Path(limit).read_text()) - int(used[field]))
    if sys.platform == "linux":
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(cap - process.memory_info().vms)
    return max(0, int(min(room)))


def require_memory(size: float, purpose: str, remedy: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise InputError(
            f"{purpose} needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {remedy}"
        )
