"""Every private name of scikit-learn's that is in use, and every difference between versions."""

import inspect
from functools import lru_cache
from typing import Any


def defaults(kind: type) -> dict[str, Any]:
    return _defaults(kind.__init__)  # type: ignore[misc]


@lru_cache(maxsize=256)
def _defaults(initializer: Any) -> dict[str, Any]:
    found = list(inspect.signature(initializer).parameters.values())[1:]
    return {p.name: p.default for p in found if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
