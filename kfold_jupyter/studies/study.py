"""What every study returns, and how it runs one model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ..common.errors import InputError
from ..engine.run import Run
from ..folds.make import Structure
from ..folds.splits import Splits
from ..metrics.adapters import measures_for
from ..metrics.base import Metric, Response
from ..models.naming import BASELINE
from ..problem.problem import Problem
from ..scoring.estimate import Estimate, Estimation
from ..scoring.score_table import ScoreTable

# Consumes a run's stream, showing progress in whatever way suits the caller.
Drive = Callable[[Run], None]

_MOST_FOLDS = 20


@dataclass(frozen=True)
class StudyResult:
    kind: str
    sentence: str
    table: pd.DataFrame
    metric: Metric
    figures: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class StudyContext:
    """One model of a result, ready to be run in other ways."""

    problem: Problem
    metric: Metric
    fit_seconds: float
    drive: Drive

    @classmethod
    def of(cls, board: ScoreTable, model: str | None, drive: Drive) -> "StudyContext":
        name = board.pick(model)
        held = board.held[name]
        if name == BASELINE or not held.done.any():
            raise InputError(f"{name} has no fits to study. Name a model that has a score.")
        metric = board.ranking_metric
        if reason := board.estimate(name, metric).reason:
            raise InputError(f"{name} has no {metric.label} ({reason}). Use with_metric first.")
        problem = replace(board.problem, plans=[board.problem.plan(name)])
        return cls(problem, metric, float(held.seconds[held.done].mean()), drive)

    @property
    def model(self) -> str:
        return self.problem.plans[0].name

    @property
    def most_folds(self) -> int:
        return Structure.of(self.problem.data).most_folds()[0]

    @property
    def reshuffles(self) -> bool:
        return not self.problem.options.unchecked(k=None, cv=None).fixed_by

    def estimate(self, splits: Splits) -> tuple[Estimate, float]:
        """The estimate on other folds, and the seconds that its fits took."""
        problem = replace(self.problem, splits=splits)
        run = Run(problem, measures_for([self.metric], problem.data.weights))
        self.drive(run)
        held = run.held_out()[self.model]
        found = Estimation(problem.data, splits, held).estimate(self.metric)
        return found, float(held.seconds[held.done].sum())

    def folds(self, k: Any, repeats: int = 1) -> Splits:
        """New folds of the result's own kind."""
        problem, splits = self.problem, self.problem.splits
        known = problem.data.groups is not None or problem.data.times is not None
        if problem.options.cv is not None and not (
            known or (splits.splitter and splits.complementary)
        ):
            raise InputError(
                "This needs folds of other sizes, which cannot be derived from your cv. Evaluate "
                "with k, and with groups or time if the rows need them."
            )
        return problem.refolded(k=k, cv=None, repeats=repeats).splits

    def few_folds(self, purpose: str) -> Splits:
        """The result's first repeat, or ten folds in place of very many."""
        if self.metric.needs is Response.MODEL:
            raise InputError(
                f"{purpose} needs a metric that works on predictions, and {self.metric.name} "
                "needs the fitted model. Use with_metric first."
            )
        splits = self.problem.splits
        return self.folds(None) if splits.k > _MOST_FOLDS else splits.first_repeat()
