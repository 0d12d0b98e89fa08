"""The panel: controls above a report that follows them."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import ipywidgets as w
import traitlets
from IPython import get_ipython

from ...api.result import Result
from ...common.errors import InputError
from ...common.platform import HAS_THREADS
from ...data.table import Table
from ...engine.backends.pool import POOL
from ...examples import TARGETS
from ...findings.finding import Finding
from ...models.spec import read_models
from ...problem.options import Options
from ...scoring.metrics.base import Metric
from ...scoring.metrics.choice import read_metrics
from ...views.code.script import Names
from .. import reruns
from ..magic.arguments import frames_in, read_data
from ..settings import Settings
from .controls import AS_GIVEN, Controls, row
from .presenter import Shown
from .screen import Screen
from .session import Session

_OF_THE_TARGET = {"metric": None, "task": None, "positive": None}
_OF_THE_TABLE = {
    "k": None,
    "groups": None,
    "time": None,
    "weights": None,
    "cv": None,
    "drop": (),
    "gap": 0,
}


class Panel(w.VBox):  # type: ignore[misc]
    """Live controls for an evaluation. Make one with `panel` or the magic.

    Setting `k`, `metric` or `models` (the ticked names) starts a run in the background, as the
    controls do. `result` is the latest result, and `wait` returns that of the current settings.
    """

    k = traitlets.Any()
    metric = traitlets.Any()
    models = traitlets.Tuple()
    result = traitlets.Any()

    def __init__(self, settings: Settings) -> None:
        shell = get_ipython()
        self._namespace = shell.user_ns if shell else {}
        self._echo = threading.local()
        frames = frames_in(self._namespace)
        sources = list(dict.fromkeys([*frames, *TARGETS])) if settings.table is None else []
        self._settings = settings if settings.table else self._on_table(settings, sources[0])
        self._own_metrics: dict[str, Metric] = {
            m.name: m for m in read_metrics(settings.options.metric)
        }
        self._controls = Controls(self._settings, sources, self._change)
        self._screen = Screen(lambda: self._session.redraw_tab(), self._apply_fix)
        self._session = Session(self._screen, self._show)
        controls, screen = self._controls, self._screen
        top = [*controls.rows, row(controls.more, *screen.actions), controls.extras]
        super().__init__([*top, *screen.children], layout={"max_width": "724px"})
        self.add_class("kf-live")
        self._screen.run.on_click(lambda _: self._session.request(self._settings, consent=True))
        self._screen.stop.on_click(lambda _: self._session.stop())
        self._reflect(k=settings.options.k, models=settings.ticked)
        self.observe(self._trait_changed, ["k", "metric", "models"])
        if shell:
            reruns.on_rerun(shell, self.close)

    def start(self, show: bool) -> Result | None:
        """Run the first evaluation in the foreground."""

        def appear() -> None:
            self._controls.show_settings(self._settings)
            self._screen.say("Working…")
            if show:
                self._ipython_display_()

        if self._settings.target is None:
            appear()
            self._screen.say("Choose the target: the column to predict.")
            return None
        try:
            result = self._session.run_now(self._settings, appear if show else None)
        except Exception:
            self._screen.withdraw()
            self.close()
            raise
        options = self._settings.options
        if HAS_THREADS and options.executor is None and options.n_jobs not in (1, None):
            POOL.warm_up()  # So that the first change need not wait for a cold start.
        return result

    def wait(self) -> Result:
        """Block until the current settings have a result, and return it.

        A long run that waits for Run is started. Impossible settings raise their error.
        """
        session, presenter = self._session, self._session.presenter
        session.wait()
        if session.awaits_consent or (presenter.shown is None and self._settings.table):
            session.request(self._settings, consent=True)
            session.wait()
        if presenter.error:
            raise presenter.error
        if presenter.shown is None:
            raise InputError("This panel is closed. Make a new one.")
        return presenter.shown.result

    def close(self) -> None:
        """Stop the panel's work, and release its data and its widgets."""
        if getattr(self, "comm", None) is None:
            return
        self._session.close()
        self._screen.tabs.forget()
        self._settings = Settings(None, None, Options(), [], ())
        self.result = None
        for widget in list(_parts_of(self))[1:]:
            widget.close()
        super().close()

    def _ipython_display_(self, **_: Any) -> None:
        self._screen.show_in_cell(self)

    def __repr__(self) -> str:
        return repr(self.result) if self.result else "Panel without a result"

    def _trait_changed(self, change: Any) -> None:
        if not getattr(self._echo, "on", False):
            self._change(change["name"], change["new"])

    def _reflect(self, **traits: Any) -> None:
        """Set traits, and the controls that mirror them, without starting a run."""
        self._echo.on = True
        try:
            for name, value in traits.items():
                setattr(self, name, value)
        finally:
            self._echo.on = False
        self._controls.show_choices(self.k, self.metric, self.models)

    def _change(self, name: str, value: Any) -> None:
        self._session.outdate()  # From here on, no older result can reset a control.
        try:
            self._settings = self._changed(self._settings, name, value)
            self._reflect(**({name: value} if self.has_trait(name) else {}))
            self._controls.show_settings(self._settings)
        except Exception as error:  # Raised in a callback, it would show nowhere.
            self._session.presenter.fail(error)
        else:
            self._session.request(self._settings)

    def _changed(self, settings: Settings, name: str, value: Any) -> Settings:
        if name == "models":
            return settings.ticking(value)
        if name == "fix":
            if "metric" in value:
                return self._changed(settings, "metric", value["metric"])
            return settings.changing(**value)
        if name == "data":
            self._session.forget()
            return self._on_table(settings, value)
        if name == "target":
            self._own_metrics.clear()
            return replace(settings.changing(**_OF_THE_TARGET), target=value)
        if name == "metric" and isinstance(value, str):
            own = self._own_metrics
            others = [metric for known, metric in own.items() if known != value and len(own) > 1]
            value = [own.get(value, value), *others]
        return settings if value is AS_GIVEN else settings.changing(**{name: value})

    def _on_table(self, settings: Settings, name: str) -> Settings:
        if settings.table is not None:
            settings = settings.changing(**_OF_THE_TARGET, **_OF_THE_TABLE)
        target = None if name in self._namespace else TARGETS.get(name)
        table = read_data(name, self._namespace)
        return replace(settings, table=table, target=target, names=Names(name))

    def _apply_fix(self, finding: Finding) -> None:
        self._change("fix", finding.change)

    def _show(self, shown: Shown) -> None:
        board = shown.report.board
        if any(metric.part for metric in board.asked):
            self._own_metrics = {metric.name: metric for metric in board.asked}
        self._controls.show_settings(shown.settings)
        self._controls.show_board(board, shown.settings, [*self._own_metrics, board.metric.name])
        self._reflect(k=shown.settings.options.k or board.splits.k, metric=board.metric.name)
        self.result = shown.result


def _parts_of(widget: Any) -> Iterator[Any]:
    yield widget
    yield from filter(None, (getattr(widget, name, None) for name in ("layout", "style")))
    for child in getattr(widget, "children", ()):
        yield from _parts_of(child)


def panel(models: Any = None, X: Any = None, y: Any = None, **options: Any) -> Panel:
    """Evaluate as `evaluate` does, with the same options, and return live controls.

    Without `models` it ticks a few quick catalog models. Without `X` it offers the notebook's
    frames and the examples.
    """
    checked = Options.of(options)
    table = None if X is None else Table.snapshot(X)
    own = [] if models is None else read_models(models)
    made = Panel(Settings.first(table, y, checked, own))
    made.start(show=False)
    return made
