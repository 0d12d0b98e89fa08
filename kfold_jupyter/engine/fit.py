"""Run one task: a fold of a family of models, with each shared stage fitted once."""

import copy
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from ..common.generators import C_GENERATOR, Draws
from ..common.isolation import capture_output
from ..common.log import log
from ..common.types import Array, Estimator, Rows
from ..data.table import take_rows
from ..models.function_model import FoldRows, call_function, predict_any, tell_fold
from ..models.introspect import is_estimator
from ..models.tuning import tuning_of
from . import word_counts
from .column_blocks import BlockEncoder
from .inner_engine import InnerRun
from .outcome import Failure, Outcome
from .shortcuts.protocol import FoldData, Sides
from .shortcuts.registry import shortcut_for, step_shortcut
from .tasks import Chain, Job, Stage, Task
from .transforming import fit_transform
from .word_counts import WordCounts


@dataclass
class _Trace:
    """What the stages of a fit have cost, said and drawn so far."""

    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    printed: str = ""
    draws: Draws = field(default_factory=Draws)
    shared: bool = False
    shortcuts: tuple[str, ...] = ()


@dataclass(frozen=True)
class _State:
    """Both sides of a fold after some stages."""

    train: Rows
    test: Rows
    trace: _Trace

    def copied(self) -> "_State":
        return replace(self, train=self.train.copy(), test=self.test.copy())


def run_task(job: Job, task: Task, echo: bool = False) -> Iterator[Outcome]:
    """`echo` lets prints through, instead of returning them."""
    return _Fits(job, task, echo).descend(list(task.models), 0, None, owned=True)


