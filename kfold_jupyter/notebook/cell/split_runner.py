"""A cell whose own `train_test_split` returns the fold."""

import ast
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.generators import Generators
from ...common.isolation import capture_output
from ...common.types import Array, Rows
from ...data.dataset import Dataset
from ...data.table import take_rows
from ...models.function_model import FoldRows
from . import syntax
from .fold_runner import FoldRunner, as_a_fold
from .own_split import OwnSplit
from .parts import prepared, rows_of, withholding
from .preview import columns_of, preview
from .served import Bunch, Layout, View, is_same, length_of
from .source import writes
from .tracer import Tracer
from .variables import Variables
from .withheld import Reason


class SplitRunner(FoldRunner):
    """The lines above the split run on the whole table, with made-up targets in the test rows."""

    prepares_itself = True

    def __init__(
        self, split: OwnSplit, variables: Variables, data: Dataset, prepare: bool, quiet: bool
    ) -> None:
        super().__init__(split.cell, variables, data, quiet)
        self._split, self._prepare = split, prepare
        self._test_names = {name for place in split.places for name in split.names(place)[1::2]}
        # For each statement above the split that loads the table anew, the views of what it loads.
        self._loaded: dict[int, dict[str, View | Bunch]] = {}
        self._seen = preview(split, data, self._preview)
        self.columns = self._seen.columns
        self.own_target = split.target_expression or self.own_target

    def _run(
        self,
        X_train: Rows,
        y_train: Any,
        X_test: Rows,
        fold: FoldRows | None,
        extras: dict[str, Any],
    ) -> tuple[Tracer, Any]:
        layout = self._layout(fold, y_train)
        assert fold
        layout, test = self._with_test_rows(layout, fold, X_test)
        tracer = self._tracer(layout, len(fold.train), len(test))
        tracer.scope |= extras
        arrays, withheld = self._above(tracer, layout), list(self._seen.withheld)
        if any(length_of(each) != len(layout.rows) for each in arrays):
            raise InputError(
                "The lines above the split change the rows. Move those to an earlier cell."
            )
        if self._prepare and columns_of(arrays[0]):
            target, seed = self.data.target, self.variables.seed
            y = target.labels(target.values[layout.donors])
            arrays[0] = prepared(arrays[0], y, fold.train, target.task, list(withheld[0]), seed)
            withheld[0] = dict(enumerate(withheld[0].values()))
        tracer.whole = dict(self._seen.whole)
        for place in range(self._split.places[0], len(self.cell.statements)):
            if place in self._split.places:
                _bind(tracer, self._split.names(place), arrays, withheld, fold.train, test)
            else:
                tracer.run(place)
        return tracer, rows_of(self._target_among(arrays, withheld), fold.train)

    def _above(self, tracer: Tracer, layout: Layout) -> list[Any]:
        """Run the lines above the split, and return its arguments."""
        tracer.is_above_split, derived = True, set(self.variables.served)
        for place, statement in enumerate(self._split.above):
            tracer.run(place)
            written, is_derived = (
                writes(self.cell.compile(statement)),
                syntax.mentions(statement) & derived,
            )
            if place not in self._loaded:
                views = ((n, self.variables.matcher.view_of(tracer.scope.get(n))) for n in written)
                self._loaded[place] = {} if is_derived else {n: view for n, view in views if view}
            for name, view in self._loaded[place].items():
                tracer.scope[name] = view.serve(tracer.scope[name], layout)
            if is_derived or self._loaded[place]:
                derived.update(written)
                tracer.whole |= dict.fromkeys(written, Reason.WHOLE)
        tracer.is_above_split = False
        arguments = ast.Tuple(self._split.arguments, ast.Load())
        return list(tracer.scope.evaluate(ast.copy_location(arguments, self._split.statement())))

    def _preview(self, layout: Layout) -> tuple[list[Any], dict[str, Any], set[str]]:
        with capture_output(), Generators(self.variables.seed).for_own_code(), as_a_fold():
            tracer = self._tracer(layout, -2, -2)
            return self._above(tracer, layout), tracer.scope, {*self._views}

    @property
    def _views(self) -> dict[str, View | Bunch]:
        found = {name: view for name, (view, _) in self.variables.served.items()}
        return found | {n: view for views in self._loaded.values() for n, view in views.items()}

    def _with_test_rows(self, layout: Layout, fold: FoldRows, X_test: Rows) -> tuple[Layout, Array]:
        """Rows that are not the table's own, as a refit or a study has, go at its end."""
        data, n_new = self.data, X_test.shape[0]
        given = self.columns or {*data.features, *data.row_ids}
        names = [name for name in data.table.names if name in given]
        new = pd.DataFrame(X_test).set_axis(names, axis=1) if data.table.tabular else X_test
        if fold.test is not None and n_new == len(fold.test):
            own = take_rows(data.select(names), fold.test)
            if is_same(pd.DataFrame(own) if data.table.tabular else own, new):
                return layout, fold.test
        if not all(v.is_exact or n in self._split.extra_arrays for n, v in self._views.items()):
            raise InputError(
                "The cell reads a frame with more columns than the table on the %%kfold line, and "
                "new rows would lack those. Name that frame on the line."
            )
        fillers = np.resize(layout.donors, n_new)
        longer = Layout(np.append(layout.rows, fillers), np.append(layout.donors, fillers), new)
        return longer, len(data) + np.arange(n_new)

    def _target_among(self, arrays: list[Any], withheld: list[dict[int, Reason]]) -> Any:
        """An array that holds nothing else, or else a frame's column."""
        columns = []
        for array, reasons in zip(arrays, withheld, strict=True):
            parts = columns_of(array) if reasons else []
            if parts and len(parts) == len(reasons):
                return array
            columns += [parts[place] for place, why in reasons.items() if why is Reason.TARGET]
        return next((each for each in columns if each.name == self.data.target.name), columns[0])


def _bind(
    tracer: Tracer,
    names: list[str],
    arrays: list[Any],
    withheld: list[dict[int, Reason]],
    train: Array,
    test: Array,
) -> None:
    trains, tests, learnt = {}, {}, set()
    for array, columns, first, second in zip(
        arrays, withheld, names[::2], names[1::2], strict=True
    ):
        trains[first], tests[second] = rows_of(array, train), rows_of(array, test)
        if columns:
            tests[second] = withholding(rows_of(array, train), tests[second], columns, second)
            learnt.add(first)
    tracer.start(trains, tests, learnt)
