"""A cell's statements, rewritten so that a tracer is asked before each and told after it."""

import ast
import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType

from . import syntax
from .source import Cell, is_magic, reads, writes

TRACER, VALUE = "__kfold__", "__value__"
_BLOCKS = ("body", "orelse", "finalbody")


@dataclass(frozen=True, eq=False)
class Step:
    """`parts` is what it evaluates itself: all of it, or the header of a block that is traced."""

    cell: Cell
    node: ast.stmt
    parts: tuple[ast.AST, ...]
    loops: tuple[str, ...]  # The variables of the loops around it.
    behind: frozenset[str]  # What the cell's own functions that it calls read.

    @property
    def is_header(self) -> bool:
        return self.parts[0] is not self.node

    @cached_property
    def mentions(self) -> set[str]:
        return set(self.behind).union(*map(syntax.mentions, self.parts)) | self.changes

    @cached_property
    def uses(self) -> set[str]:
        return set(self.behind).union(*map(syntax.uses, self.parts)) | self.changes

    @cached_property
    def uses_rows(self) -> set[str]:
        return set(self.behind).union(*(syntax.uses(part, or_sets=True) for part in self.parts))

    @cached_property
    def writes(self) -> set[str]:
        if not self.is_header:
            return self.writes_within
        names = (
            each for part in self.parts for each in ast.walk(part) if isinstance(each, ast.Name)
        )
        return {each.id for each in names if isinstance(each.ctx, ast.Store)}

    @cached_property
    def writes_within(self) -> set[str]:
        return _written(self.cell, self.node)

    @cached_property
    def changes(self) -> set[str]:
        return set().union(*map(syntax.changed, self.parts))

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [call for part in self.parts for call in syntax.calls(part)]

    @cached_property
    def draws(self) -> bool:
        return not self.is_header and syntax.draws(self.node)

    @cached_property
    def saves(self) -> bool:
        return any(map(syntax.saves, self.parts))

    @cached_property
    def loaded_files(self) -> set[str]:
        return set().union(*(syntax.file_words(part, loading=True) for part in self.parts))


@dataclass(frozen=True)
class Program:
    steps: list[Step]
    blocks: list[CodeType]  # One for each top-level statement.

    @cached_property
    def saved_files(self) -> set[str]:
        saving = (step.node for step in self.steps if step.saves)
        return set().union(*(syntax.file_words(node, loading=False) for node in saving))


@lru_cache(maxsize=16)
def program(cell: Cell, watched: frozenset[str]) -> Program:
    """Blocks that have nothing to do with the `watched` names stay whole, and run at full speed."""
    rewriter = _Rewriter(cell, watched)
    blocks = [cell.compile(*rewriter.traced(each, (), top=True)) for each in cell.statements]
    return Program(rewriter.steps, blocks)


class _Rewriter:
    def __init__(self, cell: Cell, watched: Iterable[str]) -> None:
        self._cell, self._watched = cell, set(watched)
        self.steps: list[Step] = []
        defined = (each for each in cell.statements if isinstance(each, ast.FunctionDef))
        self._functions = {each.name: reads(cell.compile(each)) for each in defined}
        nodes = [each for top in cell.statements for each in syntax.running(top)]
        plain = [self._step(each, ()) for each in nodes if isinstance(each, ast.stmt)]
        while (
            more := {
                name
                for step in plain
                if step.mentions & self._watched or step.draws
                for name in step.writes | step.changes
            }
            - self._watched
        ):
            self._watched |= more

    def traced(self, node: ast.stmt, loops: tuple[str, ...], top: bool = False) -> list[ast.stmt]:
        if is_magic(node):
            return [ast.copy_location(ast.Pass(), node)]
        if isinstance(node, _PLAIN):
            return [node]
        if pairs := _pairs(node):
            return [each for pair in pairs for each in self.traced(pair, loops)]
        step = self._step(node, loops)
        if step.is_header and not self._needs_tracing(node):
            step = Step(self._cell, node, (node,), loops, self._behind([node]))
        self.steps.append(step)
        number, inner = len(self.steps) - 1, copy.copy(node)
        if step.is_header:
            within = loops + tuple(_loop_names(node))
            for owner in [inner, *_copied_clauses(inner)]:
                for block in _BLOCKS:
                    if statements := getattr(owner, block, None):
                        setattr(
                            owner, block, [t for s in statements for t in self.traced(s, within)]
                        )
        elif top and isinstance(node, ast.Expr):
            inner = ast.copy_location(ast.Assign([ast.Name(VALUE, ast.Store())], node.value), node)
        after = [] if step.is_header else [ast.Expr(_tell("leave", number))]
        return [ast.copy_location(ast.If(_tell("enter", number), [inner, *after], []), node)]

    def _needs_tracing(self, block: ast.stmt) -> bool:
        nodes = list(syntax.running(block))
        acts = any(is_magic(n) or syntax.saves(n) for n in nodes if isinstance(n, ast.stmt))
        acts = acts or bool(syntax.file_words(block, loading=True))
        named = syntax.mentions(block) | self._behind([block])
        return acts or syntax.draws(block) or bool(named & self._watched)

    def _step(self, node: ast.stmt, loops: tuple[str, ...]) -> Step:
        parts = _header(node) or (node,)
        return Step(self._cell, node, parts, loops, self._behind(parts))

    def _behind(self, parts: Iterable[ast.AST]) -> frozenset[str]:
        found: set[str] = set()
        waiting = set().union(*map(syntax.mentions, parts))
        while waiting:
            fresh = set(self._functions.get(waiting.pop(), ())) - found
            found |= fresh
            waiting |= fresh
        return frozenset(found)


_PLAIN = (
    *(ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef),
    *(ast.Pass, ast.Break, ast.Continue, ast.Global),
)


def _header(node: ast.stmt) -> tuple[ast.AST, ...]:
    match node:
        case ast.For(target, values):
            return values, target
        case ast.If(test) | ast.While(test):
            return (test,)
        case ast.With(items):
            return tuple(items)
        case ast.Try():
            return (ast.Pass(),)
    return ()


def _copied_clauses(node: ast.stmt) -> list[ast.ExceptHandler]:
    if not isinstance(node, ast.Try):
        return []
    node.handlers = [copy.copy(each) for each in node.handlers]
    return node.handlers


def _loop_names(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.For):
        yield from (each.id for each in ast.walk(node.target) if isinstance(each, ast.Name))


def _pairs(node: ast.stmt) -> list[ast.stmt]:
    """`a, b = f(X_test), g(y_test)` as two statements, so that one can be skipped."""
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values):
            names = [syntax.root(each) for each in targets]
            swaps = any(syntax.mentions(v) & {*names[:n]} for n, v in enumerate(values))
            if not (swaps or any(isinstance(each, ast.Starred) for each in [*targets, *values])):
                pairs = zip(targets, values, strict=True)
                return [ast.copy_location(ast.Assign([t], v), node) for t, v in pairs]
    return []


def _written(cell: Cell, node: ast.stmt) -> set[str]:
    # Inside a loop, so that a `break` compiles.
    loop = ast.copy_location(ast.While(ast.Name(TRACER, ast.Load()), [node], []), node)
    return set(writes(cell.compile(loop)))


def _tell(method: str, number: int) -> ast.Call:
    tracer = ast.Name(TRACER, ast.Load())
    return ast.Call(ast.Attribute(tracer, method, ast.Load()), [ast.Constant(number)], [])
