"""Get a job to another process: its code as it is now, and its arrays once."""

import mmap
import os
import pickle
import site
import sys
import sysconfig
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from functools import cache
from types import ModuleType
from typing import Any

import cloudpickle

from ...models.introspect import LIBRARIES
from ..tasks import Job

_ALIGNMENT = 64
_NEVER_BY_VALUE = LIBRARIES | {"__main__", "kfold_jupyter", "numpy", "pandas", "scipy"}
_registry_lock = threading.Lock()


def user_modules() -> list[ModuleType]:
    """Loaded modules that are not installed, and so may have been edited or patched."""
    files = (
        (module, vars(module).get("__file__"))
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and name.partition(".")[0] not in _NEVER_BY_VALUE
    )
    installed = _installed_folders()
    return [
        module
        for module, file in files
        if isinstance(file, str)
        and file.endswith(".py")
        and not file.startswith(installed)
        and sys.modules.get(module.__name__) is module
        and module.__name__ != "__main__"
    ]


@cache
def _installed_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    standard = (paths[name] for name in ("stdlib", "platstdlib", "purelib", "platlib"))
    return (*standard, *site.getsitepackages(), site.getusersitepackages())


def dumps_with_user_code(thing: Any, buffers: list[pickle.PickleBuffer] | None = None) -> bytes:
    """Pickle the user's own modules by value, since a worker's import of them may be stale."""
    with _registry_lock:
        registered = cloudpickle.list_registry_pickle_by_value()
        added = {m.__name__: m for m in user_modules() if m.__name__ not in registered}.values()
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            return _dumps(thing, buffers)
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


def _dumps(thing: Any, buffers: list[pickle.PickleBuffer] | None) -> bytes:
    callback = None if buffers is None else buffers.append
    return bytes(cloudpickle.dumps(thing, protocol=5, buffer_callback=callback))


def pack(job: Job, buffers: list[pickle.PickleBuffer] | None = None) -> tuple[bytes, set[int]]:
    """The job without the routes that cannot be pickled, and the routes that it holds."""
    library_only = all(route.library_only for route in job.routes.values())
    dumps = _dumps if library_only else dumps_with_user_code
    movable = {number: route for number, route in job.routes.items() if not route.patched}
    if len(movable) == len(job.routes):
        with suppress(Exception):
            return dumps(job, buffers), set(job.routes)
    routes = {}
    for number, route in movable.items():
        with suppress(Exception):
            dumps((route, job.sources[route.source], job.probe), [])
            routes[number] = route
    if buffers:
        buffers.clear()
    sources = {route.source: job.sources[route.source] for route in routes.values()}
    trimmed = replace(job, routes=routes, sources=sources, probe=job.probe if routes else None)
    return dumps(trimmed, buffers), set(routes)


class JobFile:
    """A job in a private temporary file, whose arrays local workers map instead of copying."""

    def __init__(self, job: Job) -> None:
        buffers: list[pickle.PickleBuffer] = []
        head, self.routes = pack(job, buffers)
        self._spans = []
        handle, self.path = tempfile.mkstemp(prefix="kfold-")
        try:
            with open(handle, "wb") as file:
                for part in (memoryview(head), *(buffer.raw() for buffer in buffers)):
                    start = file.tell()
                    self._spans.append((start, start + file.write(part)))
                    file.write(bytes(-file.tell() % _ALIGNMENT))
        except BaseException:
            self.remove()
            raise

    def open(self) -> Job:
        with open(self.path, "rb") as file:
            view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        head, *buffers = (view[start:end] for start, end in self._spans)
        job: Job = pickle.loads(head, buffers=buffers)
        return job

    def remove(self) -> None:
        with suppress(OSError):
            os.unlink(self.path)
