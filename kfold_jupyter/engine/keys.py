"""A key for each fit, which is equal only if a refit would provably give the same."""

import hashlib
import sys
from collections.abc import Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import sklearn

from ..common.log import log
from ..common.standalone import PACKAGE
from ..data.dataset import Dataset
from ..folds.splits import Fold
from ..models.fingerprint import digest
from ..models.introspect import LIBRARIES, package_of, parts_of
from ..models.plan import FitPlan
from .user_code import dumps_with_user_code

_ALWAYS_USED = (PACKAGE, "numpy", "pandas", "scipy", "sklearn")
_digests: WeakKeyDictionary[Dataset, dict[Hashable, str | None]] = WeakKeyDictionary()


def library_key(plan: FitPlan, data: Dataset) -> str | None:
    """For library estimators with plain parameters, on plain data."""
    rows = plan.library_only and _rows_digest(data, plan.columns)
    return _key(plan, data, rows, plan.fingerprint.key) if rows else None


def own_code_key(plan: FitPlan, data: Dataset) -> str | None:
    """From the code and all that it refers to. It holds for one table, and cannot see files."""
    if (code := code_digest(plan.spec.model)) is None:
        return None
    return _key(
        plan,
        data,
        (
            plan.columns,
            plan.spec.output,
            digest(data.positions, data.groups, data.times),
            data.left_out,
        ),
        code,
    )


def code_digest(model: Any) -> str | None:
    try:
        return hashlib.sha256(dumps_with_user_code(model)).hexdigest()
    except Exception as error:  # Pickling runs the user's code.
        log.debug("A %s is not reused, since it cannot be pickled: %r", type(model), error)
        return None


def fold_key(fold: Fold) -> str:
    return str(digest(fold.test, None if fold.trains_on_the_rest else fold.train))


def _key(plan: FitPlan, data: Dataset, rows: Any, model: Hashable) -> str:
    training, target = plan.training, plan.training.target
    arrays = (target.values, target.examples, training.weights, training.groups, training.times)
    used = {*_ALWAYS_USED, *LIBRARIES.intersection(map(package_of, parts_of(plan.model)))}
    facts = (
        rows,
        digest(*arrays),
        plan.preparation.key,
        model,
        (
            training.seed,
            training.gap,
            training.routed,
            target.positive if plan.codes_labels else None,
        ),
        sklearn.get_config(),
        [(name, sys.modules[name].__version__) for name in sorted(used)],
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _rows_digest(data: Dataset, columns: list[Any]) -> str | None:
    known, names = _digests.setdefault(data, {}), tuple(columns)
    if names not in known:
        table, parts = data.table, [data.table.rows]
        if table.named and len(names) > len(data) / 10 and _alike(data, columns):
            parts = [data.array(columns)]  # Quicker, for a wide table.
        elif table.named:
            parts = [table.column(name) for name in names]
        known[names] = digest(np.array(repr((names, table.named, table.single))), *parts)
    return known[names]


def _alike(data: Dataset, columns: list[Any]) -> bool:
    """Whether one array holds the columns with no conversion."""
    (dtype, *others) = {data.dtypes[name] for name in columns}
    return not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
