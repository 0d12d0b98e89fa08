"""A cell of training code, and what it may have of the notebook's variables."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from ...common.errors import InputError
from ...common.words import listing, show
from ...data.dataset import Dataset
from ...models.prefitted import target_lookups
from . import syntax
from .fold_runner import FoldRunner
from .namespace_guard import Gate, fresh
from .own_split import GIVEN, OwnSplit, fits_inside, splits_in
from .served import length_of
from .source import Cell, is_magic, reads, writes
from .split_runner import SplitRunner
from .variables import PER_FOLD, Variables

_ADDS = ("append", "extend", "add", "update", "insert", "setdefault")


def is_training_code(cell: Cell, namespace: Mapping[str, Any]) -> bool:
    """A cell that fits or predicts is never a list of models, or another model would be scored."""
    if "X_test" in reads(cell.compile(*cell.statements)) or splits_in(cell, namespace):
        return True
    defined = {s.name: s for s in cell.statements if isinstance(s, ast.FunctionDef)}
    for statement in cell.statements:
        for call in syntax.calls(statement):
            name, is_method = syntax.called(call), isinstance(call.func, ast.Attribute)
            if is_method and (call in syntax.fits(call) or syntax.PREDICTS.fullmatch(name)):
                return True
            if not is_method and fits_inside(name, defined, namespace):
                return True
    return False


@dataclass(eq=False)
class TrainingCode:
    """The cell with the notebook's variables as they were. `for_table` makes it a function."""

    cell: Cell
    split: OwnSplit | None
    seed: int
    quiet: bool
    allowed: dict[str, Any]
    admitted: dict[str, Any] = field(default_factory=dict)
    barred: dict[str, tuple[str, str]] = field(default_factory=dict)
    tables: dict[str, Any] = field(
        default_factory=dict
    )  # Barred, unless they prove to be the data.

    @classmethod
    def read(
        cls,
        cell: Cell,
        namespace: Mapping[str, Any],
        allowed: dict[str, Any],
        n_rows: int,
        seed: int,
        quiet: bool,
    ) -> "TrainingCode":
        code = cls(cell, OwnSplit.of(cell, namespace), seed, quiet, allowed)
        if code.split:
            code.split.refuse_fits(namespace)
        gate = Gate(namespace, n_rows, allowed)
        for name in code._names_read() - {*GIVEN, *PER_FOLD, "y_pred", *allowed}:
            if objection := gate.objection(name):
                code.barred[name] = objection
                value = namespace[name]
                if isinstance(value, dict) or length_of(value) > 0:
                    code.tables[name] = value
            elif name in namespace:
                code.admitted[name] = fresh(namespace[name], seed)
        return code

    def run_magics(self, namespace: dict[str, Any]) -> None:
        """Lines such as `%matplotlib inline` are for the kernel, and run there once."""
        for statement in filter(is_magic, self.cell.statements):
            if "'timeit'" not in ast.unparse(statement):
                exec(self.cell.compile(statement), namespace)

    def for_table(self, data: Dataset, prepare: bool) -> FoldRunner:
        for name, column in target_lookups(self.admitted, data):
            raise InputError(
                f"The cell reads the notebook's {name!r}, which holds the target's mean for each "
                f"{show(column)} over all rows, the held-out ones included. Compute it in the "
                "cell, from the training rows."
            )
        variables = Variables.of(self, data)
        if self.split is None:
            return FoldRunner(self.cell, variables, data, self.quiet)
        return SplitRunner(self.split, variables, data, prepare, self.quiet)

    def __call__(self, X_train: Any, y_train: Any, X_test: Any) -> Any:
        raise InputError("A cell of training code runs only through %%kfold, or its result.")

    @property
    def __code__(self) -> CodeType:
        return self.cell.compile(*self.cell.statements)

    @property
    def notices(self) -> Iterator[str]:
        yield from self.split.notices if self.split else ()
        changed = set()
        for node in ast.walk(ast.Module(self.cell.statements, [])):
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _ADDS:
                    changed.add(name)
                case ast.Subscript(ast.Name(name), ctx=ast.Store()):
                    changed.add(name)
        kept = [
            n
            for n in sorted(changed - {*writes(self.__code__)})
            if isinstance(self.admitted.get(n), list | dict | set)
        ]
        if kept:
            yield (
                f"Each fold works on its own copy of {listing(map(repr, kept))}, so the notebook's "
                "stays as it is. Add -o result, and find each fold's figures in result.scores and "
                "result.predictions."
            )

    def _names_read(self) -> set[str]:
        # A formula such as "y ~ np.log(x)" names variables inside a string.
        nodes = ast.walk(ast.Module(self.cell.statements, []))
        formulas = [
            str(n.value) for n in nodes if isinstance(n, ast.Constant) and "~" in str(n.value)
        ]
        return {*reads(self.__code__), *re.findall(r"\w+", " ".join(formulas))}
