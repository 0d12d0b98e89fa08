"""What a shortcut is, what it is given, and how it recognises its models."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from ...common.checks import is_whole
from ...common.log import log
from ...common.types import Array, Estimator, Rows
from ...data.target import Target
from ...folds.splits import Splits
from ...models.fingerprint import fingerprint
from ...models.introspect import LIBRARIES, package_of, parameters
from ...models.patches import is_patched
from ...models.prediction import Prediction
from ..outcome import Outcome
from ..tasks import Chain

Sides = Callable[[], tuple[Rows, Rows]]
NOTHING_TO_SHARE = "there is no second model to share with"


@dataclass(frozen=True)
class FoldData:
    """One fold, which a shortcut must not change. For classes, `y` and `classes` are codes."""

    train: Rows
    y: Array
    weights: Array | None
    test: Rows
    classes: Array | None
    inner: "InnerEngine | None" = None


class InnerEngine(Protocol):
    """Cross-validates within a fold's training rows."""

    @property
    def target(self) -> Target: ...

    def splits(self, search: Estimator) -> Splits: ...

    def predict(
        self, search: Estimator, candidates: Callable[[], list[Estimator]], splits: Splits
    ) -> list[list[Prediction]] | None:
        """By candidate and split, or None if the search had better run them itself."""


@dataclass(frozen=True)
class Tuned(Prediction):
    tuning: dict[str, Any] | None = None


@dataclass(frozen=True)
class AllFolds:
    """A way to get every fold at once. `solve` leaves out the folds that need a plain fit."""

    suits: Callable[[Chain, Splits], bool]
    solve: Callable[[dict[int, Chain], Rows, Splits], Iterator[Outcome]]


@dataclass(frozen=True)
class Shortcut:
    """Models with the same `key` share work. `solve` gives None where it steps aside.

    Work that it leaves to its iterator is that one model's, with its time and its warnings.
    """

    name: str
    key: Callable[[Estimator], Hashable]
    solve: Callable[[list[Estimator], FoldData], Iterable[Prediction | None]]
    all_folds: AllFolds | None = None
    fits_each: bool = False  # Most of its time grows with the number of models.
    frees_gil: bool = False  # It is quick, and spends its time in array operations.


@dataclass(frozen=True)
class StepShortcut:
    """The same for transformers. `solve` gives each one's way to both sides of the fold."""

    name: str
    key: Callable[[Estimator], Hashable]
    solve: Callable[[list[Estimator], Rows, Any, Rows], list[Sides | None]]


def decline(model: Estimator, reason: str) -> Prediction | None:
    log.debug("The shortcut for %s stepped aside: %s.", type(model).__name__, reason)
    return None


def step_aside(models: list[Estimator], reason: str) -> list[Any]:
    return [decline(models[0], reason)] * len(models)


def altered(model: Estimator, **attributes: Any) -> Any:
    """A shallow copy, which is many times quicker to make than a clone."""
    twin = copy.copy(model)
    vars(twin).update(attributes)
    return twin


def is_exactly(model: Any, *names: str) -> bool:
    """A subclass or a patched class may do anything, so it never qualifies."""
    named = type(model).__name__ in names and package_of(model) in LIBRARIES
    return named and not is_patched(model)


def key_apart_from(model: Estimator, size: str) -> Hashable:
    """Equal for models that differ only in the whole-numbered parameter `size`."""
    others = parameters(model)
    if not is_whole(others.pop(size), 1):
        return None
    found = fingerprint((type(model), others))
    return found.key if found.library_only else None
