"""Run one fold of a family of routes, fitting each shared stage once."""

import copy
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone

from ..common.types import Array, Estimator, Rows
from ..data.table import take_rows
from ..models.function_model import call_function, predict_any
from .encoder import BlockEncoder
from .isolation import Captured, capture_output
from .outcome import Failure, Outcome
from .shortcuts.protocol import FoldData
from .shortcuts.registry import shortcut_for
from .tasks import Job, Route, Stage, Task, labels_for
from .training import train, tuning_of
from .transforming import fit_transform


@dataclass(frozen=True)
class _State:
    """Both sides of a fold after some stages, and what it took to get there."""

    train: Rows
    test: Rows
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    printed: str = ""

    def copied(self) -> "_State":
        return replace(self, train=self.train.copy(), test=self.test.copy())


def run_task(job: Job, task: Task, echo: bool = False) -> Iterator[Outcome]:
    """`echo` lets prints through, instead of returning them."""
    return _Fold(job, task, echo).outcomes()


class _Fold:
    def __init__(self, job: Job, task: Task, echo: bool) -> None:
        self.job, self.fold, self.numbers, self.echo = job, task.fold, list(task.routes), echo
        self.train_rows, self.test_rows = job.splits.train(task.fold), job.splits.test(task.fold)
        self.config = job.config
        if all(n in job.validated and job.routes[n].library_only for n in task.routes):
            self.config = job.config | {"skip_parameter_validation": True}

    def outcomes(self) -> Iterator[Outcome]:
        return self._descend(self.numbers, 0, None, owned=True)

    def _first_state(self) -> _State:
        route = self.job.routes[self.numbers[0]]
        source = self.job.sources[route.source]
        sides = [take_rows(source, rows) for rows in (self.train_rows, self.test_rows)]
        if route.pairwise:
            sides = [take_rows(side.T, self.train_rows).T for side in sides]
        return _State(*sides)

    def _descend(
        self, numbers: list[int], depth: int, state: _State | None, owned: bool
    ) -> Iterator[Outcome]:
        ends: dict[Hashable, list[int]] = {}
        branches: dict[Hashable, list[int]] = {}
        for number in numbers:
            route = self.job.routes[number]
            if depth < len(route.stages):
                branches.setdefault(route.stages[depth].key, []).append(number)
            else:
                ends.setdefault(route.shortcut or number, []).append(number)
        state = state or self._first_state()
        owned = owned and len(branches) + sum(map(len, ends.values())) == 1
        for sharing in ends.values():
            yield from self._finish(sharing, state, owned)
        for sharing in branches.values():
            try:
                after, fresh = self._advance(self.job.routes[sharing[0]], depth, state, owned)
            except Exception as error:
                failure = Failure.of(error)
                yield from (Outcome(number, self.fold, failure=failure) for number in sharing)
                continue
            if owned:
                state = after  # Lets go of the untransformed rows.
            yield from self._descend(sharing, depth + 1, after, fresh)

    def _advance(self, route: Route, depth: int, state: _State, owned: bool) -> tuple[_State, bool]:
        stage = route.stages[depth]
        if not (owned or stage.preserves_input):
            state, owned = state.copied(), True
        y = self._labels(route, stage, self.train_rows, state.train)
        started = perf_counter()
        with sklearn.config_context(**self.config), self._capture_output() as captured:
            if isinstance(stage.estimator, BlockEncoder):
                sides = stage.estimator.encode(state.train, y, state.test)
            else:
                sides = fit_transform(_unfitted(stage), state.train, y, state.test, owned)
        after = _State(
            *sides,
            state.seconds + perf_counter() - started,
            (*state.warnings, *captured.warnings),
            state.printed + captured.printed,
        )
        # A user's step may hand out an array that it keeps.
        return after, owned and stage.preserves_input

    def _finish(self, numbers: list[int], state: _State, owned: bool) -> Iterator[Outcome]:
        solved = self._take_shortcut(numbers, state)
        yield from solved
        for number in sorted(set(numbers) - {outcome.route for outcome in solved}):
            route, outcome = self.job.routes[number], Outcome(number, self.fold)
            captured = Captured()
            try:
                with sklearn.config_context(**self.config), self._capture_output() as captured:
                    safe = owned or route.final.preserves_input
                    self._fit(route, state if safe else state.copied(), outcome)
                self.job.validated.add(number)
            except Exception as error:
                outcome = Outcome(number, self.fold, failure=Failure.of(error))
            yield _completed(outcome, state, captured)

    def _take_shortcut(self, numbers: list[int], state: _State) -> list[Outcome]:
        routes = [self.job.routes[number] for number in numbers]
        if not routes[0].shortcut:
            return []
        job, first = self.job, routes[0]
        shortcut = shortcut_for(first.final.estimator)
        y = job.targets[first.target][self.train_rows]
        sides = FoldData(state.train, y, self._weights(first), state.test, self._codes())
        started = perf_counter()
        try:
            with sklearn.config_context(**self.config), self._capture_output() as captured:
                predictions = shortcut.solve([route.final.estimator for route in routes], sides)
        except Exception:
            return []  # The plain fit will raise the error that scikit-learn gives.
        seconds = (perf_counter() - started) / len(routes)
        return [
            _completed(
                Outcome(n, self.fold, found, seconds, shortcut=shortcut.name), state, captured
            )
            for n, found in zip(numbers, predictions, strict=True)
            if found is not None
        ]

    def _fit(self, route: Route, state: _State, outcome: Outcome) -> None:
        job, stage, weights = self.job, route.final, self._weights(route)
        y = self._labels(route, stage, self.train_rows, state.train)
        started = perf_counter()
        if not hasattr(stage.estimator, "fit"):
            keywords = {} if weights is None else {"sample_weight": weights}
            arguments = (state.train, y, state.test, job.classes)
            outcome.prediction = call_function(stage.estimator, *arguments, **keywords)
            outcome.seconds = perf_counter() - started
            return
        model = _unfitted(stage)
        train(model, state.train, y, weights, job.structure, self.train_rows, job.seed, job.gap)
        outcome.seconds = perf_counter() - started
        classes = self._codes() if stage.takes_codes else job.classes
        outcome.prediction = predict_any(model, state.test, classes, copy=not stage.preserves_input)
        outcome.tuning = tuning_of(model)
        if job.probe:
            truth = self._labels(route, stage, self.test_rows, state.test)
            outcome.probed = job.probe(model, state.test, truth, self.test_rows)

    def _capture_output(self) -> Any:
        return capture_output([self.job.seed, self.fold], self.echo)

    def _labels(self, route: Route, stage: Stage, rows: Array, X: Rows) -> Any:
        return labels_for(self.job, route, rows, X, stage.takes_codes)

    def _weights(self, route: Route) -> Array | None:
        weights = self.job.weights
        return weights[self.train_rows] if route.weighted and weights is not None else None

    def _codes(self) -> Array | None:
        return None if self.job.classes is None else np.arange(len(self.job.classes))


def _unfitted(stage: Stage) -> Estimator:
    return copy.copy(stage.estimator) if stage.flat else clone(stage.estimator, safe=False)


def _completed(outcome: Outcome, state: _State, captured: Captured) -> Outcome:
    outcome.seconds += state.seconds
    outcome.warnings = list(dict.fromkeys([*state.warnings, *captured.warnings]))
    outcome.printed = state.printed + captured.printed
    return outcome
