"""What the inputs are called where they came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Names:
    """`data` and `target` are expressions. An empty one is unknown."""

    data: str = ""
    target: str = ""
    title: str = ""  # What the report calls the table, if not `data`.
    loading: tuple[str, ...] = ()  # Lines that make the table, if it is in no variable.
    others: tuple[tuple[Any, str], ...] = ()  # Groups and the like, with their expressions.
    metrics: tuple[tuple[str, str], ...] = ()  # The user's own by name, with their expressions.

    def of(self, value: Any) -> str:
        return next((name for known, name in self.others if known is value), "")


def name_in(scope: Mapping[str, Any], value: Any) -> str:
    """A variable that holds this very object."""
    names = (name for name, held in list(scope.items()) if held is value)
    return next((name for name in names if not name.startswith("_")), "")
