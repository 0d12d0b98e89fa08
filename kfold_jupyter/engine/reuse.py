"""Find a problem's fits among the finished ones, and add to those."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from ..common.log import log
from ..models.patches import find_patch
from ..problem.problem import Problem
from .keys import fold_key, library_key, own_code_key
from .outcome import Outcome
from .store import SHARED, Store


class Reuse:
    """Library models go in the shared store. A panel's `private` one also takes the user's code."""

    def __init__(self, problem: Problem, private: Store | None) -> None:
        self._problem, self._private = problem, private
        self._slots: dict[int, tuple[Store, str] | None] = {}
        self._fold_keys: dict[int, str] = {}
        self._unsaved: list[Outcome] = []
        self._fitted: set[int] = set()

    def find(self, model: int, folds: Iterable[int]) -> Iterator[Outcome]:
        if slot := self._slot(model):
            for fold in folds:
                if found := slot[0].get(self._key(slot[1], fold)):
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
        return self._problem.options.cache
