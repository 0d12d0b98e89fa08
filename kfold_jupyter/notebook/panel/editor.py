"""A panel's current settings, and what each control and button does to them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...common.errors import InputError
from ...metrics.base import Metric
from ...metrics.choice import read_metrics
from ...problem.options import Options
from ...scoring.score_table import ScoreTable
from ..magic.arguments import Namespace, read_data
from ..settings import Settings
from . import retargeting
from .controls import AS_GIVEN
from .sources import Sources


class Editor:
    """With `sources` the user picks the table. `on_table` is called before one replaces another."""

    def __init__(
        self,
        settings: Settings,
        namespace: Namespace,
        sources: Sources | None,
        on_table: Callable[[], None],
    ) -> None:
        if sources:
            table = sources.read_first()
            settings = retargeting.on_table(settings, table, sources.names, sources.usual_target)
        self.sources, self._namespace, self._on_table = sources, namespace, on_table
        self.settings = self._with_its_metrics(settings)
        self._fixes: list[tuple[dict[str, Any], dict[str, Any]]] = []  # Options before and after.
        self._ranked_by: list[Metric] = []

    @property
    def can_undo(self) -> bool:
        """Whether the last fix is still in force."""
        now = vars(self.settings.options)
        return any(all(now[n] is v for n, v in after.items()) for _, after in self._fixes[-1:])

    def note(self, board: ScoreTable) -> None:
        """Take in what only a run of the current settings shows."""
        self.settings, self._ranked_by = replace(self.settings, task=board.target.task), board.asked
        if any(metric.part for metric in board.asked):
            self.own_metrics = {metric.name: metric for metric in board.asked}

    def change(self, name: str, value: Any) -> None:
        self.settings = self._changed(replace(self.settings, fix=""), name, value)

    def reread(self, after_error: bool) -> None:
        """Take up a frame that was mended, or that the user picked and has since changed."""
        settings, sources = self.settings, self.sources
        if sources:
            sources.refresh()
            if settings.table is None or sources.names.data != settings.names.data:
                return self.change("data", None)
        if (sources or (after_error and settings.target_is_column)) and self.has_changed(settings):
            table = read_data(settings.names.data, self._namespace)
            self._on_table()
            self.settings = retargeting.suited(replace(settings, table=table))

    def has_changed(self, settings: Settings) -> bool:
        """Whether the notebook now holds another table than these settings do."""
        if settings.table is None or settings.names.loading or not settings.names.data:
            return False
        with suppress(InputError):
            return not settings.table.equals(read_data(settings.names.data, self._namespace))
        return True

    def close(self) -> None:
        self.settings, self._fixes = Settings(None, None, Options(), [], ()), []
        self.sources = None

    def _changed(self, settings: Settings, name: str, value: Any) -> Settings:
        match name:
            case "undo":
                return settings.changing(**self._fixes.pop()[0]) if self.can_undo else settings
            case "fix":
                fixed = self._with_options(settings, **value.change)
                old, new = vars(settings.options), vars(fixed.options)
                before, after = ({name: its[name] for name in value.change} for its in (old, new))
                self._fixes.append((before, after))
                return replace(fixed, fix=value.fix)
            case "models":
                return retargeting.with_models(settings, value)
            case "data":
                return self._with_its_metrics(self._on_source(settings))
            case "target":
                return self._with_its_metrics(retargeting.with_target(settings, value))
            case "task":
                chosen = settings.changing(task=value, positive=None)
                return self._with_its_metrics(retargeting.suited(chosen))
            case "options":
                return self._with_options(settings, **value)
        return settings if value is AS_GIVEN else self._with_options(settings, **{name: value})

    def _with_options(self, settings: Settings, **changes: Any) -> Settings:
        if "metric" in changes:
            settings, own = replace(settings, metrics_aside=()), self.own_metrics
            if isinstance(name := changes["metric"], str):
                others = [metric for known, metric in own.items() if known != name and len(own) > 1]
                changes["metric"] = [own.get(name, name), *others]
        elif "time" in changes and settings.options.metric is None and self._ranked_by:
            changes["metric"] = self._ranked_by  # Time has another default.
        settings = settings.changing(**changes)
        has_lost_its_shuffle = settings.options.fixed_by and "repeats" not in changes
        return (
            settings.changing(repeats=1)
            if has_lost_its_shuffle and settings.options.repeats > 1
            else settings
        )

    def _with_its_metrics(self, settings: Settings) -> Settings:
        self.own_metrics = {m.name: m for m in read_metrics(settings.options.metric)}
        self._ranked_by = []
        return settings

    def _on_source(self, settings: Settings) -> Settings:
        assert self.sources
        names, target = self.sources.names, self.sources.usual_target
        self._on_table()
        self.settings = retargeting.on_table(settings, None, names, None)  # If it cannot be read.
        table = self.sources.read()
        is_read_again = (names.data, names.title) == (settings.names.data, settings.names.title)
        if is_read_again and settings.target is not None and table.has(settings.target):
            target = settings.target
        return retargeting.on_table(settings, table, names, target)
