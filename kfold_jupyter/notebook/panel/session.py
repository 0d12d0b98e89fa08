"""Decide what a panel's settings need run, and when."""

from collections.abc import Callable
from functools import partial

from ...api.evaluate import Evaluation
from ...api.progress import drive
from ...api.result import Result, with_metrics
from ...common.machine import cpu_count
from ...common.platform import HAS_THREADS
from ...common.words import count, duration
from ...engine.run import Run
from ...engine.store import Store
from ...models.catalog import CATALOG
from ...problem.options import DEFAULTS
from ...scoring.estimate import mean_of
from ...scoring.metrics.adapters import measures_for
from ...scoring.metrics.choice import read_metrics
from ...views.report import Report
from ..settings import Settings
from .presenter import Presenter, Shown
from .runner import CancelToken, LatestTaskRunner
from .screen import Screen
from .tabs import SCORES

ASK_FIRST_SECONDS = 60


class Session:
    """`on_result` is called with each result that reaches the screen, partial ones too."""

    def __init__(self, screen: Screen, on_result: Callable[[Shown], None]) -> None:
        self._runs, self._drawings = LatestTaskRunner(), LatestTaskRunner()
        self.presenter = Presenter(screen, self._runs, on_result)
        self._store = Store()
        self._fit_seconds: dict[str, float] = {}
        self._stopped: tuple[Settings, Evaluation] | None = None
        self.awaits_consent = False

    def run_now(self, settings: Settings, appear: Callable[[], None] | None) -> Result:
        """Block like any cell. `appear` displays the panel, once the input has proved valid."""
        evaluation = settings.evaluation(store=self._store)
        token = self._runs.claim()
        try:
            if appear:
                appear()
            follow = partial(self.presenter.follow, evaluation, settings, token, False)
            evaluation.finish((lambda _: follow()) if appear else drive)
            return self._conclude(settings, evaluation.report(), token)
        except KeyboardInterrupt:
            self._stopped = settings, evaluation
            self._conclude(settings, evaluation.report(), token)
            raise
        finally:
            token.done.set()

    def outdate(self) -> None:
        self._runs.outdate()
        self._drawings.outdate()
        self.awaits_consent = False

    def request(self, settings: Settings, consent: bool = False) -> None:
        self.outdate()
        self._runs.submit(partial(self._run, settings, consent))

    def redraw_tab(self) -> None:
        self._drawings.submit(self._draw_tab)

    def stop(self) -> None:
        self._runs.stop()
        self._drawings.stop()

    def wait(self) -> None:
        self._runs.wait()
        self._drawings.wait()

    def forget(self) -> None:
        """For a new table, of which the old fits and timings say nothing."""
        self._store, self._stopped = Store(), None
        self._fit_seconds.clear()

    def close(self) -> None:
        self.outdate()
        self.forget()
        self.presenter.shown = self.presenter.error = None

    def _run(self, settings: Settings, consent: bool, token: CancelToken) -> None:
        try:
            self.presenter.say(token, "Working…", busy=True)
            if (report := self._rescored(settings)) is None:
                evaluation = self._evaluation(settings)
                if not consent and (seconds := self._estimate(evaluation.run)) > ASK_FIRST_SECONDS:
                    self._runs.publish(token, partial(self._ask, evaluation.run, seconds))
                    return
                follow = partial(self.presenter.follow, evaluation, settings, token, HAS_THREADS)
                evaluation.carry_out(lambda _: follow())
                report = evaluation.report()
                if not (report.board.complete or token.outdated):
                    self._stopped = settings, evaluation
            self._conclude(settings, report, token)
        except Exception as error:  # Raised in a callback or a thread, it would show nowhere.
            self._runs.publish(token, partial(self.presenter.fail, error))

    def _evaluation(self, settings: Settings) -> Evaluation:
        """The run that was stopped, if these are its settings, or else a new one."""
        stopped, self._stopped, shown = self._stopped, None, self.presenter.shown
        if stopped and stopped[0] is settings:
            return stopped[1]
        same = shown and all(
            getattr(shown.settings, name) is getattr(settings, name) for name in ("table", "target")
        )
        return settings.evaluation(
            shown.report.board.problem if shown and same else None, self._store
        )

    def _rescored(self, settings: Settings) -> Report | None:
        """The shown report under a new metric, if nothing else has changed."""
        if (shown := self.presenter.shown) is None or not shown.report.board.complete:
            return None
        old, metric = shown.settings, settings.options.metric
        same = all(getattr(old, n) is getattr(settings, n) for n in ("table", "target", "ticked"))
        changed = [
            n for n in DEFAULTS if getattr(old.options, n) is not getattr(settings.options, n)
        ]
        if not same or changed != ["metric"] or measures_for(read_metrics(metric), None):
            return None
        return with_metrics(shown.report.board, metric)

    def _conclude(self, settings: Settings, report: Report, token: CancelToken) -> Result:
        board, shown = report.board, Shown(settings, report)
        for name in board.models:
            if board.held[name].done.any():
                self._fit_seconds[name] = mean_of(board.held[name].seconds)
        self.presenter.show(shown, token)
        self.presenter.say(token, "" if board.complete else "Stopped. Run carries on from here.")
        if not token.outdated and self.presenter.screen.tabs.open != SCORES:
            self.redraw_tab()
        return shown.result

    def _estimate(self, run: Run) -> float:
        problem, pending, total = run.problem, run.pending, 0.0
        for plan in problem.plans:
            model, guess = plan.spec.model, 0.0
            if isinstance(model, str):
                guess = CATALOG[model].seconds(len(problem.data), len(plan.columns))
            total += pending[plan.name] * self._fit_seconds.get(plan.name, guess)
        return total / cpu_count()

    def _ask(self, run: Run, seconds: float) -> None:
        self.awaits_consent = True
        fits = count(sum(run.pending.values()), "fit")
        self.presenter.ask(f"This needs {fits}, about {duration(seconds)}. Press Run to start.")

    def _draw_tab(self, token: CancelToken) -> None:
        fitted = self.presenter.draw_tab(self._drawings, token)
        if fitted and not self._runs.busy and not self.awaits_consent:
            self.presenter.screen.say()
