"""The CPUs and memory that this process may really use."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import joblib

from .errors import InputError

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For versions 2 and 1: the controller, its file of the limit, and its field of the usage.
_LIMITS = (("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss"))
_ADDRESS_SPACE = 2**32  # Of WebAssembly, the one platform without psutil.
COPIES_IN_A_FIT = 3  # About how many times over a fit holds its data.
_ALWAYS_FITS = 64 * 2**20


@cache
def cpu_count() -> int:
    return int(joblib.cpu_count())


def free_memory() -> int:
    """Bytes still available, under the container's limit and the process's own."""
    try:
        import psutil
    except ImportError:
        return _ADDRESS_SPACE
    room = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if sys.platform == "linux":
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(cap - process.memory_info().vms)
    return max(0, int(min(room)))


def _room_in_cgroups() -> Iterator[int]:
    """A limit may be set on this process's group or on any above it."""
    own = {}
    with suppress(OSError):
        entries = (line.split(":", 2) for line in _OWN_CGROUPS.read_text().splitlines())
        own = {name: path for _, names, path in entries for name in names.split(",")}
    for controller, limit, field in _LIMITS:
        path = Path(own.get(controller, "").lstrip("/"))
        for folder in (_CGROUPS / controller / each for each in (path, *path.parents)):
            with suppress(OSError, ValueError, KeyError):
                used = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield int((folder / limit).read_text()) - int(used[field])


def require_memory(size: float, purpose: str, remedy: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise InputError(
            f"{purpose} needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {remedy}"
        )
