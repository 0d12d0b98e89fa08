"""Find a problem's fits among the finished ones, and add to those."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from os import PathLike

from ..common.log import log
from ..models.patches import find_patch
from ..problem.problem import Problem
from .disk_store import DiskStore
from .keys import fold_key, library_key, own_code_key
from .outcome import Outcome
from .store import SHARED, Store


class Reuse:
    """Library models go in the shared store, and on disk if asked.

    A panel's `private` one also takes the user's code."""

    def __init__(self, problem: Problem, private: Store | None) -> None:
        self._problem, self._private = problem, private
        self._slots: dict[int, tuple[Store, str] | None] = {}
        self._fold_keys: dict[int, str] = {}
        self._unsaved: list[Outcome] = []
        self._fitted: set[int] = set()
        folder = problem.options.cache
        self._disk = DiskStore(folder) if isinstance(folder, str | PathLike) else None

    def find(self, model: int, folds: Iterable[int]) -> Iterator[Outcome]:
        if slot := self._slot(model):
            for fold in folds:
                key, disk = self._key(slot[1], fold), self._disk if slot[0] is SHARED else None
                found = slot[0].get(key)
                if disk and found and not disk.has(key):
                    self._write(key, found := replace(found))
                if found := found or (disk.get(key) if disk else None):
                    yield replace(found, model=model, folds=fold, reused=True)

    def may_draw(self, models: Iterable[int]) -> bool:
        """Whether any may use the global random generators, by what earlier runs showed."""
        known, plans = self._private.draws if self._private else {}, self._problem.plans
        return any(
            known.get(plans[n].name, not isinstance(plans[n].spec.model, str)) for n in models
        )

    def note_draws(self, were_used: bool | None) -> None:
        if self._private and were_used is not None:
            for name in (self._problem.plans[model].name for model in self._fitted):
                self._private.draws[name] = were_used or self._private.draws.get(name, False)

    def add(self, outcome: Outcome) -> None:
        self._fitted.add(outcome.model)
        if not outcome.failure and (slot := self._slot(outcome.model)):
            if slot[0] is SHARED:
                self._put(slot, outcome)
                self._write(self._key(slot[1], int(outcome.folds)), outcome)
            else:
                self._unsaved.append(outcome)

    def save_own_code(self, rehash: bool) -> None:
        """Code may change its own globals as it runs, and is then known by how it left them."""
        for model in {outcome.model for outcome in self._unsaved} if rehash else ():
            del self._slots[model]
        for outcome in self._unsaved:
            if slot := self._slot(outcome.model):
                self._put(slot, outcome)
        self._unsaved = []

    def _put(self, slot: tuple[Store, str], outcome: Outcome) -> None:
        slot[0].put(self._key(slot[1], int(outcome.folds)), replace(outcome, printed=""))

    def _write(self, key: str, outcome: Outcome) -> None:
        try:
            if self._disk:
                self._disk.put(key, outcome)
        except OSError as error:
            complaint = f"its fit was not kept in the cache's folder: {error.strerror or error}."
            outcome.warnings = [*outcome.warnings, complaint]

    def _key(self, model_key: str, fold: int) -> str:
        if fold not in self._fold_keys:
            self._fold_keys[fold] = fold_key(self._problem.splits.fold(fold))
        return f"{model_key}-{self._fold_keys[fold]}"

    def _slot(self, model: int) -> tuple[Store, str] | None:
        if model not in self._slots:
            plan, data, slot = self._problem.plans[model], self._problem.data, None
            if self._allowed and (key := library_key(plan, data)):
                slot = SHARED, key
            elif self._allowed and self._private and (key := own_code_key(plan, data)):
                slot = self._private, key
            self._slots[model] = slot
        return self._slots[model]

    @cached_property
    def _allowed(self) -> bool:
        if self._problem.options.cache and (patch := find_patch()):
            log.debug("No fit is reused, since %s is patched.", patch)
            return False
        return bool(self._problem.options.cache)
