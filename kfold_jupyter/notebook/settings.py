"""All that a panel's controls stand for at one moment."""

import copy
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..api.evaluate import Evaluation
from ..common.errors import InputError, suggest
from ..common.words import show
from ..data.table import Table, is_name
from ..engine.store import Store
from ..metrics.base import Metric
from ..metrics.choice import read_metrics
from ..models.catalog import CATALOG, quick_names
from ..models.spec import ModelSpec
from ..problem.options import DEFAULTS, Options
from ..problem.problem import Problem
from ..views.names import Names

OF_THE_ROWS = ("groups", "time", "weights", "cv")


@dataclass(frozen=True, eq=False)
class Settings:
    table: Table | None
    target: Any
    options: Options
    own: list[ModelSpec]  # The cell's or the caller's models, which stand beside the catalog's.
    ticked: tuple[str, ...]
    names: Names = field(default_factory=Names)
    spoken: dict[str, Any] = field(default_factory=dict)  # The magic's flags, as typed.
    body: str = ""
    colours: dict[str, int] = field(default_factory=dict)
    task: str | None = None  # In force, once that is known.
    implied_task: str | None = None  # Set where unticking a model must not change the task.
    aside: tuple[str, ...] = ()  # Ticked models that do not suit the task.
    metrics_aside: tuple[Metric, ...] = ()
    fix: str = ""  # The flags of the fix that led here, if one did.

    @classmethod
    def first(
        cls,
        table: Table | None,
        target: Any,
        options: Options,
        own: list[ModelSpec],
        names: Names,
        skipped: Sequence[str] = (),
        **details: Any,
    ) -> "Settings":
        ticked = [each.name for each in own] or quick_names(table is not None and not table.tabular)
        ticked = [name for name in ticked if name not in skipped]
        implied = next((each.task for each in own if each.task and each.name in ticked), None)
        # Later runs must not see what the user has since done to these.
        kept = {name: getattr(options, name) for name in (*OF_THE_ROWS, "drop")}
        target, kept, names = copy.deepcopy((target, kept, names))
        options = options.unchecked(**kept, metric=read_metrics(options.metric) or None)
        made = cls(table, target, options, own, (), names, implied_task=implied, **details)
        return made.ticking(ticked)

    @cached_property
    def menu(self) -> dict[str, ModelSpec]:
        own = {spec.name: spec for spec in self.own}
        return own | {name: ModelSpec(name, name) for name in CATALOG if name not in own}

    @property
    def target_is_column(self) -> bool:
        return self.table is not None and self.table.named and is_name(self.target, self.table)

    @property
    def stated_task(self) -> str | None:
        """The task to ask for, where the ticked models leave it open."""
        menu = self.menu
        is_settled = any(menu[name].task for name in self.ticked)
        return self.options.task or (None if is_settled else self.implied_task)

    def suits(self, model: str) -> bool:
        spec = self.menu.get(model)
        return spec is None or self.task is None or spec.task in (None, self.task)

    def ticking(self, names: Sequence[str]) -> "Settings":
        """A model keeps the colour that it got when it was first ticked."""
        colours = dict(self.colours)
        for name in names:
            colours.setdefault(name, len(colours))
        return replace(self, ticked=tuple(names), colours=colours)

    def changing(self, **options: Any) -> "Settings":
        spoken = {name: text for name, text in self.spoken.items() if name not in options}
        return replace(self, options=self.options.unchecked(**options), spoken=spoken)

    def needs_fits_of(self, other: "Settings") -> bool:
        """Whether the two differ in nothing but the metric."""
        ours, theirs = (
            [s.table, s.target, *(getattr(s.options, n) for n in DEFAULTS if n != "metric")]
            for s in (self, other)
        )
        return self.ticked == other.ticked and all(map(operator.is_, ours, theirs))

    def asks_the_same_as(self, other: "Settings") -> bool:
        return self.options.metric is other.options.metric and self.needs_fits_of(other)

    def evaluation(self, earlier: Problem | None = None, store: Store | None = None) -> Evaluation:
        if self.table is None or self.target is None:
            raise InputError("Choose the target: the column to predict.")
        if not self.ticked:
            raise InputError("No model is ticked. Tick at least one.")
        menu = self.menu
        for name in self.ticked:
            if name not in menu:
                raise InputError(f"There is no model {show(name)}. {suggest(name, menu, 'models')}")
        models = [replace(menu[n], colour=self.colours[n]) for n in menu if n in self.ticked]
        options = replace(self.options, task=self.stated_task)  # This also checks them.
        return Evaluation.of(models, self.table, self.target, options, self.names, earlier, store)
