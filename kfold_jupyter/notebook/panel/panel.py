"""The panel: controls above a report that follows them."""

import threading
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import Any

import ipywidgets as w
import traitlets
from IPython import get_ipython

from ...api.result import Result
from ...common.errors import InputError
from ...common.platform import HAS_THREADS
from ...data.table import Table
from ...engine.backends.pool import POOL
from ...models.spec import read_models
from ...problem.options import Options
from .. import reruns
from ..settings import Settings
from .controls import Controls
from .editor import Editor
from .naming import names_of
from .screen import Actions, Screen
from .session import Session
from .shown import Shown
from .sources import Sources
from .widgets import Echo, parts_of, row, set_visible

_REDISPLAY_SECONDS = 1.5  # A cell that runs again removes its view, and may add another.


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
        namespace = shell.user_ns if shell else {}
        sources = None
        if settings.table is None:
            sources = Sources(namespace, partial(self._change, "data", None))
        self._editor = editor = Editor(settings, namespace, sources, self._forget_table)
        settings, self._echo = editor.settings, Echo()
        self._is_starting = False
        self._controls = controls = Controls(settings, self._change)
        self._screen = screen = Screen(
            Actions(
                run=self._run,
                stop=lambda: self._session.stop(),
                undo=partial(self._change, "undo", None),
                download=lambda: self._session.presenter.offer_download(),
                draw_tab=lambda: self._session.redraw_tab(),
                change=self._change,
            )
        )
        self._session = Session(screen, settings.own, self._show, editor.has_changed)
        top = [*(sources.rows if sources else []), *controls.above]
        top += [row(controls.more, *screen.actions), *controls.below]
        super().__init__([*top, *screen.children], layout={"max_width": "724px"}, _view_count=0)
        self.add_class("kf-live").add_class(screen.copy.id)
        self._reflect(k=settings.options.k, models=settings.ticked)
        for name in ("k", "metric", "models"):
            self._echo.watch(self, partial(self._change, name), name)
        self.observe(self._views_changed, "_view_count")
        if shell:
            reruns.on_rerun(shell, self.close)

    def start(self, show: bool) -> Result | None:
        """Run the first evaluation in the foreground. Changes meanwhile wait for its end."""
        first = self._editor.settings

        def appear() -> None:
            self._screen.say("Working…")
            if show:
                self._ipython_display_()

        self._controls.show_settings(first)
        if first.target is None:
            appear()
            self._follow_settings()
            return None
        self._is_starting = True
        try:
            result = self._session.run_now(first, appear if show else None)
        except Exception as error:
            if self._editor.sources:  # Another table may do.
                self._session.presenter.fail(error)
                return None
            self._screen.copy.clear("")  # Only the error stays in a cell that failed.
            self.close()
            raise
        finally:
            self._is_starting = False
        if not self._editor.settings.asks_the_same_as(first):
            self._follow_settings()
        options = first.options
        if HAS_THREADS and options.executor is None and options.n_jobs not in (1, None):
            POOL.warm_up()  # So that the first change need not wait for a cold start.
        return result

    def wait(self) -> Result:
        """Block until the current settings have a result, and return it.

        A long run that waits for Run is started. Impossible settings raise their error.
        """
        session, presenter = self._session, self._session.presenter
        session.wait()
        settings = self._editor.settings
        if session.awaits_run or (presenter.shown is None and settings.table):
            session.request(settings, consent=True)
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
        self._editor.close()
        self.result = None
        for widget in list(parts_of(self))[1:]:
            widget.close()
        super().close()

    def _ipython_display_(self, **_: Any) -> None:
        self._screen.copy.show_in_cell(self)

    def __repr__(self) -> str:
        return repr(self.result) if self.result else "Panel without a result"

    def _views_changed(self, change: Any) -> None:
        """With its cell deleted, nobody could stop the panel's work."""

        def stop_unless_back() -> None:
            if self.comm and self._view_count < change["old"]:
                self._session.stop()

        if HAS_THREADS and change["new"] < change["old"] and not self._is_starting:
            threading.Timer(_REDISPLAY_SECONDS, copy_context().run, [stop_unless_back]).start()

    def _reflect(self, **traits: Any) -> None:
        """Set traits, and the controls that mirror them, without starting a run."""
        with self._echo.muted():
            for name, value in traits.items():
                setattr(self, name, value)
        self._controls.show_choices(self.k, self.metric, self.models)

    def _change(self, name: str, value: Any) -> None:
        if not self._is_starting:
            self._session.outdate()  # From here on, no older result can reset a control.
        self._edit(partial(self._editor.change, name, value), {name: value}, consent=False)

    def _run(self) -> None:
        after_error = self._session.presenter.error is not None
        self._edit(partial(self._editor.reread, after_error), {}, consent=True)

    def _edit(self, edit: Callable[[], None], chosen: dict[str, Any], consent: bool) -> None:
        try:
            try:
                edit()
            finally:
                self._controls.show_settings(settings := self._editor.settings)
            set_visible(self._screen.undo, self._editor.can_undo)
            traits = {name: value for name, value in chosen.items() if self.has_trait(name)}
            self._reflect(**traits | {"models": settings.ticked})
        except Exception as error:  # Raised in a callback, it would show nowhere.
            self._session.presenter.fail(error)
        else:
            if not self._is_starting:
                self._follow_settings(consent)

    def _follow_settings(self, consent: bool = False) -> None:
        if (settings := self._editor.settings).target is None:
            self._session.presenter.clear()
            self._screen.say("Choose the target: the column to predict.")
        else:
            self._session.request(settings, consent)

    def _forget_table(self) -> None:
        self._session.forget()
        self._session.presenter.clear()
        self.result = None

    def _show(self, shown: Shown) -> None:
        board, editor, self.result = shown.report.board, self._editor, shown.result
        if editor.settings.asks_the_same_as(shown.settings):
            editor.note(board)
            self._controls.show_settings(editor.settings)
            self._controls.show_board(
                board, shown.settings, [*editor.own_metrics, board.metric.name]
            )
            self._reflect(k=shown.settings.options.k or board.splits.k, metric=board.metric.name)


def panel(models: Any = None, X: Any = None, y: Any = None, **options: Any) -> Panel:
    """Evaluate as `evaluate` does, with the same options, and return live controls.

    Without `models` it ticks a few quick catalog models. Without `X` it offers the notebook's
    frames, the examples and an upload.
    """
    checked = Options.of(options)
    table = None if X is None else Table.snapshot(X)
    own = [] if models is None else read_models(models)
    shell = get_ipython()
    names = names_of(shell.user_ns if shell else {}, X, y, checked)
    made = Panel(Settings.first(table, y, checked, own, names))
    made.start(show=False)
    return made
