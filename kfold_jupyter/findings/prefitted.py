"""Models that bring knowledge of their own, which may come from the held-out rows."""

from collections.abc import Iterator
from typing import Any

from ..common.words import listing, show
from ..models.introspect import is_a, parts_of
from ..models.plan import FitPlan
from ..models.prefitted import fitted_variables, reachable, target_lookups
from ..models.traits import is_library, own_steps, uses_target
from ..problem.problem import Problem
from .finding import Finding


def prefitted(problem: Problem) -> Iterator[Finding]:
    users: dict[str, list[str]] = {}
    for plan in problem.plans:
        for source in dict.fromkeys(_fitted_parts(plan)):
            users.setdefault(source, []).append(plan.name)
    for source, names in users.items():
        yield Finding(
            "prefitted",
            None,
            f"In {listing(names, 3)}, {source} was fitted beforehand, and not in each fold. If "
            "that was on these rows, it has seen the answers, and the score means nothing.",
            "Fit it inside the folds, unless it was fitted on other rows.",
        )


def target_lookup(problem: Problem) -> Iterator[Finding]:
    """Target encoding that was computed on all rows, and is looked up inside the folds."""
    for plan in problem.plans:
        code = [plan.model] if plan.is_function else own_steps(plan.model)
        for name, column in target_lookups(reachable(code)[0], problem.data):
            yield Finding(
                "target_leak",
                column,
                f"{plan.name} reads {show(name)}, which holds the target's mean for each "
                f"{show(column)} over all rows, the held-out ones included.",
                "Compute it from the training rows, or use TargetEncoder.",
            )


def _fitted_parts(plan: FitPlan) -> Iterator[str]:
    for part in [] if plan.is_function else parts_of(plan.model):
        if is_a(part, "FrozenEstimator") and _learnt_target(part.estimator):
            yield f"the frozen {type(part.estimator).__name__}"
    yield from map(show, fitted_variables(plan.model) if plan.is_function else ())


def _learnt_target(estimator: Any) -> bool:
    return not is_library(estimator) or uses_target(estimator)
