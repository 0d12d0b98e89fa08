"""What a shortcut is given, and how it recognises its models."""

from collections.abc import Hashable
from dataclasses import dataclass

from ...common.types import Array, Estimator, Rows
from ...problem.estimators import home, is_patched, parameters
from ...problem.options import is_whole
from ...problem.signature import signature


@dataclass(frozen=True)
class Sides:
    """One fold, which a shortcut must not change. For classes, `y` and `classes` are codes."""

    train: Rows
    y: Array
    weights: Array | None
    test: Rows
    classes: Array | None


def is_exactly(model: Estimator, *names: str) -> bool:
    """A subclass or a patched class may do anything, so it never qualifies."""
    return type(model).__name__ in names and home(model) == "sklearn" and not is_patched(model)


def key_apart_from(model: Estimator, size: str) -> Hashable:
    """Equal for models that differ only in the whole-numbered parameter `size`."""
    others = parameters(model)
    if not is_whole(others.pop(size), 1):
        return None
    found = signature((type(model), others))
    return found.key if found.portable else None
