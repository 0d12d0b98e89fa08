"""Pickle the user's code as it is now, with the modules that it imports as it runs."""

import dis
import io
import os
import pickle
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from ..common.platform import is_installed
from ..common.standalone import PACKAGE
from ..models.introspect import LIBRARIES
from .tasks import Job

Buffers = list[pickle.PickleBuffer] | None
_NEVER_BY_VALUE = LIBRARIES | {"__main__", PACKAGE, "numpy", "pandas", "scipy"}
_registry_lock = threading.Lock()


def user_modules() -> dict[str, ModuleType]:
    """Loaded modules that are not installed, and so may have been edited or patched."""
    return {
        name: module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and name.partition(".")[0] not in _NEVER_BY_VALUE
        and name == module.__name__
        and str(file := vars(module).get("__file__")).endswith(".py")
        and not is_installed(file)
    }


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the packages that the pickled code imports."""

    def __init__(self, buffers: Buffers) -> None:
        self.file, self.imported = io.BytesIO(), set[str]()
        super().__init__(self.file, 5, None if buffers is None else buffers.append)

    def reducer_override(self, thing: Any) -> Any:
        reduced = super().reducer_override(thing)
        is_function = isinstance(thing, FunctionType)
        if reduced is not NotImplemented if is_function else "__code__" in vars(type(thing)):
            self.imported |= (found := _imports(thing.__code__))
            if found and is_function:  # For relative imports.
                self.imported.add(str(thing.__globals__.get("__package__")).partition(".")[0])
        return reduced


def _imports(code: CodeType) -> set[str]:
    names = {s.argval for s in dis.get_instructions(code) if s.opname == "IMPORT_NAME"}
    if {"import_module", "__import__", "modules"} & set(code.co_names):
        names |= {text for text in code.co_consts if isinstance(text, str)}
    inner = (_imports(part) for part in code.co_consts if isinstance(part, CodeType))
    return {name.partition(".")[0] for name in names}.union(*inner)


def dumps(thing: Any, buffers: Buffers = None) -> bytes:
    """For what holds none of the user's code."""
    return _dumps(thing, {}, set(), buffers)[0]


def dumps_with_user_code(thing: Any, buffers: Buffers = None) -> bytes:
    """Pickle the user's own modules by value, since a worker's import of them may be stale."""
    with _registry_lock:
        modules, registered = user_modules(), cloudpickle.list_registry_pickle_by_value()
        added = [module for name, module in modules.items() if name not in registered]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            imported: set[str] = set()
            while True:  # The modules that are sent along may import more.
                data, found = _dumps(thing, _within(modules, imported), imported, buffers)
                if found <= imported:
                    return data
                imported |= found
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


def _within(modules: dict[str, ModuleType], packages: Iterable[str]) -> dict[str, ModuleType]:
    return {name: each for name, each in modules.items() if name.partition(".")[0] in packages}


def _dumps(
    thing: Any, modules: dict[str, ModuleType], imported: set[str], buffers: Buffers
) -> tuple[bytes, set[str]]:
    if buffers:
        buffers.clear()
    pickler = _Pickler(buffers)
    pickler.dump((thing, modules, sorted(imported), os.getpid()))
    return pickler.file.getvalue(), pickler.imported


def loads(data: Any, buffers: Iterable[Any] = ()) -> Any:
    """Unpickle, and in another process let the code's imports find what the kernel's would."""
    thing, modules, imported, origin = pickle.loads(data, buffers=buffers)
    if origin != os.getpid():
        for name in _within(user_modules(), imported) if imported else ():
            del sys.modules[name]
        sys.modules.update(modules)
        _import_torch(imported)
    return thing


def import_torch_if_used(job: Job) -> None:
    """torch can be seeded only once it is loaded, so code must not be the first to import it."""
    if job.library_only or "torch" in sys.modules or not find_spec("torch"):
        return
    for chain in job.chains.values():
        pickler = _Pickler([])
        with suppress(Exception):  # What was seen up to an unpicklable object still counts.
            pickler.dump([stage.estimator for stage in (*chain.stages, chain.final)])
        _import_torch(pickler.imported)


def _import_torch(imported: Iterable[str]) -> None:
    if {"torch", "skorch"}.intersection(imported):
        with suppress(ImportError):  # The fit will say so itself.
            import_module("torch")
