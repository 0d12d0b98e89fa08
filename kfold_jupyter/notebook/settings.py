"""All that a panel's controls stand for at one moment."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..api.evaluate import Evaluation
from ..common.errors import InputError, suggest
from ..common.words import show
from ..data.table import Table, is_name
from ..engine.store import Store
from ..models.catalog import CATALOG, quick_names
from ..models.spec import ModelSpec
from ..problem.options import Options
from ..problem.problem import Problem
from ..views.code.script import Names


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

    @classmethod
    def first(
        cls,
        table: Table | None,
        target: Any,
        options: Options,
        own: list[ModelSpec],
        skipped: Sequence[str] = (),
        **details: Any,
    ) -> "Settings":
        ticked = [each.name for each in own] or quick_names(table is not None and not table.tabular)
        ticked = [name for name in ticked if name not in skipped]
        # Later runs must not see what the user has since done to these.
        kept = {n: getattr(options, n) for n in ("groups", "time", "weights", "drop", "cv")}
        target, options = copy.deepcopy(target), options.unchecked(**copy.deepcopy(kept))
        return cls(table, target, options, own, (), **details).ticking(ticked)

    @property
    def menu(self) -> dict[str, ModelSpec]:
        own = {spec.name: spec for spec in self.own}
        return own | {name: ModelSpec(name, name) for name in CATALOG if name not in own}

    @property
    def target_is_column(self) -> bool:
        return self.table is not None and self.table.named and is_name(self.target, self.table)

    @property
    def implied_task(self) -> str | None:
        """What the user's own estimators are for. It holds when they are unticked, too."""
        return self.options.task or next((each.task for each in self.own if each.task), None)

    def ticking(self, names: Sequence[str]) -> "Settings":
        """A model keeps the colour that it got when it was first ticked."""
        colours = dict(self.colours)
        for name in names:
            colours.setdefault(name, len(colours))
        return replace(self, ticked=tuple(names), colours=colours)

    def changing(self, **options: Any) -> "Settings":
        spoken = {name: text for name, text in self.spoken.items() if name not in options}
        return replace(self, options=self.options.unchecked(**options), spoken=spoken)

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
        task = self.options.task if any(each.task for each in models) else self.implied_task
        options = replace(self.options, task=task)  # This also checks them.
        return Evaluation.of(models, self.table, self.target, options, self.names, earlier, store)
