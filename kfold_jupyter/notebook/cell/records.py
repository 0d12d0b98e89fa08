"""The values in a cell that could be predictions, and the choice among them."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from ...models.function_model import MOST_OUTPUTS
from ...models.introspect import is_estimator
from ...models.naming import estimator_name, value_text
from . import syntax
from .lineage import Lineage, Trace
from .scope import Scope
from .served import as_array, length_of
from .steps import VALUE, Step
from .withheld import Cause

Y_PRED = "y_pred"


@dataclass(eq=False)
class Record:
    """A value with a row for each test row."""

    value: Any
    trace: Trace
    line: int
    variable: str
    label: str = ""  # Its key in a dict, or what the loops around it were at.
    model: str = ""  # The class that predicted it.
    shadow: Any = None  # The training side of the truth that it was scored against.
    is_scored: bool = False
    is_used: bool = False  # Another such value was made from it.

    @property
    def place(self) -> str:
        return self.variable or f"line {self.line}"

    def names(self) -> Iterator[str]:
        """From the shortest to the most telling."""
        yield (first := self.label or self.model or self.place)
        yield f"{first} ({(self.label and self.model) or self.place})"
        yield f"{first} (line {self.line})"


class Records:
    def __init__(self, scope: Scope, lineage: Lineage) -> None:
        self._scope, self._lineage = scope, lineage
        self.all: list[Record] = []
        self.lost: list[Cause] = []  # Why something that the cell scored is not among them.
        self._held_by: dict[str, list[Record]] = {}
        self._last_expression: list[Record] = []

    def follow(self, step: Step, trace: Trace) -> None:
        """Note what a statement has assigned, added to something, or given as its value."""
        value = self._scope.pop(VALUE, None)
        for name in step.writes - step.changes:
            self._held_by[name] = []
        if step.is_header or not (trace.tested or Y_PRED in step.writes | step.changes):
            return
        for name in step.writes | step.changes:
            held = self._scope.get(name)
            if name in step.writes or self.is_per_row(held):
                self._held_by[name] = self._note(step, name, held, trace)
            else:
                self._held_by.setdefault(name, []).extend(self._note_addition(step, name, held))
        if value is not None and not (syntax.only_shows(step.node) or hasattr(value, "fit")):
            found = self._note(step, "", value, trace)
            self._last_expression = found or [self.make(step, "", value, trace)]

    def make(self, step: Step, name: str, value: Any, trace: Trace, key: str = "") -> Record:
        trace, label = self._lineage.in_order(trace, value), key or self._loop_label(step)
        return Record(value, trace, step.node.lineno, name, label, self._lineage.model_name(trace))

    def use(self, names: set[str]) -> None:
        for name in names:
            for record in self._held_by.get(name, ()):
                record.is_used = True

    @property
    def are_listed(self) -> bool:
        """Whether a dict in `y_pred` says outright what is to be scored."""
        return isinstance(self._scope.get(Y_PRED), Mapping) and bool(self._held_by.get(Y_PRED))

    def chosen(self) -> list[Record]:
        """What the cell scored, its `y_pred`, and the last value of any other model."""
        held = self._held_by.get(Y_PRED, [])
        if self.are_listed:
            return held
        ends = [each for each in self.all if not (each.is_used or each.is_scored)]
        taken = [each for each in self.all if each.is_scored]
        taken += [e for e in ends if e.variable == Y_PRED and (e in held or not _is_filler(e))]
        if Y_PRED in self._scope and not (taken or held):  # To be told what is wrong with it.
            return [Record(self._scope[Y_PRED], Trace(), 0, Y_PRED)]
        loose = [e for e in ends if not any(e.trace.owners <= t.trace.owners for t in taken)]
        taken += [each for each in loose if self._lineage.is_predicted(each.trace)]
        by_hand = [each for each in loose if each.trace.owners]
        return sorted(taken, key=self.all.index) or self._last_expression or by_hand[-1:]

    def is_per_row(self, value: Any) -> bool:
        if length_of(value) != self._lineage.n_test or hasattr(value, "tocsr"):
            return False
        if isinstance(value, list | tuple):  # And not a list of several models' predictions.
            return np.ndim(as_array(value[0])) == 0 or len(value[0]) != len(value)
        if isinstance(value, pd.DataFrame) and any(dtype.kind != "f" for dtype in value.dtypes):
            return value.shape[1] == 1
        return bool(getattr(value, "ndim", 3) <= 2)

    def _note(self, step: Step, name: str, value: Any, trace: Trace) -> list[Record]:
        parts = {"": value} if self.is_per_row(value) else self._items(value)
        found = [self.make(step, name, each, trace, key) for key, each in parts.items()]
        feeds_a_model = any(self._lineage.predicting(step.calls))
        if feeds_a_model or (found and trace.order is not False):
            # Whatever is made from y_pred, it stays the prediction.
            self.use(step.mentions - ({Y_PRED} if name != Y_PRED and not feeds_a_model else set()))
        elif any(self._held_by.get(each) for each in step.mentions) and trace.order is False:
            return found if name == Y_PRED else []  # A sorted copy, for looking at.
        self.all += found
        return found

    def _note_addition(self, step: Step, name: str, container: Any) -> list[Record]:
        """One more item in a dict, a list or a frame."""
        names = step.mentions - (set() if hasattr(container, "iloc") else {name})
        trace = self._lineage.trace_of(step.node, names, step.calls)
        if isinstance(container, Mapping):
            known = {id(record.value) for record in self._held_by.get(name, ())}
            parts = {k: v for k, v in self._items(container).items() if id(v) not in known}
        else:
            parts = {"": container[-1]} if isinstance(container, list) and container else {}
        match step.node:
            case ast.Assign([ast.Subscript(_, ast.Constant(key))]) if hasattr(container, "iloc"):
                parts = {"": container[key]}
        found = [self.make(step, name, v, trace, k) for k, v in parts.items() if self.is_per_row(v)]
        self.use(names - {name, Y_PRED} if found else set())
        self.all += found
        return found

    def _items(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping | list | tuple) or len(value) > 10 * MOST_OUTPUTS:
            return {}
        items = value.items() if isinstance(value, Mapping) else enumerate(value, 1)
        return {str(key): each for key, each in items if self.is_per_row(each)}

    def _loop_label(self, step: Step) -> str:
        values = {name: self._scope.get(name) for name in step.loops}
        words = [value for value in values.values() if isinstance(value, str)]
        words = words or [estimator_name(value) for value in values.values() if is_estimator(value)]
        # Beside a name, i only counts.
        settings = {
            n: v
            for n, v in values.items()
            if isinstance(v, Number | None) and not (words and n == "i")
        }
        return ", ".join([*words, *(f"{name}={value_text(v)}" for name, v in settings.items())])


def _is_filler(record: Record) -> bool:
    """Such as the zeros that are there until the predictions are."""
    values = np.asarray(as_array(record.value)).ravel()
    return not record.trace.is_raw and len(pd.unique(values)) == 1
