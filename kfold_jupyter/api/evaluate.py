"""The one evaluator behind the function, the magic and the panel."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any

from ..common.types import REGRESSION
from ..engine.run import MisreadError, Run
from ..engine.store import Store
from ..metrics.adapters import measures_for
from ..metrics.base import Metric
from ..metrics.choice import checked_metrics, read_metrics, task_hint
from ..models.spec import with_outputs
from ..problem.options import DEFAULTS, Options
from ..problem.problem import Problem, build_problem
from ..scoring.codes import refuse_misread_codes
from ..scoring.racing import hopeless
from ..scoring.score_table import ScoreTable
from ..studies.study import Drive
from ..views.names import Names, name_in
from ..views.report import Report
from .progress import drive
from .result import Result, needs_refit


@dataclass
class Evaluation:
    """A checked problem with its run, from which a `Result` can be taken at any time."""

    run: Run
    metrics: list[Metric]
    names: Names
    remake: Callable[..., "Evaluation"]  # From other models and options, on the same data.

    def __post_init__(self) -> None:
        self._measured = self.metrics

    @classmethod
    def of(
        cls,
        models: Any,
        X: Any,
        y: Any,
        options: Options,
        names: Names,
        earlier: Problem | None = None,
        store: Store | None = None,
    ) -> "Evaluation":
        metrics = read_metrics(options.metric)
        problem = build_problem(models, X, y, options, task_hint(metrics), earlier)
        metrics = checked_metrics(metrics, problem.data)
        judge = partial(hopeless, problem, metrics) if options.race else None
        run = Run(problem, measures_for(metrics, problem.data.weights), store, judge)
        return cls(
            run,
            metrics,
            names,
            partial(cls.of, X=problem.data.given, y=y, names=names, store=store),
        )

    def carry_out(self, drive: Drive) -> None:
        """Run to the end, starting again where a function's first predictions call for that."""
        while True:
            try:
                drive(self.run)
                break
            except MisreadError as misread:
                problem = self.run.problem
                specs = [plan.spec for plan in problem.plans]
                options = problem.options.unchecked(metric=self.metrics or None)
                if misread.outputs:
                    specs = with_outputs(specs, specs[misread.model], misread.outputs)
                else:
                    options = options.unchecked(task=REGRESSION)
                vars(self).update(vars(self.remake(specs, options=options)))
                if misread.has_printed:
                    self.run.mute()
        refuse_misread_codes(self.run)

    def rescore(self, metric: Any) -> bool:
        """Change the metrics, unless they steer a race or need what was not measured."""
        metrics = checked_metrics(read_metrics(metric), self.run.problem.data)
        if needs_refit(self._measured, metrics) or (
            self.run.is_race and metric is not self.run.problem.options.metric
        ):
            return False
        self.metrics = metrics
        return True

    def report(self) -> Report:
        return Report(ScoreTable(self.run.problem, self.run.held_out(), self.metrics), self.names)

    def result(self) -> Result:
        return Result(self.report())

    def finish(self, drive: Drive) -> Result:
        try:
            self.carry_out(drive)
        except KeyboardInterrupt as interrupt:
            interrupt.result = self.result()  # type: ignore[attr-defined]
            raise
        return self.result()


def evaluate(
    models: Any,
    X: Any,
    y: Any,
    *,
    k: int | str | None = None,
    metric: Any = None,
    repeats: int = 1,
    seed: int = 0,
    shuffle: bool = True,
    stratify: bool = True,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    gap: int = 0,
    cv: Any = None,
    drop: Any = (),
    task: str | None = None,
    positive: Any = None,
    prepare: bool | str = "auto",
    n_jobs: int | str | None = "auto",
    executor: Any = None,
    cache: bool | str | PathLike[str] = True,
    race: bool = False,
) -> Result:
    """Cross-validate one or more models on the same folds.

    Parameters
    ----------
    models
        An estimator, a catalog name such as ``"forest"``, a function
        ``f(X_train, y_train, X_test)`` that returns predictions, or a list or dict of these.
        ``None`` tries a few quick catalog models.
    X
        A pandas or polars frame, an array, a sparse matrix, or a Series or list of texts.
    y
        The name of a column of ``X``, or one value per row.
    k
        The number of folds, or ``"loo"``. The default is 10, or fewer if the data demand it.
    metric
        A name, a scikit-learn scorer, a function ``f(y_true, y_pred)`` or ``f(y_true, y_score)``,
        or a list of these. The first ranks the models. A function's direction is found by trial.
    repeats, seed, shuffle, stratify
        How the folds are drawn. ``seed`` also seeds every model that has no ``random_state``.
    groups, time, weights
        Each a column name or one value per row. Rows of a group stay in one fold. With ``time``,
        each fold trains on the past only, leaving out the last ``gap`` distinct times. A list of
        ``groups`` links rows by any of them, and a list for ``time`` holds its parts.
    cv
        A scikit-learn splitter or a list of (train, test) positions, in place of ``k``.
    drop
        Columns to leave out.
    task, positive
        ``"classification"`` or ``"regression"``, and the positive class, if not as inferred.
    prepare
        ``"auto"`` imputes and encodes where a model needs it, ``True`` also scales, and
        ``False`` passes the data as they are.
    n_jobs, executor
        Where the fits run. ``"auto"`` moves slow work to worker processes, 1 keeps it here, and
        ``executor`` takes a Dask client or a ``concurrent.futures.Executor``.
    cache
        Whether to reuse earlier fits that are provably the same. With a folder, they are also kept
        there for later kernels.
    race
        Whether to stop giving folds to models that cannot catch up with the leader.

    Raises
    ------
    InputError
        For a bad argument, before any fit.
    KeyboardInterrupt
        On an interrupt. Its ``result`` attribute holds the folds that finished.
    """
    given = locals()
    options = Options(**{name: given[name] for name in DEFAULTS})
    names = Names(title=name_in(sys._getframe(1).f_globals, X))
    return Evaluation.of(models, X, y, options, names).finish(drive)
