"""A cell of training code, as a function model that runs once per fold."""

import ast
import inspect
import linecache
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from types import CodeType
from typing import Any

from sklearn.exceptions import NotFittedError

from ...common.errors import InputError
from ...common.types import Array, Rows
from ...common.words import listing
from ...models.prediction import PredictionError
from .namespace_guard import Gate, fresh, fresh_scope
from .source import Cell, reads, writes

_PER_FOLD = ("X_train", "y_train", "X_test", "y_test", "y_pred")
_NO_ANSWERS = "There is no y_test: a model that sees the answers gets a score that means nothing."


def is_training_code(cell: Cell) -> bool:
    return "X_test" in reads(cell.compile(*cell.statements))


@dataclass(eq=False)
class TrainingCode:
    cell: Cell
    skipped: list[int]  # Places of the statements that need y_test.
    result: int | None  # Place of the expression that is the prediction if y_pred is not set.
    admitted: dict[str, Any]
    allowed: dict[str, Any]
    barred: dict[str, tuple[str, str]]
    seed: int

    @classmethod
    def read(
        cls,
        cell: Cell,
        namespace: Mapping[str, Any],
        allowed: dict[str, Any],
        n_rows: int,
        seed: int,
    ) -> "TrainingCode":
        """Find the cell's prediction, and admit or bar each variable that it reads."""
        gate = Gate(namespace, n_rows, allowed)
        _refuse_own_split(cell, gate)
        skipped, result = _find_prediction(cell)
        code = cls(cell, skipped, result, {}, allowed, {}, seed)
        # A formula such as "y ~ np.log(x)" names variables inside a string.
        texts = [
            n.value
            for n in ast.walk(ast.Module(cell.statements, []))
            if isinstance(n, ast.Constant)
        ]
        in_texts = {
            word for text in texts if "~" in str(text) for word in re.findall(r"\w+", str(text))
        }
        for name in {*reads(code.__code__), *in_texts} - {*_PER_FOLD, *allowed}:
            if objection := gate.objection(name):
                code.barred[name] = objection
            elif name in namespace:
                code.admitted[name] = fresh(namespace[name], seed)
        return code

    @property
    def __code__(self) -> CodeType:
        kept = [s for place, s in enumerate(self.cell.statements) if place not in self.skipped]
        return self.cell.compile(*kept)

    @property
    def __signature__(self) -> inspect.Signature:
        """It takes weights only if it reads them."""
        found = list(inspect.signature(self.__call__).parameters.values())
        return inspect.Signature(found if "sample_weight" in reads(self.__code__) else found[:3])

    @property
    def notice(self) -> str:
        statements = [self.cell.statements[place] for place in self.skipped]
        lines = [f"  line {s.lineno}: {ast.unparse(s).splitlines()[0]}" for s in statements]
        return (
            "\n".join(
                ["Skipped, because the report scores the folds and there is no y_test:", *lines]
            )
            if lines
            else ""
        )

    def __call__(
        self, X_train: Rows, y_train: Any, X_test: Rows, sample_weight: Array | None = None
    ) -> Any:
        """Run the cell for one fold, in a scope of its own."""
        cell, value = self.cell, None
        lines = cell.source.splitlines(keepends=True)  # For tracebacks in a worker.
        linecache.cache.setdefault(cell.filename, (len(cell.source), None, lines, cell.filename))
        scope = _Scope(self.barred)
        scope |= {"__name__": "__main__", "display": print}
        scope |= fresh_scope(self.admitted, self.allowed, self.seed)
        scope |= {"X_train": X_train, "y_train": y_train, "X_test": X_test}
        if sample_weight is not None:
            scope["sample_weight"] = sample_weight
        try:
            for place, statement in enumerate(cell.statements):
                if place == self.result and isinstance(statement, ast.Expr):
                    value = eval(cell.compile_value(statement), scope)
                elif place not in self.skipped:
                    exec(cell.compile(statement), scope)
        except NotFittedError as error:
            error.add_note("The notebook's estimators arrive unfitted. Fit this one in the cell.")
            raise
        finally:
            if scope.refusal:  # Even if the cell caught it.
                raise scope.refusal from None
        if "y_pred" not in scope and self.result is None:
            raise PredictionError("This fold did not assign y_pred. Assign it on every path.")
        return scope.get("y_pred", value)


class _Scope(dict[str, Any]):
    """A fold's variables. Python asks `__missing__` for a name that the cell has not set."""

    def __init__(self, barred: dict[str, tuple[str, str]]) -> None:
        self._barred = barred
        self.refusal: InputError | None = None

    def __missing__(self, name: str) -> Any:
        if name not in self._barred:
            raise KeyError(name)
        self.refusal = _refusal(sys._getframe(1).f_lineno, name, *self._barred[name])
        raise self.refusal


def _refusal(line: int, name: str, culprit: str, kind: str) -> InputError:
    through = "" if culprit == name else f", through {name},"
    return InputError(
        f"On line {line} the cell{through} reads the notebook's {culprit!r} ({kind}), which may "
        "have seen the test rows. Work from X_train, y_train and X_test. For a lookup table or "
        f"a pretrained model, add --allow {culprit}."
    )


def _refuse_own_split(cell: Cell, gate: Gate) -> None:
    for statement in cell.statements:
        code = cell.compile(statement)
        if "y_test" in writes(code):
            sources = [n for n in reads(code) if n not in _PER_FOLD and gate.objection(n)]
            origin = f" from the notebook's {listing(map(repr, sources))}" if sources else ""
            raise InputError(
                f"On line {statement.lineno} the cell makes its own test set{origin}. Delete that "
                "line: each fold comes with X_train, y_train and X_test."
            )


def _find_prediction(cell: Cell) -> tuple[list[int], int | None]:
    """The statements that depend on y_test, and the last expression that could be a prediction."""
    tainted, skipped = {"y_test"}, []
    assignment = expression = None
    seen_test_rows = False
    statements = cell.statements
    for place, statement in enumerate(statements):
        code = cell.compile(statement)
        assignment = place if "y_pred" in writes(code) else assignment
        if tainted.intersection(reads(code)):
            skipped.append(place)
            tainted.update(writes(code))
            continue
        tainted.difference_update(writes(code))
        seen_test_rows = seen_test_rows or "X_test" in reads(code)
        if seen_test_rows and isinstance(statement, ast.Expr) and not _only_shows(statement):
            expression = place
    prediction = expression if assignment is None else assignment
    if skipped and (prediction is None or skipped[0] <= prediction):
        nodes = ast.walk(statements[skipped[0]])
        line = min(n.lineno for n in nodes if isinstance(n, ast.Name) and n.id == "y_test")
        raise InputError(
            f"On line {line} the cell reads y_test before it has a prediction. {_NO_ANSWERS} "
            "Assign y_pred first; for early stopping, split X_train and y_train."
        )
    if prediction is None:
        raise InputError(
            "The cell reads X_test but gives no prediction. Assign it to y_pred, or end the cell "
            "with an expression such as model.predict(X_test)."
        )
    return skipped, expression


def _only_shows(statement: ast.Expr) -> bool:
    return ast.unparse(statement).startswith(("print(", "display(", "plt."))
