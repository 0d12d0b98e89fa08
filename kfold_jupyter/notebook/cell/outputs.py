"""From the values that a cell scored or left behind, to one prediction for each of its models."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.types import Array
from ...models.function_model import Outputs
from ...models.naming import distinguish, unique_names
from ...models.prediction import Prediction, PredictionError, read_output, read_scores
from .records import Record
from .served import as_array, is_same


@dataclass(frozen=True)
class Reader:
    """Reads a fold's records on the scale, or in the labels, of the target."""

    n_rows: int
    y_train: Array
    classes: Array | None
    usual_shadow: Any  # The training targets as the cell's split gave them.
    own_target: str  # An expression for those, for a remedy.

    def outputs(self, chosen: list[Record], everything: list[Record]) -> Prediction | Outputs:
        usable = [each for each in chosen if self._is_on_scale(each)]
        for each in chosen:
            if not any(each.trace.owners == other.trace.owners for other in usable):
                raise InputError(
                    f"On line {each.line} the cell predicts something other than the target on "
                    "the %%kfold line, such as its logarithm. Put the cell's own target on that "
                    f"line, as in {self.own_target}, or transform the predictions back."
                )
        labelled = {each.trace.owners for each in usable if not self._is_soft(each)}
        records = [e for e in usable if not (self._is_soft(e) and e.trace.owners in labelled)]
        soft = list(filter(self._is_soft, [*usable, *everything]))
        found = [self._with_scores(record, soft) for record in records]
        families = _families(records)
        names = _names(records, families)
        distinct = [
            names[n]
            for n, first in enumerate(families)
            if not any(families[m] == first and _are_equal(found[m], found[n]) for m in range(n))
        ]
        return found[0] if len(distinct) == 1 else Outputs(zip(names, found, strict=True), distinct)

    def _read(self, record: Record, shadow: Any = None) -> Prediction:
        value, order = as_array(record.value), record.trace.order
        if order is False:
            raise InputError(
                f"By line {record.line} the test rows are in another order, and their index does "
                "not say which. Leave them in order, or keep an index that has no repeats."
            )
        if self.classes is None:
            found = read_output(value, self.n_rows, None)
        else:
            shadow = next(s for s in (shadow, record.shadow, self.usual_shadow) if s is not None)
            found = self._in_classes(value, self._flat(shadow), self._is_soft(record))
        if order is None:
            return found
        return replace(found.take(np.argsort(order)), assumed=found.assumed)

    def _in_classes(self, value: Any, shadow: Array, is_soft: bool) -> Prediction:
        assert self.classes is not None
        read = read_scores if is_soft else read_output
        ours = pd.Index(self.classes).get_indexer(pd.Index(self.y_train))
        are_our_words = np.asarray(value).dtype.kind in "OU" and shadow.dtype != object
        if are_our_words or is_same(shadow, self.y_train):
            return read(value, self.n_rows, self.classes, np.unique(ours))
        levels, first = np.unique(shadow, return_index=True)
        found = read(value, self.n_rows, levels, np.arange(len(levels)))
        return _recoded(found, ours[first], len(self.classes))

    def _with_scores(self, record: Record, soft: list[Record]) -> Prediction:
        """Labels, with the probabilities that the same model gave elsewhere in the cell."""
        found = self._read(record)
        if self._is_soft(record):
            return found
        parts: list[Prediction] = []
        for other in soft:
            if other.trace.owners == record.trace.owners and other.trace.order is not False:
                # Unscored columns follow the codes that were fitted, which may be either.
                readings = [self._try(other, shadow) for shadow in (None, record.shadow)]
                readings.sort(key=lambda each: -(each.values == found.values).sum() if each else 1)
                parts += filter(None, readings[:1])
        proba = next((each.proba for each in parts if each.proba is not None), None)
        decision = next((each.decision for each in parts if each.decision is not None), None)
        return Prediction(found.values, proba, decision, False, found.assumed) if parts else found

    def _try(self, record: Record, shadow: Any) -> Prediction | None:
        try:
            return self._read(record, shadow)
        except PredictionError:
            return None

    def _is_soft(self, record: Record) -> bool:
        if self.classes is None or not record.trace.tested:
            return False
        values = np.asarray(as_array(record.value))
        if values.dtype.kind != "f" or values.shape[:1] != (self.n_rows,):
            return False
        if values.size > self.n_rows:
            return True
        has_fractions = bool((values % 1 != 0).any()) and not np.isin(values, self.y_train).all()
        return len(self.classes) == 2 and (record.trace.is_soft or has_fractions)

    def _is_on_scale(self, record: Record) -> bool:
        if record.shadow is None and not record.trace.is_raw and self.classes is None:
            return True  # The cell has worked on it since, presumably to undo its transformation.
        shadow = self._flat(self.usual_shadow if record.shadow is None else record.shadow)
        if self.classes is not None:
            return is_same(pd.factorize(shadow)[0], pd.factorize(self.y_train)[0])
        return shadow.dtype.kind in "iuf" and np.allclose(shadow, self.y_train.astype(float), 1e-5)

    def _flat(self, shadow: Any) -> Array:
        values = np.asarray(as_array(shadow)).reshape(len(self.y_train), -1)
        flat = values[:, 0] if values.shape[1] == 1 else values.argmax(axis=1)
        return np.asarray(pd.Series(flat).infer_objects())


def _families(records: list[Record]) -> list[int]:
    """For each record, the first of the same model. One model is often scored several times."""

    def is_same_model(record: Record, earlier: Record) -> bool:
        return record.trace.owners == earlier.trace.owners and record.label in (earlier.label, "")

    return [next(n for n, each in enumerate(records) if is_same_model(r, each)) for r in records]


def _names(records: list[Record], families: list[int]) -> list[str]:
    firsts = sorted(set(families))
    name_of = dict(zip(firsts, distinguish([records[n].names() for n in firsts]), strict=True))
    return unique_names(
        [
            name_of.get(n) or f"{name_of[first]} ({records[n].place})"
            for n, first in enumerate(families)
        ]
    )


def _are_equal(one: Prediction, other: Prediction) -> bool:
    if not np.allclose(one.values, other.values, rtol=1e-6, atol=0):
        return False
    return (
        one.proba is None or other.proba is None or np.allclose(one.proba, other.proba, atol=1e-6)
    )


def _recoded(found: Prediction, codes: Array, n_classes: int) -> Prediction:
    """`codes` gives our class for each of the cell's."""

    def spread(scores: Array | None, filler: float) -> Array | None:
        if scores is None or scores.shape[1] == 1:
            return None if scores is None or n_classes > 2 else scores * (1 if codes[1] else -1)
        aligned = np.full((len(scores), n_classes), filler, scores.dtype)
        aligned[:, codes] = scores
        return aligned

    proba, decision = spread(found.proba, 0), spread(found.decision, float(np.finfo("f").min))
    return Prediction(codes[found.values], proba, decision, found.maybe_labels)
