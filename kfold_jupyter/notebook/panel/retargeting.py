"""What else a change of table, target or task brings with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...common.errors import InputError
from ...common.types import REGRESSION
from ...data.dataset import dropped_columns
from ...data.table import Table
from ...data.target import Target, read_target
from ...metrics.choice import read_metrics, suits
from ...problem.options import DEFAULTS
from ...views.names import Names
from ..settings import OF_THE_ROWS, Settings

_FALLBACK_MODEL = "linear"


def on_table(settings: Settings, table: Table | None, names: Names, target: Any) -> Settings:
    """`table` is None where it could not be read."""
    if settings.target is not None or settings.table is not None:
        reset = (*OF_THE_ROWS, "k", "drop", "gap")
        settings = settings.changing(**{name: DEFAULTS[name] for name in reset})
    return with_target(replace(settings, table=table, names=names), target)


def with_target(settings: Settings, target: Any) -> Settings:
    if settings.target is not None:  # Until there is a target, the flags are meant for the first.
        settings = settings.changing(task=None, positive=None)
    if settings.table is not None and target in (
        dropped := dropped_columns(settings.table, settings.options.drop)
    ):
        settings = settings.changing(drop=[name for name in dropped if name != target])
    return suited(replace(settings, target=target))


def with_models(settings: Settings, names: Sequence[str]) -> Settings:
    unsuited = [name for name in names if not settings.suits(name)]
    settings = replace(settings, aside=tuple(dict.fromkeys([*settings.aside, *unsuited])))
    return settings.ticking([name for name in names if name not in unsuited])


def suited(settings: Settings) -> Settings:
    """Let the target's values or the Task control decide, and set aside what does not suit."""
    models = list(dict.fromkeys([*settings.ticked, *settings.aside]))
    metrics = [*settings.metrics_aside, *read_metrics(settings.options.metric)]
    if (target := _read(settings, settings.options.task)) is None:
        return replace(settings, implied_task=None, task=settings.options.task)
    wishes = [spec.task for spec in settings.menu.values() if spec.name in models]
    implied = None
    # Whole numbers are always fit for a regressor, and often not for a classifier.
    if target.guessed and REGRESSION in [*wishes, *(metric.task for metric in metrics)]:
        implied, target = REGRESSION, _read(settings, REGRESSION) or target
    # A function's task is unknown, so it is taken to be for the one that it last served.
    made_for = [replace(m, task=m.task or settings.task) for m in metrics]
    kept = [m for m, its in zip(metrics, made_for, strict=True) if suits(its, target)]
    aside = tuple(its for its in made_for if not suits(its, target))
    if kept != read_metrics(settings.options.metric):
        settings = settings.changing(metric=kept or None)
    settings = replace(
        settings, task=target.task, implied_task=implied, aside=(), metrics_aside=aside
    )
    settings = with_models(settings, models)
    return settings if settings.ticked or not models else settings.ticking([_FALLBACK_MODEL])


def _read(settings: Settings, task: str | None) -> Target | None:
    if settings.table is None or settings.target is None:
        return None
    try:
        column = settings.table.vector(settings.target, "y")[0]
        return read_target(column, task, None, settings.options.time is not None)[0]
    except InputError:  # The run will say why.
        return None
