"""The panel's inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as w
from scipy import sparse

from ...common.checks import is_whole
from ...common.types import CLASSIFICATION, REGRESSION
from ...common.words import count, listing, shorten, shorten_each
from ...data.dataset import dropped_columns
from ...data.roles import listed
from ...data.table import is_name
from ...folds.make import Structure
from ...metrics.choice import suits
from ...metrics.named import METRICS, names_for
from ...models.catalog import catalog_names
from ...scoring.score_table import ScoreTable
from ...views.html import part
from ..settings import Settings
from .widgets import (
    Echo,
    OnChange,
    button,
    checkbox,
    dropdown,
    fill,
    hidden,
    labelled,
    offer,
    row,
    set_html,
    set_visible,
    with_class,
)

_USUAL_MOST_K = 20
_MOST_LISTED_COLUMNS = 2000
_MOST_CHIPS = 12
NONE, AS_GIVEN = ("none",), ("as given",)  # Tuples, so that no column name can be taken for them.


class Controls:
    """Reports each change by the user as `on_change(name, value)`."""

    def __init__(self, settings: Settings, on_change: OnChange) -> None:
        self._on_change, self._echo = on_change, Echo()
        self.target, self.metric = dropdown("Target"), hidden(dropdown("Metric"))
        self.k = labelled(
            w.IntSlider, "k", "140px", min=2, max=_USUAL_MOST_K, value=10, continuous_update=False
        )
        self.typed_k = labelled(w.IntText, "", "56px", value=10)
        self.loo = checkbox("leave one out")
        labels = shorten_each(settings.menu, 44)
        self.models = dict(zip(settings.menu, map(checkbox, labels), strict=True))
        self.repeats = labelled(w.BoundedIntText, "Repeats", "125px", min=1, max=10_000)
        self.seed = labelled(w.BoundedIntText, "Seed", "125px", min=0, max=2**32 - 1)
        self.groups, self.time, self.drop = dropdown("Groups"), dropdown("Time"), dropdown("Drop")
        self.positive = hidden(dropdown("Positive class"))
        self.task = dropdown("Task", options=[CLASSIFICATION, REGRESSION], value=None)
        self.prepare = checkbox("scale for every model")
        self.race = checkbox("race")
        self.race.tooltip = "Stop giving folds to models that cannot catch up"
        self._aside, self._chips = hidden(w.HTML()), row()
        self._dropped: list[Any] = []

        self.more = w.ToggleButton(description="More", icon="caret-right", layout={"width": "72px"})
        self._extras = hidden(
            w.VBox(
                [
                    row(self.task, self.positive, self.repeats, self.seed, self.race),
                    row(self.groups, self.time, self.drop, self.prepare),
                ]
            )
        )
        self.more.observe(self._unfold, "value")
        ticks = row(w.Label("Models"), *self.models.values(), max_height="146px")
        ticks.layout.overflow = "hidden auto"
        folds = with_class(w.HBox([self.k, self.typed_k], layout={"overflow": "visible"}), "kf-k")
        self.above = [row(self.target, self.metric, folds, self.loo), ticks, self._aside]
        self.below = [self._extras, self._chips]
        self._connect()

    def _connect(self) -> None:
        def report(widget: Any, name: str, read: Callable[[Any], Any]) -> None:
            self._echo.watch(widget, lambda value: self._on_change(name, read(value)))

        for name in ("target", "task", "metric", "repeats", "seed", "groups", "time", "positive"):
            report(getattr(self, name), name, lambda value: None if value == NONE else value)
        report(self.drop, "drop", lambda name: [*self._dropped, name])
        report(self.prepare, "prepare", lambda ticked: ticked or "auto")
        report(self.race, "race", bool)
        report(self.k, "k", int)
        report(self.typed_k, "k", int)
        report(self.loo, "k", lambda ticked: "loo" if ticked else self.k.value)
        for box in self.models.values():
            report(box, "models", lambda _: [n for n, b in self.models.items() if b.value])

    def _unfold(self, change: Any) -> None:
        set_visible(self._extras, change["new"])
        self.more.icon = "caret-down" if change["new"] else "caret-right"

    def show_choices(self, k: Any, metric: Any, ticked: tuple[str, ...]) -> None:
        with self._echo.muted():
            self.loo.value = k == "loo"
            if is_whole(k, 2):
                self.k.max = max(self.k.max, k)
                self.k.value = self.typed_k.value = k
            if metric in [value for _, value in self.metric.options]:
                self.metric.value = metric
            for name, box in self.models.items():
                box.value = name in ticked

    def show_settings(self, settings: Settings) -> None:
        """Set the controls without reporting a change."""
        table, options = settings.table, settings.options
        names = table.names[:_MOST_LISTED_COLUMNS] if table and table.named else []
        columns = list(zip(shorten_each(names, 40), names, strict=True))
        taken = table.matches(settings.target) if table and settings.target_is_column else []
        others = [pair for pair in columns if pair[1] not in taken]

        def choose(widget: Any, given: Any, blank: str, pairs: list[tuple[str, Any]]) -> None:
            choices, value = [(blank, NONE), *pairs], NONE
            if table and given is not None:
                value = [*table.matches(given), given][0] if is_name(given, table) else AS_GIVEN
                if value not in [name for _, name in pairs]:
                    parts = (
                        str(p) if is_name(p, table) else "as given" for p in listed(given, table)
                    )
                    choices.append((shorten(", ".join(parts), 40), value))
            offer(widget, choices, value)

        self._dropped = dropped_columns(table, options.drop) if table else []
        dropped = set(self._dropped)
        with self._echo.muted():
            choose(self.target, settings.target, "choose…", columns)
            choose(self.groups, options.groups, "none", others)
            choose(self.time, options.time, "none", others)
            choose(self.drop, None, "choose…", [pair for pair in others if pair[1] not in dropped])
            self.race.value = bool(options.race)
            self.repeats.value, self.seed.value = options.repeats, options.seed
            self.prepare.value, self.task.value = options.prepare is True, settings.task
        set_visible(self.target, settings.target_is_column)
        if settings.target is None:
            hidden(self.metric)
        self.loo.disabled = options.cv is not None
        self.k.disabled = self.typed_k.disabled = options.cv is not None or options.k == "loo"
        self._show_models(settings)
        self._show_chips()

    def _show_models(self, settings: Settings) -> None:
        is_sparse = settings.table is not None and sparse.issparse(settings.table.rows)
        suitable = catalog_names(settings.task or CLASSIFICATION, is_sparse)
        for name, spec in settings.menu.items():
            is_catalogs = isinstance(spec.model, str) and spec.model == name
            set_visible(self.models[name], not is_catalogs or name in suitable)
            self.models[name].disabled = not settings.suits(name)
        aside = listing([*settings.aside, *(metric.label for metric in settings.metrics_aside)])
        text = f"Set aside for this {settings.task} target: {aside}."
        set_html(self._aside, aside and part("line", text))

    def _show_chips(self) -> None:
        """A button for each dropped column, which brings it back. The last stands for any more."""
        labels = shorten_each(self._dropped[:_MOST_CHIPS], 28)
        if len(self._dropped) > _MOST_CHIPS:
            labels[-1] = count(len(self._dropped) - _MOST_CHIPS + 1, "more column")

        def make(place: int) -> Any:
            chip = button("", partial(self._restore, place), icon="undo", tooltip="Use it again")
            return with_class(with_class(chip, "kf-chip"), "kf-once")

        for chip, label in zip(fill(self._chips, len(labels), make), labels, strict=True):
            chip.description = f"dropped: {label}"
        set_visible(self._chips, bool(labels))

    def _restore(self, place: int) -> None:
        later = self._dropped[place + 1 :] if place < _MOST_CHIPS - 1 else []
        self._on_change("drop", [*self._dropped[:place], *later])

    def show_board(self, board: ScoreTable, settings: Settings, custom: list[str]) -> None:
        """Offer only what suits the task."""
        target = board.target
        named = [name for name in names_for(target.task) if suits(METRICS[name], target)]
        metrics = [(METRICS[name].label, name) for name in named]
        metrics += [(name, name) for name in dict.fromkeys(custom) if name not in named]
        with self._echo.muted():
            offer(self.metric, metrics, board.metric.name)
            if target.positive is not None:
                names = target.class_names
                labels = zip(shorten_each(names, 40), names, strict=True)
                offer(self.positive, list(labels), names[target.positive])
            most = min(Structure.of(board.data).most_folds()[0], _USUAL_MOST_K)
            self.k.max = max(most, 2 if settings.options.k == "loo" else board.splits.k)
        set_visible(self.metric, True)
        set_visible(self.positive, target.positive is not None)
