"""The panel's inputs."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import local
from typing import Any

import ipywidgets as w

from ...common.checks import is_whole
from ...common.words import shorten
from ...data.dataset import dropped_columns
from ...data.roles import listed
from ...data.table import is_name
from ...folds.make import Structure
from ...models.catalog import CATALOG, catalog_names
from ...scoring.metrics.named import METRICS, names_for
from ...scoring.score_table import ScoreTable
from ..settings import Settings

_USUAL_MOST_K = 20
_MOST_LISTED_COLUMNS = 2000
NONE, AS_GIVEN = ("none",), ("as given",)  # Tuples, so that no column name can be taken for them.


def row(*children: Any, **layout: Any) -> Any:
    found = w.Box(children, layout={"flex_flow": "row wrap", "align_items": "center", **layout})
    found.add_class("kf-row")
    return found


def set_visible(widget: Any, visible: bool) -> None:
    widget.layout.display = None if visible else "none"


def _input(kind: Any, label: str, width: str = "auto", **settings: Any) -> Any:
    style = {"description_width": "initial"}
    return kind(description=label, style=style, layout={"width": width}, **settings)


def dropdown(label: str) -> Any:
    found = _input(w.Dropdown, label)
    found.layout.max_width = "260px"
    return found


def _checkbox(name: str) -> Any:
    label = shorten(name, 44)
    if label.count("$") > 1:  # Labels pass through MathJax.
        label = label.replace("$", r"\$")
    if not hasattr(w.Checkbox, "description_allow_html"):  # ipywidgets 7 reads them as HTML.
        label = html.escape(label)
    return _input(w.Checkbox, label, indent=False)


def offer(widget: Any, options: list[tuple[str, Any]], value: Any) -> None:
    if list(widget.options) != options:
        widget.options = options
    widget.value = value


class Controls:
    """Reports each change by the user as `on_change(name, value)`."""

    def __init__(
        self, settings: Settings, sources: list[str], on_change: Callable[[str, Any], None]
    ) -> None:
        self._on_change, self._state = on_change, local()
        self.data, self.target = dropdown("Data"), dropdown("Target")
        self.metric = dropdown("Metric")
        self.k = _input(
            w.IntSlider, "k", "190px", min=2, max=_USUAL_MOST_K, value=10, continuous_update=False
        )
        self.loo = _input(w.Checkbox, "leave one out", indent=False)
        self.models = {name: _checkbox(name) for name in settings.menu}
        self.repeats = _input(w.BoundedIntText, "Repeats", "125px", min=1, max=10_000)
        self.seed = _input(w.BoundedIntText, "Seed", "125px", min=0, max=2**32 - 1)
        self.groups, self.time = dropdown("Groups"), dropdown("Time")
        self.positive = dropdown("Positive class")
        self.drop = _input(w.SelectMultiple, "Drop", "260px", rows=4)
        self.prepare = _input(w.Checkbox, "scale for every model", indent=False)
        self.data.options = [(name, name) for name in sources]
        set_visible(self.data, bool(sources))
        set_visible(self.metric, False)  # Until the task is known.

        self.more = w.ToggleButton(description="More", icon="caret-right", layout={"width": "72px"})
        self.extras = w.VBox(
            [
                row(self.repeats, self.seed, self.positive, self.prepare),
                row(self.groups, self.time, self.drop, align_items="flex-start"),
            ],
            layout={"display": "none"},
        )
        self.more.observe(self._unfold, "value")
        ticks = row(w.Label("Models"), *self.models.values(), max_height="146px")
        ticks.layout.overflow = "hidden auto"
        self.rows = [row(self.data, self.target, self.metric, self.k, self.loo), ticks]

        for name in ("data", "target", "metric", "repeats", "seed", "groups", "time", "positive"):
            self._report(getattr(self, name), name, lambda value: None if value == NONE else value)
        self._report(self.drop, "drop", list)
        self._report(self.prepare, "prepare", lambda ticked: ticked or "auto")
        self._report(self.k, "k", int)
        self._report(self.loo, "k", lambda ticked: "loo" if ticked else self.k.value)
        for box in self.models.values():
            self._report(box, "models", lambda _: [n for n, b in self.models.items() if b.value])

    def _unfold(self, change: Any) -> None:
        set_visible(self.extras, change["new"])
        self.more.icon = "caret-down" if change["new"] else "caret-right"

    def _report(self, widget: Any, name: str, read: Callable[[Any], Any]) -> None:
        def changed(change: Any) -> None:
            if not getattr(self._state, "silent", False):
                self._on_change(name, read(change["new"]))

        widget.observe(changed, "value")

    @contextmanager
    def _silently(self) -> Iterator[None]:
        """Per thread, so that a click that arrives meanwhile still counts."""
        self._state.silent = True
        try:
            yield
        finally:
            self._state.silent = False

    def show_choices(self, k: Any, metric: Any, ticked: tuple[str, ...]) -> None:
        with self._silently():
            self.loo.value = k == "loo"
            if is_whole(k, 2):
                self.k.max = max(self.k.max, k)
                self.k.value = k
            if metric in [value for _, value in self.metric.options]:
                self.metric.value = metric
            for name, box in self.models.items():
                box.value = name in ticked

    def show_settings(self, settings: Settings) -> None:
        """Set the controls without reporting a change."""
        table, options = settings.table, settings.options
        names = table.names[:_MOST_LISTED_COLUMNS] if table and table.named else []

        def choose(widget: Any, given: Any, blank: str) -> None:
            choices, value = [(blank, NONE), *((shorten(str(n), 40), n) for n in names)], NONE
            if table and given is not None:
                named = is_name(given, table)
                value = [*table.matches(given), given][0] if named else AS_GIVEN
                if value not in names:
                    parts = (
                        str(p) if is_name(p, table) else "as given" for p in listed(given, table)
                    )
                    choices.append((shorten(", ".join(parts), 40), value))
            offer(widget, choices, value)

        with self._silently():
            if settings.names.data in [name for _, name in self.data.options]:
                self.data.value = settings.names.data
            choose(self.target, settings.target, "choose…")
            if settings.target_is_column and table:
                names = [name for name in names if name not in table.matches(settings.target)]
            choose(self.groups, options.groups, "none")
            choose(self.time, options.time, "none")
            dropped = dropped_columns(table, options.drop) if table else []
            offer(self.drop, [(str(n), n) for n in names], [n for n in names if n in dropped])
            self.repeats.value, self.seed.value = options.repeats, options.seed
            self.prepare.value = options.prepare is True
        set_visible(self.target, settings.target_is_column)
        self.loo.disabled = options.cv is not None
        self.k.disabled = options.cv is not None or options.k == "loo"

    def show_board(self, board: ScoreTable, settings: Settings, custom: list[str]) -> None:
        """Offer only what suits the task."""
        target = board.target
        named = names_for(target.task)
        if target.n_classes and target.ranks is None:
            named.remove("quadratic_kappa")
        metrics = [(METRICS[name].label, name) for name in named]
        metrics += [(name, name) for name in dict.fromkeys(custom) if name not in named]
        suitable = catalog_names(target.task, board.data.is_sparse)
        with self._silently():
            offer(self.metric, metrics, board.metric.name)
            if target.positive is not None:
                names = target.class_names
                offer(self.positive, [(name, name) for name in names], names[target.positive])
            most = min(Structure.of(board.data).most_folds()[0], _USUAL_MOST_K)
            self.k.max = max(most, 2 if settings.options.k == "loo" else board.splits.k)
        set_visible(self.metric, True)
        set_visible(self.positive, target.positive is not None)
        for name, spec in settings.menu.items():
            from_catalog = spec.model == name and name in CATALOG
            set_visible(self.models[name], not from_catalog or name in suitable)
