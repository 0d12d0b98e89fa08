"""Follow each of a cell's values back to the test rows, and to the model that predicted it."""

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from ...common.sklearn_compat import estimator_type
from ...models.introspect import is_estimator, last_step
from ...models.naming import estimator_name
from ...models.prefitted import FITS
from . import syntax
from .scope import Scope
from .served import length_of
from .steps import Step
from .withheld import blank_column

_MOVES_ROWS = {"sort_values", "sort_index", "sample", "sort", "sorted", "shuffle", "permutation"}
_HARDENS = {"round", "rint", "argmax", "max", "where", "idxmax", "int"}
_PREDICT_NO_TARGET = ("clusterer", "outlier_detector", "density_estimator")


@dataclass(frozen=True)
class Trace:
    """Where a value comes from."""

    tested: bool = False  # From the test rows.
    learnt: bool = False  # From the training targets.
    # A token for each place where the two met on its way: mostly a fitted model's prediction.
    owners: frozenset[Any] = frozenset()
    is_soft: bool = False  # Probabilities or decision values.
    is_raw: bool = False  # Just as a `predict` method gave it.
    order: Any = None  # The test row of each of its rows, if they were moved. False if unknown.


class Lineage:
    def __init__(self, scope: Scope, n_train: int, n_test: int) -> None:
        self._scope, self._n_train, self.n_test = scope, n_train, n_test
        self.traces: dict[str, Trace] = {}
        self.index: pd.Index | None = None  # Of the test rows.
        self.models: dict[Any, Any] = {}  # By owner. They stay alive, so that ids stay apart.
        self._fits: Counter[str] = Counter()
        self._columns: dict[str, dict[Any, Trace]] = {}  # A frame may hold several models' output.

    def is_tested(self, node: ast.AST) -> bool:
        return any(self.traces[name].tested for name in syntax.mentions(node) & self.traces.keys())

    def is_predicted(self, trace: Trace) -> bool:
        return not trace.owners.isdisjoint(self.models)

    def predicting(self, calls: list[ast.Call], or_scoring: bool = False) -> Iterator[ast.Call]:
        """The calls in which a model predicts the test rows."""
        for call in calls:
            name = syntax.called(call)
            if isinstance(call.func, ast.Attribute):
                predicts = syntax.PREDICTS.fullmatch(name) or (or_scoring and name == "score")
            else:
                predicts = is_network(self._scope.get(name))
            if predicts and any(map(self.is_tested, [*call.args, *call.keywords])):
                yield call

    def owner_of(self, call: ast.Call) -> Any:
        """The same for all calls on one fitted model. None for one that predicts no target."""
        holder = call.func.value if isinstance(call.func, ast.Attribute) else call.func
        while isinstance(holder, ast.Call) and FITS.fullmatch(syntax.called(holder)):
            holder = getattr(holder.func, "value", holder.func)
        if self._scope.can_look_up(holder):
            return self.owner_for(self._scope.evaluate(holder), syntax.root(holder))
        name = syntax.called(holder) if isinstance(holder, ast.Call) else ""
        self.models[owner := object()] = name if name[:1].isupper() else ""
        return owner

    def owner_for(self, model: Any, variable: str) -> Any:
        if is_estimator(model) and estimator_type(last_step(model)) in _PREDICT_NO_TARGET:
            return None
        self.models[owner := (id(model), self._fits[variable])] = model
        return owner

    def model_name(self, trace: Trace) -> str:
        """The class of the one model behind a value, if there is just one."""
        found = [self.models[owner] for owner in trace.owners if owner in self.models]
        model = found[0] if len(found) == 1 else ""
        return model if isinstance(model, str) else estimator_name(model)

    def trace_of(self, node: ast.AST, names: set[str], calls: list[ast.Call]) -> Trace:
        parts = {name: self._parts_read(node, name) for name in sorted(names & self.traces.keys())}
        known = [trace for each in parts.values() for trace in each]
        learnt = any(each.learnt for each in known)
        if not any(each.tested for each in known):
            return Trace(learnt=learnt)
        predicting = list(self.predicting(calls))
        made = frozenset(map(self.owner_of, predicting)) - {None}
        # What a model was given is its input, and no longer a prediction.
        beside = names.difference(*map(syntax.mentions, predicting)) & self.traces.keys()
        owners = made.union(*(each.owners for name in beside for each in parts[name]))
        words = set(map(syntax.called, calls))
        is_soft = bool(words & syntax.GIVES_SCORES) or any(each.is_soft for each in known)
        hardens = words & _HARDENS or any(isinstance(n, ast.Compare) for n in ast.walk(node))
        order = next((each.order for each in known if each.order is not None), None)
        if any(syntax.called(call) in _MOVES_ROWS and self.is_tested(call) for call in calls):
            order = False
        value = getattr(node, "value", node) if isinstance(node, ast.stmt) else node
        return Trace(
            tested=True,
            learnt=learnt or bool(made),
            owners=owners or frozenset([object()] if learnt else []),
            is_soft=is_soft and not hardens,
            is_raw=value in predicting or (isinstance(value, ast.Name) and known[0].is_raw),
            order=order,
        )

    def _parts_read(self, node: ast.AST, name: str) -> list[Trace]:
        """The traces of a frame's columns, if nothing else of it is read. Else the variable's."""
        columns, whole = self._columns.get(name), self.traces[name]
        keys = syntax.keys_read(node, name) if columns else []
        if not (columns and keys and all(key in columns for key in keys)):
            return [whole]
        return [replace(columns[key], order=whole.order) for key in keys]

    def follow(self, step: Step) -> Trace:
        """After a statement, or before a block, pass on the traces. Returns that of its input."""
        for call in step.calls:
            if FITS.fullmatch(syntax.called(call)) or syntax.called(call) == "set_params":
                self._fits[syntax.root(call)] += 1
        trace = self.trace_of(step.parts[0], step.mentions, step.calls)
        columns = {
            key: self.trace_of(part, syntax.mentions(part), syntax.calls(part))
            for key, part in syntax.columns_set(step.node).items()
            if trace.tested
        }
        for name in step.writes | step.changes:
            value, before = self._scope.get(name), self.traces.get(name, Trace())
            others = self._columns.pop(name, {})
            if columns and isinstance(value, pd.DataFrame):
                self._columns[name] = ({} if name in step.writes else others) | columns
            if isinstance(value, ModuleType):
                continue
            if name in step.changes and (hasattr(value, "fit") or is_network(value)):
                self.traces[name] = replace(before, learnt=before.learnt or trace.learnt)
            elif length_of(value) == self._n_train != self.n_test:
                self.traces[name] = Trace(learnt=trace.learnt)
            else:
                kept = before.owners if name in step.changes and _is_container(value) else ()
                self.traces[name] = self.in_order(
                    replace(trace, owners=trace.owners.union(kept)), value
                )
        return trace

    def in_order(self, trace: Trace, value: Any) -> Trace:
        """With the order that the value's own rows show, if they show one."""
        if not (trace.tested and hasattr(value, "iloc") and length_of(value) == self.n_test):
            return trace
        if (column := blank_column(value)) is not None:
            order = np.array([each.row for each in column])
        elif self.index is None or not _holds_labels(value.index, self.index):
            return trace
        elif value.index.equals(self.index):
            return replace(trace, order=None)
        elif not self.index.is_unique:
            return replace(trace, order=False)
        else:
            order = self.index.get_indexer(value.index)
        return replace(trace, order=None if (np.diff(order) == 1).all() else order)


def is_network(value: Any) -> bool:
    """A torch module with weights, as against a loss."""
    is_module = hasattr(value, "forward") and hasattr(value, "parameters")
    return is_module and not isinstance(value, type) and any(True for _ in value.parameters())


def _is_container(value: Any) -> bool:
    return isinstance(value, dict | list | pd.DataFrame)


def _holds_labels(index: pd.Index, labels: pd.Index) -> bool:
    is_renumbered = index.equals(pd.RangeIndex(len(index)))
    return not is_renumbered and index.nlevels == labels.nlevels and bool(labels.isin(index).all())
