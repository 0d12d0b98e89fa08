"""A problem in the form that is shipped to wherever the fits run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from ..common.types import Array, Estimator, Rows
from ..folds.make import Structure
from ..folds.splits import Splits

# Called with a fitted model that takes raw rows, the test rows, their labels and their positions.
Probe = Callable[[Estimator, Rows, Any, Array], Any]


@dataclass(frozen=True, eq=False)
class Stage:
    """One step of a model. Stages with equal keys behind equal stages are fitted once."""

    estimator: Estimator
    key: Hashable
    takes_codes: bool = False  # Class codes give the same fit as the labels, and are quicker.
    preserves_input: bool = False  # Known not to change its input.
    flat: bool = False  # Holds no other estimator, so a shallow copy is a clone.


@dataclass(frozen=True, eq=False)
class Route:
    """The way from a source of rows, through stages, to one candidate's predictions."""

    source: Hashable
    stages: list[Stage]
    final: Stage
    target: int = 0
    weighted: bool = False
    pairwise: bool = False
    library_only: bool = False
    shortcut: Hashable = None
    patched: bool = False  # A worker would run the original methods instead.

    @property
    def family(self) -> Hashable:
        """Equal for routes that can share work within a fold."""
        shared = self.stages[0].key if self.stages else self.shortcut or id(self)
        return self.source, shared


class Task(NamedTuple):
    fold: int
    routes: tuple[int, ...]


@dataclass(eq=False)
class Job:
    routes: dict[int, Route]
    sources: dict[Hashable, Rows]
    targets: Sequence[Array]
    classes: Array | None
    target_name: Any
    weights: Array | None
    structure: Structure
    splits: Splits
    seed: int
    gap: int
    config: dict[str, Any]
    probe: Probe | None = None
    validated: set[int] = field(default_factory=set)  # Routes whose parameters proved valid.

    @property
    def size(self) -> int:
        """Roughly how many bytes a worker must hold."""
        parts = [p for s in self.sources.values() for p in (s if isinstance(s, list) else [s])]
        return 8 * sum(int(part.size) for part in parts)


def labels_for(job: Job, route: Route, rows: Array, X: Rows, as_codes: bool) -> Any:
    """A fresh copy of the target, as a Series beside a frame."""
    values = job.targets[route.target][rows]
    if as_codes:
        return values
    labels = values if job.classes is None else job.classes[values]
    if isinstance(X, pd.DataFrame | pd.Series) and len(X) == len(labels):
        return pd.Series(labels, index=X.index, name=job.target_name, dtype=labels.dtype)
    return labels
