"""A cell of training code as a function of one fold."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from ...common.errors import InputError
from ...common.types import Array, Rows
from ...data.dataset import Dataset
from ...models.function_model import FoldRows
from ...models.prediction import PredictionError
from .outputs import Reader
from .records import Y_PRED
from .served import Layout, is_same
from .source import Cell, reads, writes
from .steps import program
from .tracer import Tracer
from .variables import Variables
from .withheld import Reason, Source, blanks


class FoldRunner:
    """For a cell without a split of its own, which is given X_train, y_train and X_test."""

    takes_fold = True
    own_target = "np.log(df.price)"  # An example, for a remedy.

    def __init__(self, cell: Cell, variables: Variables, data: Dataset, quiet: bool) -> None:
        self.cell, self.variables, self.data, self._quiet = cell, variables, data, quiet
        self.allowed = variables.allowed
        self._test_names = {"X_test", "y_test"}
        self._reads = set(reads(self.__code__))

    @property
    def __code__(self) -> CodeType:
        return self.cell.compile(*self.cell.statements)

    @property
    def __signature__(self) -> inspect.Signature:
        """It takes weights only if it has a use for them."""
        found = list(inspect.signature(self.__call__).parameters.values())
        return inspect.Signature(found if "sample_weight" in self.cell.source else found[:3])

    def __call__(
        self,
        X_train: Rows,
        y_train: Any,
        X_test: Rows,
        sample_weight: Array | None = None,
        fold: FoldRows | None = None,
    ) -> Any:
        self.cell.show_in_tracebacks()
        with as_a_fold():
            tracer, shadow = self._run(
                X_train, y_train, X_test, fold, self._extras(fold, sample_weight)
            )
        if tracer.lines_skipped and fold and fold.number == 1 and not self._quiet:
            lines = (f"  line {n}: {text}" for n, text in sorted(tracer.lines_skipped.items()))
            print("Skipped, since the report scores and draws the folds:", *lines, sep="\n")
        if not (chosen := tracer.predictions()):
            raise PredictionError(self._no_prediction())
        labels, classes = np.asarray(y_train).ravel(), self.data.target.classes
        reader = Reader(X_test.shape[0], labels, classes, shadow, self.own_target)
        return reader.outputs(chosen, tracer.records.all)

    def _run(
        self,
        X_train: Rows,
        y_train: Any,
        X_test: Rows,
        fold: FoldRows | None,
        extras: dict[str, Any],
    ) -> tuple[Tracer, Any]:
        """Also the training targets, as the cell was given them."""
        layout = self._layout(fold, y_train) if self.variables.served else None
        tracer, shadow = self._tracer(layout, len(y_train), X_test.shape[0]), y_train.copy()
        tracer.scope |= extras
        y_test: Any = blanks(X_test.shape[0], Source(shadow, "'y_test'"))
        if isinstance(y_train, pd.Series):
            y_test = pd.Series(y_test, getattr(X_test, "index", None), name=y_train.name)
        train, test = {"X_train": X_train, "y_train": y_train}, {"X_test": X_test, "y_test": y_test}
        tracer.start(train, test, {"y_train"})
        for place in range(len(self.cell.statements)):
            tracer.run(place)
        return tracer, shadow

    def _tracer(self, layout: Layout | None, n_train: int, n_test: int) -> Tracer:
        watched = frozenset([*self._test_names, Y_PRED, *self.variables.served])
        tracer = Tracer(program(self.cell, watched), self.variables.scope(layout), n_train, n_test)
        tracer.whole = dict.fromkeys(self.variables.served, Reason.WHOLE)
        return tracer

    def _layout(self, fold: FoldRows | None, y_train: Any) -> Layout:
        """The whole table, in which every other row has the target of some training row."""
        if fold is None or len(fold.train) != len(y_train):
            raise InputError("This cell works on its own table. For other rows, run it on those.")
        target, own = self.data.target, fold.train
        if not is_same(target.labels(target.values[own]), given := np.asarray(y_train).ravel()):
            # A permutation test has shuffled them.
            levels, first = np.unique(target.labels(target.values), return_index=True)
            own = first[np.searchsorted(levels, given)]
        donors = np.resize(own, len(self.data))
        donors[fold.train] = own
        return Layout(np.arange(len(self.data)), donors)

    def _extras(self, fold: FoldRows | None, sample_weight: Array | None) -> dict[str, Any]:
        found: dict[str, Any] = {} if sample_weight is None else {"sample_weight": sample_weight}
        if fold is None:
            return found
        for role, joined in (("groups", self.data.groups), ("time", self.data.times)):
            if joined is not None and f"{role}_train" in self._reads:
                values = self._own_values(role) if len(self.data.roles[role]) == 1 else None
                column = pd.Series(joined if values is None else values, self.data.table.index)
                found[f"{role}_train"] = column.take(fold.train)
        return found | {"fold": fold.number}

    def _own_values(self, role: str) -> Any:
        data, (part,) = self.data, self.data.roles[role]
        if role == "time" and part.read:
            return part.read.values
        if isinstance(part.given, str) and not data.given.has(part.given):
            return None  # Duplicates have no names.
        return data.given.vector(part.given, role)[0].take(data.positions).array

    def _no_prediction(self) -> str:
        if Y_PRED in writes(self.__code__):
            return "This fold did not assign y_pred. Assign it on every path."
        return (
            "The cell trains, but gives no prediction for the test rows. Assign it to y_pred, as "
            "in y_pred = model.predict(X_test). To score a model as it is, leave out the fit."
        )


@contextmanager
def as_a_fold() -> Iterator[None]:
    """Close the figures that the cell's functions open, and explain an estimator's lost fit."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    before = set(pyplot.get_fignums()) if pyplot else set()
    try:
        yield
    except NotFittedError as error:
        error.add_note("The notebook's estimators arrive unfitted. Fit this one in the cell.")
        raise
    finally:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            for number in set(pyplot.get_fignums()) - before:
                pyplot.close(number)
