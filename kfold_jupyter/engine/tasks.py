"""Work in the form that is shipped to wherever the fits run."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from ..common.generators import Generators
from ..common.types import Array, Estimator, Rows
from ..folds.splits import Fold
from ..models.training import Training

# An output beside the predictions. It is called with the fitted model, the test rows as that
# model takes them, their labels and their positions. One that calls none of the user's code may
# say so with `library_only`.
Measure = Callable[[Estimator, Rows, Any, Array], Any]


@dataclass(frozen=True, eq=False)
class Stage:
    """One step of a model. Stages with equal keys behind equal stages are fitted once."""

    estimator: Any
    key: Hashable
    library_only: bool = False
    takes_codes: bool = False  # Class codes give the same fit as the labels, and are quicker.
    preserves_input: bool = False
    flat: bool = False  # Holds no other estimator, so a shallow copy is a clone.
    draws_in_c: bool = False
    # One fit proves its parameters valid. A search's does not, since it survives invalid ones.
    proves_itself: bool = False
    shortcut: tuple[Any, ...] | None = None  # As a chain's, for a transformer.


@dataclass(frozen=True, eq=False)
class Chain:
    """A plan cut into stages, from a source of rows to one model's predictions."""

    source: Hashable
    stages: list[Stage]
    final: Stage
    training: Training
    pairwise: bool = False
    shortcut: tuple[Hashable, ...] | None = None  # Its name, then what models must agree in.
    output: str | None = None  # Its part of what a function returns.

    @property
    def library_only(self) -> bool:
        return self.final.library_only and all(stage.library_only for stage in self.stages)

    @property
    def proves_itself(self) -> bool:
        return self.final.proves_itself and all(stage.proves_itself for stage in self.stages)

    @property
    def family(self) -> Hashable:
        """Equal for chains that can share work within a fold."""
        alone = id(self) if self.output is None else self.final.key
        first = self.stages[0] if self.stages else None
        return self.source, (first.shortcut or first.key) if first else self.shortcut or alone


@dataclass(frozen=True, eq=False)
class Task:
    """One fit of each of some models on one split, and the measures wanted of each."""

    fold: Fold
    models: tuple[int, ...]
    outputs: tuple[str, ...] = ()


@dataclass(eq=False)
class Job:
    """All that tasks refer to."""

    chains: dict[int, Chain]
    sources: dict[Hashable, Rows]
    measures: dict[str, Measure]
    n_rows: int
    generators: Generators
    config: dict[str, Any]
    echoes: bool = True  # What the first fold prints is shown.
    validated: set[int] = field(default_factory=set)  # Models whose parameters proved valid.
    inner_chains: dict[int, Any] = field(default_factory=dict)  # By the id of their search.

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "inner_chains": {}}

    @property
    def library_only(self) -> bool:
        return not self.measures and all(chain.library_only for chain in self.chains.values())

    @property
    def size(self) -> int:
        """Roughly how many bytes a worker must hold."""
        parts = [p for s in self.sources.values() for p in (s if isinstance(s, list) else [s])]
        return 8 * sum(int(part.size) for part in parts)
