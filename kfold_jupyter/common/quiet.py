"""Silence an expected warning from any thread."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def ignoring(module: str) -> Iterator[None]:
    """Ignore warnings raised in `module` and its submodules.

    `catch_warnings` restores the whole filter list, which would undo what another thread did
    meanwhile. This adds one entry and takes that entry out again.
    """
    entry = ("ignore", None, Warning, re.compile(module), 0)
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):
            filters.remove(entry)
