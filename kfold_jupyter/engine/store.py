"""Reuse of held-out predictions that a refit would provably give again."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Hashable
from weakref import WeakKeyDictionary

import numpy as np
import sklearn

from ..data.dataset import Dataset
from ..models.fingerprint import digest
from ..models.plan import FitPlan
from ..problem.problem import Problem
from .backends.job_file import dumps_with_user_code
from .held_out import HeldOut

_MOST_BYTES = 256 * 2**20
_MOST_ENTRIES = 2000


class Store:
    """Keeps the most recently used predictions, within a bound on memory."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, HeldOut] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> HeldOut | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Hashable, held: HeldOut) -> None:
        if held.size > _MOST_BYTES:
            return
        with self._lock:
            replaced = self._entries.pop(key, None)
            self._entries[key] = held
            self._size += held.size - (replaced.size if replaced else 0)
            while self._size > _MOST_BYTES or len(self._entries) > _MOST_ENTRIES:
                self._size -= self._entries.popitem(last=False)[1].size

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._size = 0


SHARED = Store()
_digests: WeakKeyDictionary[Dataset, dict[Hashable, str | None]] = WeakKeyDictionary()


class Cache:
    """Finds a problem's candidates in the shared store, or in a panel's private one.

    Only library estimators with plain parameters, on plain data, go in the shared store. The
    private store also takes user code, under a hash of the code and of all that it refers to.
    """

    def __init__(self, problem: Problem, private: Store | None) -> None:
        self._problem, self._private = problem, private
        data, splits, options = problem.data, problem.splits, problem.options
        parts = [data.target.values, data.target.classes, data.weights, data.groups, data.times]
        parts += [splits.tested, splits.bounds, splits.cutoffs, *splits.trains.values()]
        self._setting = (
            digest(*parts),
            tuple(splits.trains),
            options.seed,
            options.gap,
            repr(sklearn.get_config()),
        )

    def slot(self, plan: FitPlan) -> tuple[Store, Hashable] | None:
        rows = self._rows_digest(plan)
        preparation = plan.preparation and plan.preparation.needs
        setting = (self._setting, rows, plan.form, preparation)
        if rows and plan.signature.library_only:
            return SHARED, (setting, plan.signature.key)
        if self._private is None:
            return None
        try:
            code = hashlib.sha256(dumps_with_user_code(plan.spec.model)).digest()
        except Exception:
            return None
        # A panel keeps its table, so the choice of rows and columns tells its data apart.
        chosen = (tuple(plan.columns), digest(self._problem.data.positions))
        return self._private, (setting, chosen, code, self._problem.options.prepare)

    def _rows_digest(self, plan: FitPlan) -> str | None:
        data = self._problem.data
        known, columns = _digests.setdefault(data, {}), tuple(plan.columns)
        if columns not in known:
            table, parts = data.table, [data.table.rows]
            if table.named and len(columns) > len(data) / 10 and _alike(data, columns):
                parts = [data.rows(plan.columns, "array")]  # Quicker, for a wide table.
            elif table.named:
                parts = [table.column(name) for name in columns]
            known[columns] = digest(np.array(repr(columns)), *parts)
        return known[columns]


def _alike(data: Dataset, columns: tuple[object, ...]) -> bool:
    """Whether one array holds the columns with no conversion."""
    (dtype, *others) = {data.dtypes[name] for name in columns}
    return not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf"
