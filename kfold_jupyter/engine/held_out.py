"""One model's held-out predictions, laid out like `Splits.tested`."""

import copy
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..common.types import Array
from ..folds.splits import Splits
from ..models.prediction import Prediction
from .outcome import Failure, Outcome


@dataclass(eq=False)
class HeldOut:
    done: Array  # The folds that gave predictions.
    seconds: Array
    values: Array
    class_scores: dict[str, Array] = field(default_factory=dict)  # "proba" and "decision"
    lacking: set[str] = field(default_factory=set)  # Scores that some fold did not give.
    soft: bool = False  # Whether any fold gave what must be probabilities.
    ambiguous: bool = False  # Whether any gave what could be labels or probabilities.
    assumed: str = ""  # As in `Prediction`.
    failures: dict[int, Failure] = field(default_factory=dict)
    warnings: Counter[str] = field(default_factory=Counter)
    shortcuts: set[str] = field(default_factory=set)
    tuning: dict[int, dict[str, Any]] = field(default_factory=dict)
    measured: dict[int, dict[str, Any]] = field(default_factory=dict)
    n_shared: int = 0  # Fits that shared a stage with another model.
    n_reused: int = 0
    dropped_on: str = ""  # The metric by which a race stopped it, if one did.

    @classmethod
    def empty(cls, splits: Splits, classify: bool) -> "HeldOut":
        values = np.zeros(len(splits.tested), dtype=np.int32 if classify else float)
        return cls(np.zeros(len(splits), dtype=bool), np.full(len(splits), np.nan), values)

    @property
    def complete(self) -> bool:
        return bool(self.done.all())

    @property
    def n_finished(self) -> int:
        """The folds that need no more work."""
        return len(self.done) if self.dropped_on else int(self.done.sum()) + len(self.failures)

    def has_finished(self, n_folds: int) -> bool:
        return all(fold in self.failures for fold in np.flatnonzero(~self.done[:n_folds]).tolist())

    def dropped(self, n_folds: int, metric: str) -> "HeldOut":
        return replace(self.first(n_folds), dropped_on=metric)

    def first(self, n_folds: int) -> "HeldOut":
        """A snapshot without the later folds."""
        found = self.snapshot()
        found.done[n_folds:], found.seconds[n_folds:] = False, np.nan
        for by_fold in (found.failures, found.tuning, found.measured):
            for fold in [fold for fold in by_fold if fold >= n_folds]:
                del by_fold[fold]
        return found

    @property
    def prediction(self) -> Prediction:
        whole = {name: part for name, part in self.class_scores.items() if name not in self.lacking}
        proba, values = whole.get("proba") if self.soft else None, self.values
        if proba is not None and self.ambiguous:
            values = proba.argmax(axis=1)  # Other folds showed that these were no labels.
        return Prediction(values, proba, whole.get("decision"))

    def record(self, outcome: Outcome, splits: Splits) -> None:
        """Note a fit. If it gave no prediction, its folds stay undone."""
        folds, found = outcome.folds, outcome.prediction
        self.warnings.update(outcome.warnings)
        if isinstance(folds, int):
            entries: Any = splits.span(folds)
            if outcome.failure:
                self.failures[folds] = replace(outcome.failure, cause=None)
            if outcome.tuning:
                self.tuning[folds] = outcome.tuning
            if outcome.measured:
                self.measured[folds] = outcome.measured
        else:
            entries = slice(None) if len(folds) == len(splits) else np.isin(splits.fold_of, folds)
        if found is None:
            return
        self.values[entries] = found.values
        for name, part in (("proba", found.proba), ("decision", found.decision)):
            if part is None:
                self.lacking.add(name)
                continue
            if name not in self.class_scores:
                self.class_scores[name] = np.zeros((len(self.values), part.shape[1]), part.dtype)
            self.class_scores[name][entries] = part
        self.soft = self.soft or (found.proba is not None and not found.maybe_labels)
        self.ambiguous = self.ambiguous or found.maybe_labels
        self.assumed = self.assumed or found.assumed
        self.shortcuts.update(outcome.shortcuts)
        self.n_shared += outcome.shared
        self.n_reused += outcome.reused
        self.seconds[folds] = outcome.seconds
        self.done[folds] = True  # Last, so that an interrupt never leaves half a fold.

    def part(self, folds: slice, entries: Array) -> "HeldOut":
        scores = {name: part[entries] for name, part in self.class_scores.items()}
        done, values = self.done[folds], self.values[entries]
        return replace(
            self, done=done, seconds=self.seconds[folds], values=values, class_scores=scores
        )

    def snapshot(self) -> "HeldOut":
        """A view that later folds do not change. They write only to entries that it ignores."""
        shared = ("values",)
        return HeldOut(**{k: v if k in shared else copy.copy(v) for k, v in vars(self).items()})
