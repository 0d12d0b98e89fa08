"""One evaluation: the stream of finished folds that every front end consumes."""

import time
from collections.abc import Generator, Hashable, Sequence
from contextlib import closing

import numpy as np

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import shorten
from ..folds.make import MOST_FITS, too_many_fits
from ..models.naming import BASELINE
from ..problem.problem import Problem
from .backends.dispatch import dispatch
from .baseline import baseline
from .held_out import HeldOut
from .outcome import Outcome
from .sharing import build_job
from .shortcuts.all_folds import is_linear_route, solve_all_folds
from .store import Cache, Store
from .tasks import Probe, Task


class Run:
    """Creating a run applies the cache and the all-fold shortcuts; `stream` does the rest.

    With several `targets`, candidate i learns target i in place of the real one.
    """

    def __init__(
        self,
        problem: Problem,
        probe: Probe | None = None,
        store: Store | None = None,
        targets: Sequence[Array] = (),
    ) -> None:
        self.problem = problem
        splits, classify = problem.splits, bool(problem.data.target.n_classes)
        reuse = problem.options.cache and probe is None and not targets
        self._cache = Cache(problem, store) if reuse else None
        self._slots = [self._cache and self._cache.slot(each) for each in problem.plans]
        found = [slot and slot[0].get(slot[1]) for slot in self._slots]
        self._held = [f.resumed() if f else HeldOut.empty(splits, classify) for f in found]
        self._first_failure: Outcome | None = None
        wanted = [number for number, held in enumerate(self._held) if not held.complete]
        self._job = build_job(problem, wanted, probe, targets)
        self._check_size([n for n in wanted if not is_linear_route(self._job, n)])
        for outcome in solve_all_folds(self._job):
            self._held[outcome.route].record(outcome, splits)
        self._check_size(wanted)
        self._baseline = baseline(problem.data, splits)
        self.n_fits = len(splits) * len(self._held)
        self.n_finished = self._n_ready = sum(held.n_finished for held in self._held)
        self._began = time.perf_counter()

    @property
    def pending(self) -> dict[str, int]:
        """How many fits each model still needs."""
        total = len(self.problem.splits)
        pairs = zip(self.problem.plans, self._held, strict=True)
        return {plan.name: total - held.n_finished for plan, held in pairs}

    @property
    def seconds_left(self) -> float | None:
        fitted = self.n_finished - self._n_ready
        elapsed = time.perf_counter() - self._began
        return elapsed / fitted * (self.n_fits - self.n_finished) if fitted else None

    def held_out(self) -> dict[str, HeldOut]:
        """The predictions so far by model, with the baseline last."""
        pairs = zip(self.problem.plans, self._held, strict=True)
        return {c.name: held.snapshot() for c, held in pairs} | {BASELINE: self._baseline}

    def stream(self, background: bool = False) -> Generator[None, None, None]:
        """Yield after each finished fit, and several times a second while workers are busy.

        Closing the generator stops the run and keeps what has finished.
        """
        self._began = time.perf_counter()
        try:
            if tasks := self._tasks():
                with closing(dispatch(self._job, tasks, self.problem.options, background)) as flow:
                    for outcomes in flow:
                        for outcome in outcomes:
                            self._record(outcome, background)
                        yield
        finally:
            self._remember(background)
        if self._first_failure and not any(held.done.any() for held in self._held):
            raise self._explained(self._first_failure)

    def _explained(self, outcome: Outcome) -> BaseException:
        """The user's model raises its own error. If ours cannot cope, the data are the cause."""
        assert outcome.failure
        error, model = (
            outcome.failure.exception(),
            self.problem.plans[outcome.route].spec.model,
        )
        if not (isinstance(model, str) and isinstance(error, ValueError)):
            return error
        cause = shorten(" ".join(str(error).split()), 300).rstrip(".")
        return InputError(
            f"{model!r} cannot be fitted on any fold of these {len(self.problem.data):,} rows: "
            f"{cause}. Add rows, or choose another model."
        )

    def _record(self, outcome: Outcome, background: bool) -> None:
        if outcome.failure and outcome.failure.fatal:
            raise outcome.failure.exception()
        if outcome.failure and not self._first_failure:
            self._first_failure = outcome
        self._held[outcome.route].record(outcome, self.problem.splits)
        self.n_finished += 1
        if outcome.printed and outcome.folds == 0 and not background:
            print(outcome.printed, end="")

    def _tasks(self) -> list[Task]:
        families: dict[Hashable, list[int]] = {}
        for number, route in self._job.routes.items():
            families.setdefault(route.family, []).append(number)
        done = [held.done for held in self._held]
        folds = np.flatnonzero(~np.all(done, axis=0)).tolist()
        tasks = (
            Task(fold, tuple(number for number in family if not done[number][fold]))
            for fold in folds
            for family in families.values()
        )
        return [task for task in tasks if task.routes]

    def _check_size(self, numbers: list[int]) -> None:
        if (n_fits := sum(int((~self._held[n].done).sum()) for n in numbers)) > MOST_FITS:
            raise too_many_fits(n_fits)

    def _remember(self, background: bool) -> None:
        for number in self._job.routes:
            slot, plan = self._slots[number], self.problem.plans[number]
            if self._cache and slot and not background and not plan.signature.library_only:
                # Code may change its own globals as it runs. The user could not, meanwhile.
                slot = self._cache.slot(plan)
            if slot and self._held[number].done.any():
                slot[0].put(slot[1], self._held[number])
