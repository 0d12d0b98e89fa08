"""Checks of numeric arguments."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from .errors import InputError
from .words import show


def is_whole(value: Any, least: float = -np.inf) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf


def require_count(name: str, value: Any, least: int) -> None:
    if not is_whole(value, least):
        raise InputError(f"{name}={show(value)} is not valid. Use a whole number from {least} up.")
