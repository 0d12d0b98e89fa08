"""The variables of one run of a cell."""

import ast
import builtins
import sys
from collections.abc import Callable
from typing import Any

from ...common.errors import InputError
from . import syntax
from .source import Cell
from .withheld import Cause


class Scope(dict[str, Any]):
    """Python asks `__missing__` for a name that the cell has not set."""

    def __init__(self, cell: Cell, refuse: Callable[[int, str], InputError | None]) -> None:
        self._cell, self._refuse = cell, refuse
        self.skipped: dict[str, Cause] = {}  # The variables of statements that did not run.
        self.refusal: InputError | None = None

    def __missing__(self, name: str) -> Any:
        cause = self.skipped.get(name)
        error = cause.error() if cause else self._refuse(sys._getframe(1).f_lineno, name)
        if error is None:
            raise KeyError(name)
        self.refusal = error
        raise error

    def evaluate(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name) and node.id in self:
            return self[node.id]
        return eval(self._cell.compile_value(node), self)

    def knows(self, node: ast.AST) -> bool:
        """Whether all its variables are here, as those of a comprehension around it are not."""
        inner = (each for each in ast.walk(node) if isinstance(each, ast.Name | ast.arg))
        own = {getattr(n, "arg", None) or n.id for n in inner if not _is_read(n)}  # type: ignore[union-attr]
        return all(name in self or hasattr(builtins, name) for name in syntax.mentions(node) - own)

    def can_look_up(self, node: ast.AST) -> bool:
        return syntax.is_lookup(node) and self.knows(node)


def _is_read(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)
