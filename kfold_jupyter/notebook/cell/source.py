"""The body of a `%%kfold` cell, and the names that code reads and writes."""

import ast
import dis
import linecache
from dataclasses import dataclass
from functools import lru_cache
from types import CodeType
from typing import Any

_TIMERS = ("time", "prun")


@dataclass(frozen=True)
class Cell:
    """Plain Python whose line numbers are those of the cell, header included."""

    source: str
    filename: str

    @classmethod
    def read(cls, body: str, shell: Any) -> "Cell":
        blank_lines = body[: len(body) - len(body.lstrip())].count("\n")
        if body.lstrip().startswith("%%time\n"):
            return cls.read(body.replace("%%time", "", 1), shell)
        source = "\n" * (1 + blank_lines) + shell.transform_cell(body)
        # Registered with IPython, so that a traceback shows the user's line.
        return cls(source, shell.compile.cache(source, shell.execution_count))

    @property
    def statements(self) -> list[ast.stmt]:
        """As written, except that `%time` is taken off what it times. They must not be changed."""
        return _parsed(self.source, self.filename)

    def compile(self, *statements: ast.stmt) -> CodeType:
        module = ast.fix_missing_locations(ast.Module(list(statements), []))
        return compile(module, self.filename, "exec", dont_inherit=True)

    def compile_value(self, value: ast.expr) -> CodeType:
        expression = ast.fix_missing_locations(ast.Expression(value))
        return compile(expression, self.filename, "eval", dont_inherit=True)

    def show_in_tracebacks(self) -> None:
        """A worker has not seen the source."""
        lines = self.source.splitlines(keepends=True)
        linecache.cache.setdefault(self.filename, (len(self.source), None, lines, self.filename))


@lru_cache(maxsize=16)
def _parsed(source: str, filename: str) -> list[ast.stmt]:
    tree: ast.Module = _Untimed().visit(ast.parse(source, filename))
    return tree.body


class _Untimed(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> Any:
        return self._timed(node.value) or node

    def visit_Assign(self, node: ast.Assign) -> Any:
        match self._timed(node.value):
            case [ast.Expr(value)]:
                node.value = value
        return node

    def _timed(self, value: ast.expr) -> list[ast.stmt]:
        match value:
            case ast.Call(args=[ast.Constant(name), ast.Constant(str(code))]) if (
                is_magic(value) and name in _TIMERS
            ):
                return ast.increment_lineno(ast.parse(code), value.lineno - 1).body
        return []


def is_magic(node: ast.AST) -> bool:
    """Whether IPython wrote this for a `%` or `!` line."""
    match node:
        case ast.Expr(value):
            return is_magic(value)
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name("get_ipython")))):
            return True
    return False


def reads(code: CodeType) -> list[str]:
    """The global names that code, or a function inside it, looks up."""
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in reads(part)]
    return list(dict.fromkeys(_names(code, "LOAD_NAME", "LOAD_GLOBAL") + inner))


def writes(code: CodeType) -> list[str]:
    return _names(code, "STORE_NAME", "STORE_GLOBAL")


def _names(code: CodeType, *operations: str) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname in operations]
