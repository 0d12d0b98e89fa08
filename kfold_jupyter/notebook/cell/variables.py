"""The variables that each fold of a cell starts with."""

import ast
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...common.errors import InputError
from ...common.words import listing
from ...data.dataset import Dataset
from .namespace_guard import fresh_scope
from .scope import Scope
from .served import Bunch, Layout, Matcher, View
from .source import Cell, reads, writes

if TYPE_CHECKING:
    from .training_code import TrainingCode

PER_FOLD = ("fold", "groups_train", "time_train", "sample_weight")


@dataclass(frozen=True, eq=False)
class Variables:
    cell: Cell
    admitted: dict[str, Any]
    allowed: dict[str, Any]
    barred: dict[str, tuple[str, str]]
    served: dict[str, tuple[View | Bunch, Any]]  # The table, or parts of it, under these names.
    leftovers: list[str]  # The barred names that the cell reads before it sets them.
    matcher: Matcher
    seed: int

    @classmethod
    def of(cls, code: "TrainingCode", data: Dataset) -> "Variables":
        matcher, served = (
            Matcher(data, set(re.findall(r"\w+", code.cell.source)) | _texts(code.cell)),
            {},
        )
        extra, inherited = code.split.extra_arrays if code.split else set(), _read_first(code.cell)
        for name in code.tables.keys() & inherited:
            view = matcher.view_of(value := code.tables[name])
            # The frame that the table was taken from has more columns, and the target among them.
            is_parent = (
                isinstance(view, View) and bool(view.answers) and isinstance(value, pd.DataFrame)
            )
            if view and (view.is_exact or is_parent or name in extra):
                served[name] = view, value
        barred = {name: why for name, why in code.barred.items() if name not in served}
        leftovers = [name for name in inherited if name in barred]
        return cls(
            code.cell, code.admitted, code.allowed, barred, served, leftovers, matcher, code.seed
        )

    def scope(self, layout: Layout | None) -> Scope:
        scope = Scope(self.cell, self._refusal)
        scope |= {"__name__": "__main__", "display": print}
        scope |= fresh_scope(self.admitted, self.allowed, self.seed)
        if layout:
            scope |= {
                name: view.serve(value, layout) for name, (view, value) in self.served.items()
            }
        return scope

    def _refusal(self, line: int, name: str) -> InputError | None:
        if name not in self.barred:
            return None
        culprit, kind = self.barred[name]
        through = "" if culprit == name else f", through {name},"
        others = [repr(each) for each in self.leftovers if each != name]
        also = f" So may {listing(others)}." if others else ""
        return InputError(
            f"On line {line} the cell{through} reads the notebook's {culprit!r} ({kind}), which "
            f"may have seen the test rows.{also} Bring the lines that make it into this cell, "
            "below train_test_split; or name it on the %%kfold line if it is the data. For a "
            f"lookup table or a pretrained model, add --allow {culprit}."
        )


def _texts(cell: Cell) -> set[str]:
    nodes = ast.walk(ast.Module(cell.statements, []))
    return {
        each.value
        for each in nodes
        if isinstance(each, ast.Constant) and isinstance(each.value, str)
    }


def _read_first(cell: Cell) -> list[str]:
    found, bound = [], set[str]()
    for statement in cell.statements:
        code = cell.compile(statement)
        is_block = hasattr(statement, "body")
        found += [
            name
            for name in reads(code)
            if name not in bound and not (is_block and name in writes(code))
        ]
        bound.update(writes(code))
    return list(dict.fromkeys(found))
