"""Every model's estimates, and the ranking that follows from them."""

from functools import cached_property

import numpy as np

from ..common.errors import InputError, suggest
from ..common.words import show
from ..engine.held_out import HeldOut
from ..metrics.adapters import split_metric
from ..metrics.base import Direction, Metric
from ..metrics.choice import default_metric, with_unique_names, with_usual
from ..models.naming import BASELINE
from ..problem.problem import Problem
from .estimate import Estimate, Estimation


class ScoreTable:
    """`held` has an entry for each row of the table. Not every one need come from a plan."""

    def __init__(self, problem: Problem, held: dict[str, HeldOut], asked: list[Metric]) -> None:
        self.problem, self.held = problem, held
        self.data, self.splits, self.target = problem.data, problem.splits, problem.data.target
        self.asked = self._split(asked) or [default_metric(self.data, self._all_give_scores())]
        self.metrics = with_usual(self.asked, self.target.task)
        self._estimations: dict[str, Estimation] = {}
        self._estimates: dict[tuple[str, Metric], Estimate] = {}

    def __reduce__(self) -> tuple[object, ...]:
        # The user's function may not give the same values again.
        kept = {key: found for key, found in self._estimates.items() if key[1].is_own}
        return ScoreTable, (self.problem, self.held, self.asked), {"_estimates": kept}

    @property
    def metric(self) -> Metric:
        return self.asked[0]

    def estimation(self, model: str) -> Estimation:
        if model not in self._estimations:
            self._estimations[model] = Estimation(self.data, self.splits, self.held[model])
        return self._estimations[model]

    def estimate(self, model: str, metric: Metric | None = None) -> Estimate:
        key = (model, metric or self.metric)
        if key not in self._estimates:
            self._estimates[key] = self.estimation(model).estimate(key[1])
        return self._estimates[key]

    def merit_over(self, model: str, n_folds: int) -> float:
        """Its score on the first folds alone, on a scale where higher is better."""
        early = Estimation(self.data, self.splits, self.held[model].first(n_folds))
        return float(self.ranking_metric.merit(early.estimate(self.ranking_metric).score))

    @cached_property
    def models(self) -> list[str]:
        """The user's models as given, without the baseline."""
        return [name for name in self.held if name != BASELINE]

    @cached_property
    def ranking_metric(self) -> Metric:
        """The first metric, unless it is undefined for every model."""
        for metric in self.metrics:
            if metric.direction is not Direction.UNKNOWN and any(
                np.isfinite(self.estimate(name, metric).score) for name in self.models
            ):
                return metric
        return self.metric

    @cached_property
    def ranking(self) -> list[str]:
        """Best first. Models with fewer folds come after those with more, the baseline last."""
        metric = self.ranking_metric

        def place(name: str) -> tuple[bool, int, float]:
            score = self.estimate(name, metric).score
            return (
                np.isnan(score),
                -int(self.held[name].done.sum()),
                -metric.merit(np.nan_to_num(score)),
            )

        return [*sorted(self.models, key=place), BASELINE]

    @cached_property
    def contenders(self) -> list[str]:
        """The models with a score from every fold, best first."""
        return [
            name
            for name in self.ranking[:-1]
            if self.held[name].complete
            and np.isfinite(self.estimate(name, self.ranking_metric).score)
        ]

    @cached_property
    def dropped(self) -> list[str]:
        """Those that a race stopped early."""
        return [name for name in self.ranking if self.held[name].dropped_on]

    @property
    def entrants(self) -> list[str]:
        """All that the leader was picked from."""
        return [*self.contenders, *self.dropped]

    @property
    def has_fair_baseline(self) -> bool:
        """The whole data's mean has no bias by construction."""
        return self.ranking_metric.direction is not Direction.ZERO or self.splits.times is not None

    @property
    def best(self) -> str | None:
        return self.contenders[0] if self.contenders else None

    @property
    def n_finished(self) -> int:
        return sum(self.held[name].n_finished for name in self.models)

    @property
    def n_fits(self) -> int:
        return len(self.splits) * len(self.models)

    @property
    def complete(self) -> bool:
        return self.n_finished == self.n_fits

    def pick(self, model: str | None) -> str:
        """The named model, or else the one at the top."""
        if model is None:
            return self.ranking[0]
        if not isinstance(model, str) or model not in self.held:
            advice = suggest(model, self.held, "models")
            raise InputError(f"This result has no model {show(model)}. {advice}")
        return model

    def _split(self, metrics: list[Metric]) -> list[Metric]:
        """Only its fits show that a scorer returns several values."""
        measured = [found for held in self.held.values() for found in held.measured.values()]
        parts = []
        for metric in metrics:
            values = (found.get(metric.measure) for found in measured)
            keys = {key: None for each in values if isinstance(each, dict) for key in each}
            parts += split_metric(metric, keys or None)
        return with_unique_names(parts)

    def _all_give_scores(self) -> bool:
        expected = {plan.name: plan.gives_scores for plan in self.problem.plans}
        for name, held in self.held.items():
            found = held.prediction
            gave = found.proba is not None or found.decision is not None
            if not (gave if held.done.any() else expected.get(name)):
                return False
        return True
