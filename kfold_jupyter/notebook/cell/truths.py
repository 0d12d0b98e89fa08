"""Where a statement touches the held-out targets, and what it sets against them."""

import ast
import copy
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from . import syntax
from .lineage import Lineage, Trace
from .records import Y_PRED, Records
from .scope import Scope
from .scorings import (
    alters,
    as_prediction,
    is_display,
    is_sklearn,
    operands_of,
    unwrapped,
)
from .served import as_array, length_of
from .steps import Step
from .withheld import Cause, Reason, Source, blank_column, blanks, source_of

# These hold test features with optional labels, and predict as well without them.
_CONTAINERS = ("DMatrix", "QuantileDMatrix", "Pool")


class Truths:
    """The expressions in one statement that fetch held-out targets, if there are any."""

    def __init__(self, step: Step, scope: Scope, lineage: Lineage) -> None:
        self._step, self._scope, self._lineage = step, scope, lineage
        self._found: dict[ast.AST, Source] = {}
        tested = (n for n in step.uses & lineage.traces.keys() if lineage.traces[n].tested)
        if holders := {name for name in tested if _holds_blanks(scope.get(name))}:
            self._find(holders)

    def __bool__(self) -> bool:
        return bool(self._found)

    @property
    def cause(self) -> Cause:
        node, source = next(iter(self._found.items()))
        name = repr(ast.unparse(node)) if source.reason is Reason.TARGET else source.name
        return Cause(source.reason, self._step.node.lineno, name)

    def unlabelled(self) -> ast.Call | None:
        """For `dtest = DMatrix(X_test, y_test)`, the same call without the labels."""
        match self._step.node:
            case ast.Assign([ast.Name()], ast.Call() as call) if syntax.called(call) in _CONTAINERS:
                bare = copy.copy(call)
                bare.args = [each for each in call.args if not self.touch(each)]
                bare.keywords = [each for each in call.keywords if not self.touch(each)]
                return bare
        return None

    def tabulate(self) -> bool:
        """Make a frame of results, with blanks in each column that needs the targets."""
        node, columns = self._step.node, syntax.columns_set(self._step.node)
        if not (columns and self._step.writes and isinstance(node, ast.Assign)):
            return False
        leaf, source = next(iter(self._found.items()))
        targets = self._scope.evaluate(leaf) if isinstance(leaf, ast.expr) else None
        known = blank_column(targets)
        names: dict[ast.AST, str] = {}
        if known is None or len(known) != self._lineage.n_test:
            return False
        for place, part in enumerate(filter(self.touch, columns.values())):
            column: Any = blanks(len(known), replace(source, shadow=self._shadow(part)))
            column = column[[each.row for each in known]]
            if isinstance(targets, pd.Series) and part is leaf:
                column = pd.Series(column, targets.index)
            names[part] = f"__column{place}__"
            self._scope[names[part]] = column
        try:
            frame = self._scope.evaluate(syntax.swapped(node.value, names))
        except ValueError:  # A frame of scores, or of some of the rows.
            return False
        self._scope |= dict.fromkeys(self._step.writes, frame)
        return True

    def rebind(self) -> bool:
        """Targets that are only converted, recoded or rescaled stay targets. So does a column."""
        if not isinstance(node := self._step.node, ast.Assign) or len(node.targets) > 1:
            return False
        leaf, source = next(iter(self._found.items()))
        n_rows, shadow = self._lineage.n_test, self._shadow(node.value)
        column = blanks(n_rows, replace(source, shadow=shadow))
        match node.targets[0]:
            case ast.Subscript(ast.Name(name), ast.Constant(key)):
                frame = self._scope.get(name)
                if not isinstance(frame, pd.DataFrame) or len(frame) != n_rows:
                    return False
                known = blank_column(frame)
                frame[key] = column if known is None else column[[each.row for each in known]]
                return True
            case ast.Name(name) if shadow is not None and isinstance(leaf, ast.expr):
                old = self._scope.evaluate(leaf)
                is_series = (
                    isinstance(shadow, pd.Series) and hasattr(old, "iloc") and len(old) == n_rows
                )
                self._scope[name] = pd.Series(column, old.index) if is_series else column
                self._lineage.traces[name] = Trace(tested=True)
                return True
        return False

    def note_scores(self, records: Records, is_output: bool) -> None:
        """Whatever the statement sets against the held-out targets is a prediction."""
        nodes = (node for part in self._step.parts for node in ast.walk(part))
        for node in filter(self.touch, nodes):
            if is_output and not is_display(node):
                continue
            operands = operands_of(node)
            guesses = [e for e in operands if not self.touch(e) and self._lineage.is_tested(e)]
            answers = [e for e in operands if self.touch(e) and not self._needs_more(e)]
            for guess in guesses if answers else ():
                for truth, inner in unwrapped(answers[0], as_prediction(node, guess)):
                    self._note_score(records, node, inner, truth)

    def _note_score(
        self, records: Records, scoring: ast.AST, guess: ast.expr, truth: ast.expr
    ) -> None:
        names, line = syntax.mentions(guess), self._step.node.lineno
        if not self._scope.knows(guess) or alters(self._scope, scoring, guess):
            is_whole = self._scope.knows(truth) and not names & self._scope.skipped.keys()
            records.lost += [Cause(Reason.HIDDEN, line)] * is_whole
            return
        trace = self._lineage.trace_of(guess, names, syntax.calls(guess))
        is_metric = not isinstance(scoring, ast.Call) or is_sklearn(
            self._scope.get(syntax.root(scoring))
        )
        if not (trace.owners or is_metric or Y_PRED in names):
            return
        value = copy.copy(as_array(self._scope.evaluate(guess)))
        is_sure = self._lineage.is_predicted(trace) or Y_PRED in names
        if records.is_per_row(value) and (is_sure or not _may_be_features(value)):
            records.use(names)
            variable = syntax.root(guess) if syntax.is_lookup(guess) else ""
            record = records.make(self._step, variable, value, trace)
            records.all.append(replace(record, shadow=self._shadow(truth), is_scored=True))

    def _find(self, holders: set[str]) -> None:
        nodes = [each for part in self._step.parts for each in syntax.without_shapes(part)]
        for node in reversed(nodes):  # The shortest chain first.
            if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
                continue
            is_read = isinstance(node.ctx, ast.Load) and syntax.root(node) in holders
            if is_read and self._scope.can_look_up(node) and not self.touch(node):
                with suppress(LookupError, AttributeError):
                    if source := source_of(self._scope.evaluate(node)):
                        self._found[node] = source
        for name in holders & self._step.behind:
            if source := source_of(self._scope[name]):
                self._found[ast.Name(name, ast.Load())] = source

    def touch(self, node: ast.AST) -> bool:
        return any(each in self._found for each in ast.walk(node))

    def _on_shadows(self, node: ast.expr) -> Any:
        return syntax.swapped(node, {leaf: f"__shadow{n}__" for n, leaf in enumerate(self._found)})

    def _needs_more(self, node: ast.expr) -> bool:
        """Whether anything else of the test rows goes into it."""
        names = syntax.uses(self._on_shadows(node)) & self._lineage.traces.keys()
        return any(self._lineage.traces[name].tested for name in names)

    def _shadow(self, node: ast.expr) -> Any:
        """What an expression would be for the training targets, or None if that is unknown."""
        shadows = [source.shadow for source in self._found.values()]
        fits = (syntax.called(call) != "fit_transform" for call in syntax.fits(node))
        if self._needs_more(node) or any(fits) or not self._scope.knows(node):
            return None
        self._scope |= {f"__shadow{n}__": copy.deepcopy(each) for n, each in enumerate(shadows)}
        try:
            value = self._scope.evaluate(self._on_shadows(node))
        except Exception:  # It may count on the test rows' index or number.
            return None
        return value if length_of(value) == length_of(shadows[0]) > 0 else None


def _holds_blanks(value: Any) -> bool:
    return source_of(value) is not None or blank_column(value) is not None


def _may_be_features(value: Any) -> bool:
    """Several columns that are no probabilities."""
    values = np.asarray(value)
    if values.ndim == 1 or values.shape[1] == 1:
        return False
    return values.dtype.kind != "f" or not np.allclose(values.sum(axis=1), 1, atol=1e-3)
