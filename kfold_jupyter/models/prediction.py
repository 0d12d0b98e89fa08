"""Read what a model returns into values, or class codes with aligned probabilities."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..common.types import Array, Estimator, Rows
from ..common.words import listing, show

# These predict the class of highest probability, so one pass over the trees or neighbours
# gives both.
_VOTERS = frozenset(
    f"{name}Classifier" for name in ("RandomForest", "ExtraTrees", "DecisionTree", "KNeighbors")
)


CODES, LONE = "codes", "lone"


class PredictionError(ValueError):
    """A model returned something that is not one prediction per test row."""


class QuantitiesError(PredictionError):
    """A model predicted numbers that are not among the classes, as a regressor would."""


@dataclass(frozen=True)
class Prediction:
    """`proba` has a column per class. So has `decision`, or for two classes one for the last."""

    values: Array
    proba: Array | None = None
    decision: Array | None = None
    maybe_labels: bool = False  # Only 0.0 and 1.0, which could be labels or probabilities.
    assumed: str = ""  # CODES or LONE, if it was read by the sorted order of the classes.

    def take(self, rows: Any) -> "Prediction":
        scores = (part if part is None else part[rows] for part in (self.proba, self.decision))
        return Prediction(self.values[rows], *scores)  # type: ignore[arg-type]


def predict(
    model: Estimator, X: Rows, classes: Array | None, copy: bool = False, scored: bool = True
) -> Prediction:
    """Ask a fitted estimator for its predictions, and if `scored` for its classes' scores.

    `copy` guards X from changes.
    """

    def call(method: str) -> Any:
        return getattr(model, method)(X.copy() if copy else X)

    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    if classes is None:
        return read_output(call("predict"), n_rows, None)
    seen = _codes(np.asarray(getattr(model, "classes_", classes)), classes)
    if (seen < 0).any():
        seen = np.arange(len(classes))
    proba, decision = (
        _class_scores(partial(call, method), n_rows) if scored and hasattr(model, method) else None
        for method in ("predict_proba", "decision_function")
    )
    if getattr(model, "decision_function_shape", "") == "ovo" and len(classes) > 2:
        decision = None
    if proba is not None and proba.shape[1:] != (len(seen),):
        proba = None
    if proba is not None and not _are_probabilities(proba):
        # They still rank the rows, as one-against-all probabilities do.
        ranks = proba[:, 1] if len(seen) == 2 else proba
        proba, decision = None, ranks if decision is None else decision
    if proba is not None:
        proba = _aligned(proba, len(classes), seen)
        if type(model).__name__ in _VOTERS and type(model).__module__.startswith("sklearn."):
            return Prediction(proba.argmax(axis=1), proba)
    labelled = read_output(call("predict"), n_rows, classes, seen)
    if decision is not None:
        decision = _decision(decision.astype(float), len(classes), seen)
    if proba is None and not labelled.maybe_labels:
        proba = labelled.proba
    return Prediction(labelled.values, proba, decision, assumed=labelled.assumed)


def _class_scores(call: Callable[[], Any], n_rows: int) -> Array | None:
    """A model that cannot give them loses only the metrics that need them."""
    try:
        scores = np.asarray(call())
    except Exception as error:  # If the rows are the cause, `predict` raises it again.
        warnings.warn(f"It gave no scores for the classes: {error}", stacklevel=1)
        return None
    usable = scores.dtype.kind in "biuf" and scores.shape[:1] == (n_rows,)
    return scores if usable and not np.isnan(scores).any() else None


def read_output(
    output: Any, n_rows: int, classes: Array | None, seen: Array | None = None
) -> Prediction:
    """Read labels, values or probabilities. `seen` holds the classes of the training rows."""
    if isinstance(output, pd.DataFrame) and classes is not None:
        named = _codes(output.columns.to_numpy(), classes)
        if (named >= 0).all() and output.shape[1] > 1:
            output, seen = output.iloc[:, np.argsort(named)], np.sort(named)
        elif (named >= 0).all() and len(classes) == 2 and output.dtypes.iloc[0].kind == "f":
            one = output.to_numpy()[:, 0]
            output = np.column_stack([1 - one, one])[:, :: 1 if named[0] == 1 else -1]
        elif output.shape[1] > 1 and not output.columns.equals(pd.RangeIndex(output.shape[1])):
            raise PredictionError(
                f"The predicted frame has the columns {listing(map(show, output.columns))}. "
                f"Expected one for each class: {listing(map(show, classes))}."
            )
    values = _one_per_row(output, n_rows)
    if classes is None:
        return Prediction(_finite_numbers(values))
    if values.ndim == 2:
        every = np.arange(len(classes))
        known = every if seen is None or values.shape[1] == len(classes) else seen
        proba = _probabilities(values, n_rows, len(classes), known)
        return Prediction(proba.argmax(axis=1), proba)
    return _labels(values, classes)


def read_scores(output: Any, n_rows: int, classes: Array, seen: Array) -> Prediction:
    """Probabilities, or else decision values such as a network's logits."""
    scores = _one_per_row(output, n_rows)
    is_share = scores.ndim == 1 and 0 <= scores.min() <= scores.max() <= 1
    if is_share or (scores.ndim == 2 and _are_probabilities(scores)):
        return replace(read_output(output, n_rows, classes, seen), maybe_labels=False)
    if scores.shape[1:] == (2,) and len(classes) == 2:
        scores = scores[:, 1] - scores[:, 0]
    known = np.arange(len(classes)) if scores.shape[1:] == (len(classes),) else seen
    if (
        decision := _decision(
            _finite_numbers(scores.ravel()).reshape(scores.shape), len(classes), known
        )
    ) is None:
        raise PredictionError(f"Expected a score for each class, but got shape {scores.shape}.")
    labels = decision.argmax(axis=1) if len(classes) > 2 else (decision[:, 0] > 0) * 1
    return Prediction(labels, None, decision)


