"""Notice library code that was replaced in this process, which no worker or cache would know."""

import sys
from types import FunctionType, ModuleType
from typing import Any

from ..common.platform import is_installed
from .introspect import LIBRARIES, library_bases

_AUTHORS = LIBRARIES | {"sklearn_compat", "numpy", "scipy", "joblib"}
_AUTHORS |= sys.stdlib_module_names - {"unittest"}
# Each namespace as it was when last found clean. Comparing is far quicker than looking again.
_clean: dict[Any, dict[str, Any]] = {}
_classes: dict[ModuleType, list[type]] = {}


def is_patched(estimator: Any) -> bool:
    """Whether anything was replaced in an estimator's classes, or in their modules."""
    bases = library_bases(estimator.__class__)
    return any(map(_patch_in, [*bases, *{sys.modules[base.__module__] for base in bases}]))


def find_patch() -> str:
    """The name of any replaced function or method in the loaded libraries."""
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and name.partition(".")[0] in LIBRARIES:
            if found := _patch_in(module):
                return found
            for kind in _classes[module]:
                if found := _patch_in(kind):
                    return found
    return ""


def _patch_in(owner: Any) -> str:
    try:
        if vars(owner) == _clean.get(owner):
            return ""
    except (TypeError, ValueError):
        pass  # A new value may refuse to be compared.
    members = dict(vars(owner))
    is_class = isinstance(owner, type)
    for name, value in members.items():
        if _is_foreign(value, is_class):
            return f"{owner.__name__}.{name}"
    if not is_class:
        _classes[owner] = [
            value
            for value in members.values()
            if isinstance(value, type)
            and value.__module__ == owner.__name__
            and not issubclass(value, tuple)
        ]
    _clean[owner] = members
    return ""


def _is_foreign(value: Any, is_method: bool) -> bool:
    if isinstance(value, property):
        value = value.fget
    elif isinstance(value, staticmethod | classmethod):
        value = value.__func__
    if not isinstance(value, FunctionType):
        return type(value).__module__ == "unittest.mock"
    package = str(value.__globals__.get("__name__")).partition(".")[0]
    if package in _AUTHORS:
        return False
    # A module may import a function from any package that is installed.
    return is_method or package == "unittest" or not is_installed(value.__globals__.get("__file__"))
