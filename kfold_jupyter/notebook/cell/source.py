"""The body of a `%%kfold` cell, and the names that code reads and writes."""

import ast
import dis
from dataclasses import dataclass
from types import CodeType
from typing import Any


@dataclass(frozen=True)
class Cell:
    """Plain Python whose line numbers are those of the cell, header included."""

    source: str
    filename: str

    @classmethod
    def read(cls, body: str, shell: Any) -> "Cell":
        blank_lines = body[: len(body) - len(body.lstrip())].count("\n")
        source = "\n" * (1 + blank_lines) + shell.transform_cell(body)
        # Registered with IPython, so that a traceback shows the user's line.
        return cls(source, shell.compile.cache(source, shell.execution_count))

    @property
    def statements(self) -> list[ast.stmt]:
        return ast.parse(self.source, self.filename).body

    def compile(self, *statements: ast.stmt) -> CodeType:
        return compile(ast.Module(list(statements), []), self.filename, "exec", dont_inherit=True)

    def compile_value(self, statement: ast.Expr) -> CodeType:
        return compile(ast.Expression(statement.value), self.filename, "eval", dont_inherit=True)


def reads(code: CodeType) -> list[str]:
    """The global names that code, or a function inside it, looks up."""
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in reads(part)]
    return list(dict.fromkeys(_names(code, "LOAD_NAME", "LOAD_GLOBAL") + inner))


def writes(code: CodeType) -> list[str]:
    return _names(code, "STORE_NAME", "STORE_GLOBAL")


def _names(code: CodeType, *operations: str) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname in operations]
