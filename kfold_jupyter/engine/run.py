"""One evaluation: the stream of finished fits that every front end consumes."""

import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from ..common.errors import InputError
from ..common.machine import cpu_count
from ..common.words import listing, shorten, show
from ..data.columns import is_numeric
from ..folds.make import MOST_FITS, too_many_fits
from ..models.naming import BASELINE
from ..models.plan import FitPlan
from ..problem.problem import Problem
from .backends.choice import backend_for
from .baseline import baseline
from .held_out import HeldOut
from .outcome import Outcome
from .race import Judge, Race
from .reuse import Reuse
from .schedule import tasks_for
from .sharing import Sharing
from .shortcuts.registry import solve_all_folds, solves_all_folds
from .store import Store
from .tasks import Measure, Task
from .user_code import import_torch_if_used

_SIGNS_OF_RAW_DATA = ("convert", "dtype", "nan", "str", "object", "numeric", "missing")


class MisreadError(InputError):
    """A function's first predictions show that it is several models, or that it does regression."""

    def __init__(self, outcome: Outcome) -> None:
        assert outcome.failure
        super().__init__(str(outcome.failure.exception()))
        self.model, self.outputs = outcome.model, list(outcome.failure.outputs)
        self.has_printed = outcome.folds == 0


class Run:
    """Creating a run takes what is stored or has a closed form, and `stream` fits the rest.

    It holds its finished fits itself, so `stream` carries on from them if it is called again.
    """

    def __init__(
        self,
        problem: Problem,
        measures: Mapping[str, Measure] = {},
        store: Store | None = None,
        judge: Judge | None = None,
    ) -> None:
        self.problem, self._outputs = problem, tuple(measures)
        splits, classify = problem.splits, bool(problem.data.target.n_classes)
        self._held = [HeldOut.empty(splits, classify) for _ in problem.plans]
        self.n_fits = len(splits) * len(self._held)
        self._first_failure: Outcome | None = None
        self.has_fitted = False  # Whether any fit came from a stream, and not from the store.
        # Only predictions are stored, and a measure needs the fitted model.
        options = replace(problem.options, cache=False) if measures else problem.options
        self._reuse = Reuse(replace(problem, options=options), store)
        sharing, models = Sharing(problem, dict(measures)), range(len(problem.plans))
        at_once = [n for n in models if solves_all_folds(sharing.chains[n], splits)]
        self._take_stored(set(models).difference(at_once))
        for outcome in solve_all_folds(sharing.job(at_once), splits):
            self._held[outcome.model].record(outcome, splits)
        self._take_stored(models if at_once else ())
        self._race = judge and Race(judge, [plan.name for plan in problem.plans], len(splits))
        self._job = sharing.job(n for n in models if not self._held[n].complete)
        self._baseline = baseline(problem.data, splits)
        self._start_counting()

    @property
    def pending(self) -> dict[str, int]:
        """How many fits each model still needs."""
        return {plan.name: self._folds_left(n) for n, plan in enumerate(self.problem.plans)}

    @property
    def is_race(self) -> bool:
        return self._race is not None

    @property
    def seconds_left(self) -> float | None:
        elapsed, fitted = time.perf_counter() - self._began, self._n_fitted
        return elapsed / fitted * (self.n_fits - self.n_finished) if fitted else None

    def held_out(self) -> dict[str, HeldOut]:
        """The predictions so far by model, with the baseline last."""
        found = {plan.name: self._shown(n) for n, plan in enumerate(self.problem.plans)}
        return found | {BASELINE: self._baseline}

    def stream(self, background: bool = False) -> Generator[None, None, None]:
        """Yield after each finished fit, and several times a second while workers are busy.

        Closing the generator stops the run and keeps what has finished. Failed fits get another
        try in the next stream.
        """
        for held in self._held:
            held.failures = {}
        self._start_counting()
        if not (tasks := self._tasks()):
            return
        import_torch_if_used(self._job)
        self._job.generators.are_needed = not background or self._reuse.may_draw(self._job.chains)
        try:
            while tasks:
                yield from self._carry_out(tasks, background)
                tasks = self._tasks() if self.is_race else []  # Dropped models may be back.
        finally:
            self._reuse.note_draws(self._job.generators.were_used)
            # In the background, the user may have changed the code meanwhile.
            self._reuse.save_own_code(rehash=not background)
        if self._first_failure and not any(held.done.any() for held in self._held):
            raise self._explained(self._first_failure)

    def take_over(self, earlier: "Run") -> None:
        """Carry on from the fits of a run that has the same folds and equal models."""
        if earlier.pending.keys() == self.pending.keys():
            for number in self._job.chains:
                self._held[number] = earlier._held[number]
            self.has_fitted = earlier.has_fitted
            self._start_counting()

    def mute(self) -> None:
        """Show nothing of what the first fold prints."""
        self._job.echoes = False

    def _carry_out(self, tasks: list[Task], background: bool) -> Iterator[None]:
        withdrawn = set(filter(self._is_dropped, range(len(self._held))))
        with closing(backend_for(self._job, self.problem.options, background)) as backend:
            backend.submit(tasks)
            while backend.busy:
                for outcome in backend.poll():
                    self._record(outcome, background)
                if self._advance_race():
                    if not all(map(self._is_dropped, withdrawn)):
                        return
                    withdrawn.update(filter(self._is_dropped, range(len(self._held))))
                    backend.cancel(lambda task: withdrawn.issuperset(task.models))
                if self.is_race and self.n_finished == self.n_fits:
                    return  # Whatever still runs is for models that have dropped out.
                yield

    def _start_counting(self) -> None:
        self._advance_race()
        self._count()
        self._began, self._n_fitted = time.perf_counter(), 0

    def _count(self) -> None:
        self.n_finished = self.n_fits - sum(self.pending.values())

    def _is_dropped(self, model: int) -> bool:
        return self._race is not None and model in self._race.dropped

    def _folds_left(self, model: int) -> int:
        if self._is_dropped(model):
            return 0
        return len(self.problem.splits) - self._held[model].n_finished

    def _shown(self, model: int) -> HeldOut:
        if self._race is None or model not in self._race.dropped:
            return self._held[model].snapshot()
        return self._held[model].dropped(self._race.dropped[model], self._race.metric)

    def _advance_race(self) -> bool:
        """Whether that changed who is in it."""
        if self._race is None:
            return False
        before = self._race.dropped
        self._race.advance(self._held)
        if has_changed := self._race.dropped != before:
            self._count()
        return has_changed

    def _take_stored(self, models: Iterable[int]) -> None:
        """Then refuse, if too much is left."""
        splits, left = self.problem.splits, 0
        for model in models:
            held = self._held[model]
            folds = np.flatnonzero(~held.done)
            if 0 < len(folds) <= MOST_FITS and left <= MOST_FITS:
                for outcome in self._reuse.find(model, folds.tolist()):
                    held.record(outcome, splits)
            left += int((~held.done).sum())
        if left > MOST_FITS:
            raise too_many_fits(left)

    def _tasks(self) -> list[Task]:
        done = {n: self._held[n].done | self._is_dropped(n) for n in self._job.chains}
        for number, folds in done.items():
            folds[list(self._held[number].failures)] = True
        n_jobs = self.problem.options.n_jobs or 1
        seats = n_jobs if isinstance(n_jobs, int) and n_jobs > 0 else cpu_count()
        return tasks_for(self._job, self.problem.splits, done, self._outputs, self.is_race, seats)

    def _record(self, outcome: Outcome, background: bool) -> None:
        if outcome.failure and outcome.failure.fatal:
            raise outcome.failure.exception()
        if outcome.printed and outcome.folds == 0 and self._job.echoes and not background:
            print(outcome.printed, end="")
        failure, guessed = outcome.failure, self.problem.data.target.guessed
        if failure and (failure.outputs or (failure.gave_quantities and guessed)):
            raise MisreadError(outcome)
        if outcome.failure and not self._first_failure:
            self._first_failure = outcome
        self._reuse.add(outcome)
        self._held[outcome.model].record(outcome, self.problem.splits)
        self.n_finished += not self._is_dropped(outcome.model)
        self._n_fitted += 1
        self.has_fitted = True

    def _explained(self, outcome: Outcome) -> BaseException:
        """The user's model raises its own error. If ours cannot cope, the data are the cause."""
        assert outcome.failure
        error, plan = outcome.failure.exception(), self.problem.plans[outcome.model]
        if not (isinstance(plan.spec.model, str) and isinstance(error, ValueError)):
            if untidy := _untidy_columns(self.problem, plan, error):
                error.add_note(
                    f"There is text, or a missing value, in {listing(map(show, untidy), 3)}. To "
                    "impute, encode and scale inside each fold, add --prepare (prepare=True)."
                )
            if ids := [name for name in self.problem.data.row_ids if name in plan.columns]:
                error.add_note(f"X holds the row ID {listing(map(show, ids))}; drop leaves it out.")
            return error
        cause = shorten(" ".join(str(error).split()), 300).rstrip(".")
        return InputError(
            f"{plan.spec.model!r} cannot be fitted on any fold of these "
            f"{len(self.problem.data):,} rows: {cause}. Add rows, or choose another model."
        )


def _untidy_columns(problem: Problem, plan: FitPlan, error: BaseException) -> list[Any]:
    """Those that a function may have failed on, if it got them raw."""
    data, text = problem.data, str(error).lower()
    suits = plan.is_function and problem.options.prepare is not True and data.table.tabular
    if not suits or not any(sign in text for sign in _SIGNS_OF_RAW_DATA):
        return []
    columns = (data.column(name) for name in plan.columns if name in data.features)
    return [c.name for c in columns if not is_numeric(data.dtypes[c.name]) or c.missing.any()]