class _Fits:
    """`owned` says that no other model will read a state, so that it may be overwritten."""

    def __init__(self, job: Job, task: Task, echo: bool) -> None:
        self.job, self.task, self.echo = job, task, echo
        self.train_rows, self.test_rows = task.fold.train, task.fold.test
        self.config = job.config
        self._called: dict[Hashable, Any] = {}  # A function runs once for all its outputs.
        measures = [job.measures[name] for name in task.outputs]
        self._own_measures = not all(getattr(each, "library_only", False) for each in measures)
        if all(n in job.validated and job.chains[n].proves_itself for n in task.models):
            self.config = job.config | {"skip_parameter_validation": True}

    def descend(
        self, models: list[int], depth: int, state: _State | None, owned: bool
    ) -> Iterator[Outcome]:
        """Finish the models that end at this depth, then fit each distinct next stage once."""
        ends: dict[Hashable, list[int]] = {}
        branches: dict[Hashable, list[int]] = {}
        for number in models:
            chain = self.job.chains[number]
            if depth < len(chain.stages):
                branches.setdefault(chain.stages[depth].key, []).append(number)
            else:
                ends.setdefault(chain.shortcut or number, []).append(number)
        state = state or self._first_state()
        owned = owned and len(branches) + sum(map(len, ends.values())) == 1
        for sharing in ends.values():
            yield from self._finish(sharing, state, owned)
        ready = self._take_step_shortcuts(
            [sharing[0] for sharing in branches.values()], depth, state
        )
        for sharing in branches.values():
            try:
                if sharing[0] in ready:
                    after, fresh = ready[sharing[0]](), True
                else:
                    after, fresh = self._advance(self.job.chains[sharing[0]], depth, state, owned)
            except Exception as error:  # Whatever a step raises is that fit's failure.
                failure = Failure.of(error)
                yield from (Outcome(n, self.task.fold.number, failure=failure) for n in sharing)
                continue
            after.trace.shared |= len(sharing) > 1
            if owned:
                state = after  # Lets go of the untransformed rows.
            yield from self.descend(sharing, depth + 1, after, fresh)

    def _first_state(self) -> _State:
        chain = self.job.chains[self.task.models[0]]
        source = self.job.sources[chain.source]
        train, test = (take_rows(source, rows) for rows in (self.train_rows, self.test_rows))
        if chain.pairwise:
            train, test = (take_rows(side.T, self.train_rows).T for side in (train, test))
        return _State(train, test, _Trace())

    def _advance(self, chain: Chain, depth: int, state: _State, owned: bool) -> tuple[_State, bool]:
        stage, trace = chain.stages[depth], replace(state.trace)
        if not (owned or stage.preserves_input):
            state, owned = state.copied(), True
        y = self._labels(chain, stage, self.train_rows)

        def apply(step: Estimator, train: Rows, test: Rows) -> tuple[Rows, Rows]:
            step = copy.copy(step) if stage.flat else clone(step, safe=False)
            chain.training.set_inner_folds(step, y, self.train_rows)
            if isinstance(train, WordCounts):
                trace.shortcuts += (word_counts.NAME,)
            return fit_transform(step, train, y, test, owned)

        started = perf_counter()
        with self._isolated(stage, trace):
            if isinstance(stage.estimator, BlockEncoder):
                train, test = stage.estimator.encode(state.train, state.test, apply)
            else:
                train, test = apply(stage.estimator, state.train, state.test)
        trace.seconds += perf_counter() - started
        # A user's step may hand out an array that it keeps.
        return _State(train, test, trace), owned and stage.preserves_input

    def _take_step_shortcuts(
        self, models: list[int], depth: int, state: _State
    ) -> dict[int, Callable[[], _State]]:
        """For those of these models whose next stages can share a fit, the way to their state."""
        alike: dict[tuple[Any, ...], list[int]] = {}
        for number in models if len(models) > 1 else ():
            if key := self.job.chains[number].stages[depth].shortcut:
                alike.setdefault(key, []).append(number)

        def advance(stage: Stage, sides: Sides, shared: _Trace) -> _State:
            trace, started = replace(shared), perf_counter()
            with self._isolated(stage, trace):
                train, test = sides()
            trace.seconds += perf_counter() - started
            return _State(train, test, trace)

        ready: dict[int, Callable[[], _State]] = {}
        for (name, *_), numbers in alike.items():
            if len(numbers) == 1:
                continue
            stages = [self.job.chains[number].stages[depth] for number in numbers]
            steps, started = [stage.estimator for stage in stages], perf_counter()
            trace = replace(state.trace, shortcuts=(*state.trace.shortcuts, name))
            y = self._labels(self.job.chains[numbers[0]], stages[0], self.train_rows)
            with _stepping_aside(name), self._isolated(stages[0], trace):
                found = step_shortcut(name).solve(steps, state.train, y, state.test)
                trace.seconds += perf_counter() - started
                for number, stage, sides in zip(numbers, stages, found, strict=True):
                    if sides:
                        ready[number] = partial(advance, stage, sides, trace)
        return ready

    def _finish(self, models: list[int], state: _State, owned: bool) -> Iterator[Outcome]:
        solved = self._take_shortcut(models, state)
        yield from solved
        for number in sorted(set(models) - {outcome.model for outcome in solved}):
            chain, trace = self.job.chains[number], replace(state.trace)
            outcome = Outcome(number, self.task.fold.number)
            try:
                with self._isolated(chain.final, trace):
                    safe = owned or chain.final.preserves_input
                    self._fit(chain, state if safe else state.copied(), outcome)
                self.job.validated.add(number)
            except Exception as error:  # Whatever a model raises is that fit's failure.
                outcome = Outcome(number, self.task.fold.number, failure=Failure.of(error))
            yield _completed(outcome, trace)

    def _take_shortcut(self, models: list[int], state: _State) -> list[Outcome]:
        chains = [self.job.chains[number] for number in models]
        if not chains[0].shortcut:
            return []
        first, solved = chains[0], []
        shortcut, target = shortcut_for(first), first.training.target
        trace = replace(state.trace, shortcuts=(*state.trace.shortcuts, shortcut.name))
        y, weights = target.values[self.train_rows], self._weights(first)
        inner = InnerRun(self.job, first.training, state.train, self.train_rows, run_task)
        fold = FoldData(state.train, y, weights, state.test, _codes(first), inner)
        started = perf_counter()
        with _stepping_aside(shortcut.name):
            with self._isolated(first.final, trace):
                answers = shortcut.solve([chain.final.estimator for chain in chains], fold)
            trace.seconds += (perf_counter() - started) / len(chains)
            trace.warnings += tuple(inner.warnings)
            is_lazy, remaining = isinstance(answers, Iterator), iter(answers)
            for number in models:
                own, started = replace(trace), perf_counter()
                with self._isolated(first.final, own) if is_lazy else nullcontext():
                    found = next(remaining)
                if found is not None:
                    outcome = Outcome(
                        number, self.task.fold.number, found, perf_counter() - started
                    )
                    outcome.tuning = getattr(found, "tuning", None)
                    solved.append(_completed(outcome, own))
        return solved

    def _fit(self, chain: Chain, state: _State, outcome: Outcome) -> None:
        stage, classes = chain.final, chain.training.target.classes
        y = self._labels(chain, stage, self.train_rows)
        started = perf_counter()
        fold = FoldRows(self.train_rows, self.test_rows, self.task.fold.number + 1)
        if not is_estimator(stage.estimator):
            if (key := (stage.key, id(chain.training.target))) not in self._called:
                arguments = (state.train, y, state.test, self._weights(chain), fold)
                self._called[key] = (
                    call_function(stage.estimator, *arguments),
                    perf_counter() - started,
                )
            read, outcome.seconds = self._called[key]
            outcome.prediction = read(classes, chain.output)
            return
        model = copy.copy(stage.estimator) if stage.flat else clone(stage.estimator, safe=False)
        tell_fold(model, fold)
        chain.training.fit(model, state.train, y, self.train_rows)
        outcome.seconds = perf_counter() - started
        classes = _codes(chain) if stage.takes_codes else classes
        outcome.prediction = predict_any(model, state.test, classes, not stage.preserves_input)
        outcome.tuning = tuning_of(model)
        for name in self.task.outputs:
            truth, measure = self._labels(chain, stage, self.test_rows), self.job.measures[name]
            outcome.measured[name] = measure(model, state.test, truth, self.test_rows)

    @contextmanager
    def _isolated(self, stage: Stage, trace: _Trace) -> Iterator[None]:
        """Run with the user's configuration and seeded generators, and note what is said."""
        generators = self.job.generators
        with ExitStack() as stack:
            stack.enter_context(sklearn.config_context(**self.config))
            if not stage.library_only or self._own_measures:
                trace.draws = stack.enter_context(generators.for_own_code(stage.key, trace.draws))
            if stage.draws_in_c:
                stack.enter_context(C_GENERATOR)
            try:
                with capture_output(self.echo) as captured:
                    yield
            finally:
                trace.warnings += tuple(captured.warnings)
                trace.printed += captured.printed

    def _labels(self, chain: Chain, stage: Stage, rows: Array) -> Any:
        if stage.takes_codes:
            return chain.training.target.values[rows]
        return chain.training.labels(rows, stage.library_only)

    def _weights(self, chain: Chain) -> Array | None:
        weights = chain.training.weights
        return None if weights is None else weights[self.train_rows]


@contextmanager
def _stepping_aside(shortcut: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The plain fit will raise the error that scikit-learn gives.
        log.debug("The shortcut %r stepped aside: %r", shortcut, error)


def _codes(chain: Chain) -> Array | None:
    n_classes = chain.training.target.n_classes
    return np.arange(n_classes) if n_classes else None


def _completed(outcome: Outcome, trace: _Trace) -> Outcome:
    outcome.seconds += trace.seconds
    outcome.warnings = list(dict.fromkeys(trace.warnings))
    outcome.shortcuts = trace.shortcuts
    outcome.printed, outcome.shared = trace.printed, trace.shared
    return outcome
