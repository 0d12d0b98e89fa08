"""Code of ours that runs without this package: in exported scripts and in pickled models.

Such code may use the package's other functions, classes and constants, but not its modules.
"""

import ast
import copyreg
import hashlib
import inspect
import re
import sys
from dataclasses import dataclass, field
from functools import cache
from importlib.util import resolve_name
from typing import Any, TypeVar

PACKAGE = __name__.partition(".")[0]
_Class = TypeVar("_Class", bound=type)
_INTERNAL_MARKS = re.compile(r"^@standalone\n|  # type: ignore.*$", re.MULTILINE)

_CALL = "exec(facts['loader'], scope := {'facts': facts}) or scope['blank']"
_LOADER = """
import copyreg, importlib, sys, types

package = sys.modules.get(facts["module"].partition(".")[0])
if getattr(package, "__version__", None) == facts["version"]:
    module = importlib.import_module(facts["module"])
elif (module := sys.modules.get(facts["key"])) is None:
    module = sys.modules[facts["key"]] = types.ModuleType(facts["key"])
    exec(facts["source"], vars(module))
    copyreg.pickle(
        getattr(module, facts["name"]),
        lambda thing: (eval, (facts["call"], {"facts": facts}), thing.__getstate__()),
    )
blank = object.__new__(getattr(module, facts["name"]))
"""


def standalone(kind: _Class) -> _Class:
    """Pickle a class's instances with its source, which is used where the package is missing."""
    copyreg.pickle(kind, _reduce)
    return kind


def _reduce(thing: object) -> tuple[Any, ...]:
    return eval, (_CALL, {"facts": _facts(type(thing))}), thing.__getstate__()  # type: ignore[arg-type]


@cache
def _facts(kind: type) -> dict[str, str]:
    bundle = Bundle()
    bundle.include(kind.__module__, kind.__name__)
    source = bundle.text()
    return {
        "module": kind.__module__,
        "name": kind.__name__,
        "version": sys.modules[PACKAGE].__version__,
        "key": f"standalone_{hashlib.sha256(source.encode()).hexdigest()[:12]}",
        "source": source,
        "loader": _LOADER,
        "call": _CALL,
    }


@dataclass
class Bundle:
    """Definitions from this package, each after those that it uses, and their imports."""

    modules: set[str] = field(default_factory=set)
    names: dict[str, set[str]] = field(default_factory=dict)
    definitions: dict[str, None] = field(default_factory=dict)
    _origins: dict[str, str] = field(default_factory=dict)

    def include(self, module: str, name: str) -> None:
        if (found := _statements(module).get(name)) is None:
            return  # A builtin, or a local variable.
        node, text = found
        if isinstance(node, ast.Import):
            self.modules.add(text)
        elif isinstance(node, ast.ImportFrom) and node.level:
            relative = "." * node.level + (node.module or "")
            self.include(resolve_name(relative, module.rpartition(".")[0]), name)
        elif isinstance(node, ast.ImportFrom):
            self.names.setdefault(node.module or "", set()).add(text)
        elif name not in self._origins:
            self._origins[name] = module
            used = (part.id for part in ast.walk(ast.parse(text)) if isinstance(part, ast.Name))
            for each in dict.fromkeys(used):
                self.include(module, each)
            self.definitions[text] = None
        else:
            assert self._origins[name] == module, f"two definitions of {name}"

    def imports(self) -> list[str]:
        """The standard library's, a blank line, then the others."""
        lines = [(module, f"import {module}") for module in sorted(self.modules)]
        taken: set[str] = set()
        for module, names in sorted(self.names.items()):
            if fresh := sorted(names - taken):
                lines.append((module, f"from {module} import {', '.join(fresh)}"))
            taken |= names
        standard = [
            text for module, text in lines if module.split(".")[0] in sys.stdlib_module_names
        ]
        others = [text for _, text in lines if text not in standard]
        return [*standard, "", *others] if standard and others else standard + others

    def text(self) -> str:
        return "\n\n\n".join(["\n".join(self.imports()), *self.definitions])


@cache
def _statements(module: str) -> dict[str, tuple[ast.stmt, str]]:
    """What binds each top-level name of a module, with its text."""
    lines = inspect.getsource(sys.modules[module]).splitlines()
    found: dict[str, tuple[ast.stmt, str]] = {}
    for node in ast.parse("\n".join(lines)).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            found |= {each.asname or each.name: (node, ast.unparse(each)) for each in node.names}
            continue
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        text = _INTERNAL_MARKS.sub("", "\n".join(lines[first - 1 : node.end_lineno]))
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node, text
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            found |= {
                each.id: (node, text) for each in ast.walk(target) if isinstance(each, ast.Name)
            }
    return found