def _one_per_row(output: Any, n_rows: int) -> Array:
    expected = f"Expected one prediction for each of the {n_rows:,} rows of X_test"
    try:
        values = np.asarray(output)
    except ValueError:
        raise PredictionError(f"{expected}, but got parts of unequal length.") from None
    if values.ndim == 0 and n_rows == 1 and np.isscalar(output):
        values = values.reshape(1)
    if values.ndim == 0:
        raise PredictionError(f"{expected}, but got {show(output)}. End with the predictions.")
    if len(values) != n_rows or values.ndim > 2:
        raise PredictionError(f"{expected}, but got shape {values.shape}.")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _finite_numbers(values: Array) -> Array:
    if values.ndim != 1:
        raise PredictionError(
            f"Expected one number per row, shape ({len(values)},), but got shape {values.shape}."
        )
    try:
        numbers = values.astype(float)
    except (TypeError, ValueError):
        raise PredictionError(f"Expected numbers, but got {show(values[0])}.") from None
    if not (finite := np.isfinite(numbers)).all():
        raise PredictionError(
            f"{np.count_nonzero(~finite):,} of {len(values):,} predictions are NaN or infinite. "
            "Expected a number for every row: check for missing values in X_test."
        )
    return numbers


def _codes(labels: Array, classes: Array) -> Array:
    """The position of each label among the sorted classes, or -1."""
    if labels.dtype.kind in "biuf" and classes.dtype.kind in "biuf":
        codes = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
        return np.where(classes[codes] == labels, codes, -1)
    known = {label: code for code, label in enumerate(classes.tolist())}
    known |= {str(label): code for label, code in known.items()}
    return np.array([known.get(label, -1) for label in labels.tolist()])


def _labels(values: Array, classes: Array) -> Prediction:
    codes, kind, binary = _codes(values, classes), values.dtype.kind, len(classes) == 2
    are_labels = bool((codes >= 0).all())
    if kind == "b" and binary:
        return Prediction(values.astype(int), assumed="" if are_labels else CODES)
    if kind == "f" and binary and ((values >= 0) & (values <= 1)).all():
        # A lone probability belongs to the last class, as in predict_proba(X)[:, 1].
        proba = np.column_stack([1 - values, values]).astype(float)
        labels = codes if are_labels else proba.argmax(axis=1)
        return Prediction(labels, proba, None, are_labels, "" if are_labels else LONE)
    if are_labels:
        return Prediction(codes)
    if kind in "iu" and classes.dtype == object and ((values >= 0) & (values < len(classes))).all():
        return Prediction(values, assumed=CODES)
    message = (
        f"The prediction {show(values[codes.argmin()])} is not a class. Expected the labels "
        f"{listing(map(show, classes))}, or probabilities with a column for each."
    )
    if kind in "iuf" and not binary and np.isfinite(values).all() and _are_numbers(classes):
        raise QuantitiesError(f"{message} If the target is a quantity, pass task='regression'.")
    raise PredictionError(message)


def _are_numbers(classes: Array) -> bool:
    return bool(pd.notna(pd.to_numeric(classes, errors="coerce")).all())


def _probabilities(proba: Array, n_rows: int, n_classes: int, seen: Array) -> Array:
    if proba.shape != (n_rows, len(seen)):
        raise PredictionError(
            f"Expected probabilities of shape ({n_rows}, {len(seen)}), a column for each class "
            f"in sorted order, but got shape {proba.shape}."
        )
    if proba.dtype.kind not in "biuf" or not _are_probabilities(proba):
        raise PredictionError(
            f"Expected probabilities that are not negative and sum to 1 in each row, but got "
            f"rows such as {show(proba[0].tolist())}. Apply a softmax, or return labels."
        )
    return _aligned(proba, n_classes, seen)


def _are_probabilities(proba: Array) -> bool:
    return bool(proba.min() >= -1e-9 and np.abs(proba @ np.ones(proba.shape[1]) - 1).max() < 0.01)


def _aligned(proba: Array, n_classes: int, seen: Array) -> Array:
    # Single precision is kept, since it decides where log loss clips.
    aligned = np.zeros((len(proba), n_classes), proba.dtype if proba.dtype == np.float32 else float)
    aligned[:, seen] = proba
    return aligned


def _decision(decision: Array, n_classes: int, seen: Array) -> Array | None:
    if decision.shape[1:] == (1,):
        decision = decision[:, 0]
    if decision.ndim == 1 and len(seen) == 2:
        if n_classes == 2:
            return decision[:, None] * (1 if seen[1] else -1)
        decision = np.column_stack([-decision, decision])
    if decision.shape[1:] != (len(seen),) or n_classes == 2:
        return None
    aligned = np.full((len(decision), n_classes), np.finfo(np.float32).min, dtype=float)
    aligned[:, seen] = decision
    return aligned
