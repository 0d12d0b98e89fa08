"""Tell when two estimators, or two tables, are provably the same."""

import datetime
import hashlib
import inspect
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..common.sklearn_compat import clones_plainly, output_format, requests_of, scorer_parts
from ..common.standalone import PACKAGE
from .introspect import LIBRARIES, has_parameters, package_of, parameters

_SCALARS = {
    *(type(None), bool, int, float, str, bytes, slice, range, Decimal, pd.Timestamp),
    *(type(pd.NA), type(pd.NaT), datetime.date, datetime.datetime),
}
_TRUSTED = LIBRARIES | {"numpy", "builtins", PACKAGE}


@dataclass(frozen=True)
class Fingerprint:
    """Equal keys mean equal behaviour within one call, and across calls too if `library_only`."""

    key: Hashable
    library_only: bool


def fingerprint(thing: Any) -> Fingerprint:
    foreign: list[Any] = []
    key = _describe(thing, foreign)
    return Fingerprint(key, not foreign)


def _describe(thing: Any, foreign: list[Any]) -> Hashable:
    """Nested tuples of text. Each object that has no such form is added to `foreign`."""
    kind = type(thing)
    if kind in _SCALARS or isinstance(thing, np.generic | np.dtype):
        return repr(thing)
    if kind in (list, tuple, dict):
        parts = thing.items() if kind is dict else thing
        return (kind.__name__, *(_describe(part, foreign) for part in parts))
    if isinstance(thing, np.ndarray | pd.Index) and (found := digest(thing)):
        return found
    if is_library_name(thing):
        return f"{getattr(thing, '__module__', 'numpy')}.{thing.__name__}"
    from_sklearn = package_of(thing) == "sklearn"
    if has_parameters(thing) and clones_plainly(thing):
        settings = parameters(thing)
        if not (from_sklearn and settings.get("input") in ("file", "filename")):
            return _describe((kind, settings, output_format(thing), requests_of(thing)), foreign)
    elif kind is partial:
        return _describe((thing.func, thing.args, thing.keywords), foreign)
    elif scorer := scorer_parts(thing):
        return _describe((*scorer, requests_of(thing)), foreign)
    elif _is_named_distribution(thing):
        return _describe(("scipy.stats", thing.dist.name, thing.args, thing.kwds), foreign)
    elif from_sklearn and (hasattr(kind, "split") or "selector" in kind.__name__):
        return _describe((kind, getattr(thing, "__dict__", id(thing))), foreign)
    foreign.append(thing)
    return id(thing)


def _is_named_distribution(thing: Any) -> bool:
    """One such as `loguniform(1, 10)`, which is all that its name and arguments say."""
    if package_of(thing) != "scipy" or not hasattr(thing, "dist"):
        return False
    return type(getattr(sys.modules["scipy.stats"], str(thing.dist.name), None)) is type(thing.dist)


def is_library_name(thing: Any) -> bool:
    if isinstance(thing, np.ufunc):
        return getattr(np, thing.__name__, None) is thing
    is_named = inspect.isclass(thing) or inspect.isfunction(thing)
    if not is_named or package_of(thing) not in _TRUSTED:
        return False
    return getattr(sys.modules.get(thing.__module__), thing.__name__, None) is thing


def digest(*things: Any) -> str | None:
    """A hash of the content, or None if a cell holds an object whose content is not plain."""
    hasher = hashlib.sha256()
    return hasher.hexdigest() if all(_feed(hasher, thing) for thing in things) else None


def _feed(hasher: Any, thing: Any) -> bool:
    if sparse.issparse(thing):
        parts = (np.array(thing.shape), thing.indptr, thing.indices, thing.data)
        return all(_feed(hasher, part) for part in parts)
    if thing is None:
        hasher.update(b"None")
        return True
    hasher.update(f"{thing.dtype!r}{thing.shape}".encode())
    if isinstance(thing.dtype, pd.CategoricalDtype):
        return _feed(hasher, thing.array.codes) and _feed(hasher, thing.dtype.categories)
    if isinstance(thing.dtype, np.dtype) and thing.dtype != object:
        hasher.update(np.ascontiguousarray(thing).reshape(-1).view(np.uint8))
        return True
    if isinstance(thing.dtype, pd.StringDtype):
        codes, words = pd.factorize(thing)
        hasher.update(codes.tobytes() + ascii(words.tolist()).encode())
        return True
    cells = np.asarray(thing, dtype=object).ravel().tolist()
    hasher.update(ascii(cells).encode())
    return all(kind in _SCALARS or issubclass(kind, np.generic) for kind in set(map(type, cells)))
