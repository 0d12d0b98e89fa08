"""What a shortcut is given, and how it recognises its models."""

from collections.abc import Hashable
from dataclasses import dataclass

from ...common.checks import is_whole
from ...common.types import Array, Estimator, Rows
from ...models.fingerprint import signature
from ...models.introspect import is_patched, package_of, parameters


@dataclass(frozen=True)
class FoldData:
    """One fold, which a shortcut must not change. For classes, `y` and `classes` are codes."""

    train: Rows
    y: Array
    weights: Array | None
    test: Rows
    classes: Array | None


def is_exactly(model: Estimator, *names: str) -> bool:
    """A subclass or a patched class may do anything, so it never qualifies."""
    return (
        type(model).__name__ in names and package_of(model) == "sklearn" and not is_patched(model)
    )


def key_apart_from(model: Estimator, size: str) -> Hashable:
    """Equal for models that differ only in the whole-numbered parameter `size`."""
    others = parameters(model)
    if not is_whole(others.pop(size), 1):
        return None
    found = signature((type(model), others))
    return found.key if found.library_only else None
