"""What a shortcut is, what it is given, and how it recognises its models."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...common.checks import is_whole
from ...common.log import log
from ...common.types import Array, Estimator, Rows
from ...folds.splits import Splits
from ...models.fingerprint import fingerprint
from ...models.introspect import package_of, parameters
from ...models.patches import is_patched
from ...models.prediction import Prediction
from ..outcome import Outcome
from ..tasks import Chain


@dataclass(frozen=True)
class FoldData:
    """One fold, which a shortcut must not change. For classes, `y` and `classes` are codes."""

    train: Rows
    y: Array
    weights: Array | None
    test: Rows
    classes: Array | None


@dataclass(frozen=True)
class AllFolds:
    """A way to get every fold at once. `solve` leaves out the folds that need a plain fit."""

    suits: Callable[[Chain, Splits], bool]
    solve: Callable[[dict[int, Chain], Rows, Splits], Iterator[Outcome]]


@dataclass(frozen=True)
class Shortcut:
    """Models with the same `key` share work. `solve` gives None where it steps aside."""

    name: str
    key: Callable[[Estimator], Hashable]
    solve: Callable[[list[Estimator], FoldData], Sequence[Prediction | None]]
    all_folds: AllFolds | None = None


def step_aside(models: list[Estimator], reason: str) -> list[Prediction | None]:
    log.debug("The shortcut for %s stepped aside: %s.", type(models[0]).__name__, reason)
    return [None] * len(models)


def is_exactly(model: Any, *names: str) -> bool:
    """A subclass or a patched class may do anything, so it never qualifies."""
    named = type(model).__name__ in names and package_of(model) == "sklearn"
    return named and not is_patched(model)


def key_apart_from(model: Estimator, size: str) -> Hashable:
    """Equal for models that differ only in the whole-numbered parameter `size`."""
    others = parameters(model)
    if not is_whole(others.pop(size), 1):
        return None
    found = fingerprint((type(model), others))
    return found.key if found.library_only else None
