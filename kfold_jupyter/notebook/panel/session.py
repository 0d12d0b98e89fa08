"""Decide what a panel's settings need run, and when."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from ...api.evaluate import Evaluation
from ...api.progress import drive
from ...api.result import Result
from ...common.machine import cpu_count
from ...common.platform import HAS_THREADS
from ...common.words import count, duration
from ...engine.run import Run
from ...engine.store import Store
from ...models.catalog import CATALOG
from ...models.spec import ModelSpec
from ...scoring.estimate import mean_of
from ..settings import Settings
from .kept_models import KeptModels
from .presenter import Presenter
from .runner import CancelToken, LatestTaskRunner
from .screen import Screen
from .shown import Shown

ASK_FIRST_SECONDS = 60


@dataclass(eq=False)
class _Work:
    """An evaluation that later requests carry on, one at a time."""

    settings: Settings
    evaluation: Evaluation
    own: list[ModelSpec]
    is_agreed: bool = False  # Whether it may run without asking, however long it is.
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_done(self) -> bool:
        return self.evaluation.run.n_finished == self.evaluation.run.n_fits


class Session:
    """`on_result` is called with each result that reaches the screen, partial ones too.

    `has_changed` says whether the notebook now holds another table than the settings do.
    """

    def __init__(
        self,
        screen: Screen,
        own: list[ModelSpec],
        on_result: Callable[[Shown], None],
        has_changed: Callable[[Settings], bool],
    ) -> None:
        self._lock = threading.RLock()
        self._runs, self._drawings = LatestTaskRunner(self._lock), LatestTaskRunner(self._lock)
        self.presenter = Presenter(screen, self._runs, on_result)
        self._store, self._kept, self._has_changed = Store(), KeptModels(own), has_changed
        self._fit_seconds: dict[str, float] = {}
        self._work: _Work | None = None
        self._running: tuple[Settings, CancelToken] | None = None
        self.awaits_run = False

    def run_now(self, settings: Settings, appear: Callable[[], None] | None) -> Result:
        """Block like any cell. `appear` displays the panel, once the input has proved valid."""
        evaluation = settings.evaluation(store=self._store)
        self._work, token = _Work(settings, evaluation, settings.own), self._runs.claim()
        try:
            if appear:
                appear()
            evaluation.finish(self._follow(settings, evaluation, token, False) if appear else drive)
            return self._conclude(self._so_far(settings, evaluation), token)
        except KeyboardInterrupt:
            self._conclude(self._so_far(settings, evaluation), token)
            raise
        finally:
            self._kept.settle()
            token.done.set()

    def outdate(self) -> None:
        self._runs.outdate()
        self._drawings.outdate()
        self.awaits_run = False

    def request(self, settings: Settings, consent: bool = False) -> None:
        """With `consent`, as from Run, it starts however long it will take."""
        running = self._running if self._runs.busy else None
        if running and running[0].asks_the_same_as(settings) and not running[1].stopped:
            return
        self.outdate()
        self.presenter.begin()
        self._runs.submit(partial(self._run, settings, consent))

    def redraw_tab(self) -> None:
        self._drawings.submit(self._draw_tab)

    def stop(self) -> None:
        with self._lock:
            self._runs.stop()
            self._drawings.stop()
            if self._work:
                self._work.is_agreed = False
            if self.presenter.screen.is_busy:
                self.presenter.screen.say("Stopping…")

    def wait(self) -> None:
        self._runs.wait()
        self._drawings.wait()

    def forget(self) -> None:
        """For a new table, of which the old fits and timings say nothing."""
        self.outdate()
        self._store, self._work, self._running = Store(), None, None
        self._fit_seconds.clear()

    def close(self) -> None:
        self.forget()
        self._kept = KeptModels([])
        self.presenter.shown = self.presenter.error = None

    def _run(self, settings: Settings, consent: bool, token: CancelToken) -> None:
        try:
            earlier = self._work
            if earlier is None or not settings.needs_fits_of(earlier.settings):
                self._carry_out(self._new_work(settings, token), settings, consent, token)
                return
            if earlier.lock.locked():
                self.presenter.say(token, "Waiting for the current fit to end…", busy=True)
            with earlier.lock:
                work = None if token.outdated else self._resumed(earlier, settings, consent, token)
            if work:
                self._carry_out(work, settings, consent, token)
        except Exception as error:  # Raised in a callback or a thread, it would show nowhere.
            self._runs.publish(token, partial(setattr, self, "_work", None))
            self._runs.publish(token, partial(self.presenter.fail, error, settings.fix))

    def _new_work(self, settings: Settings, token: CancelToken) -> _Work:
        own, shown = self._kept.now(), self.presenter.shown
        same = shown and all(
            getattr(shown.settings, name) is getattr(settings, name)
            for name in ("table", "target", "task")
        )
        earlier = shown.report.board.problem if shown and same else None
        work = _Work(settings, replace(settings, own=own).evaluation(earlier, self._store), own)
        self._runs.publish(token, partial(setattr, self, "_work", work))
        return work

    def _resumed(self, work: _Work, settings: Settings, consent: bool, token: CancelToken) -> _Work:
        if (work.is_done and consent) or not work.evaluation.rescore(settings.options.metric):
            return self._new_work(settings, token)
        if work.is_done or work.own == self._kept.now():
            return work
        twin = self._new_work(settings, token)
        twin.evaluation.run.take_over(work.evaluation.run)
        return twin

    def _carry_out(
        self, work: _Work, settings: Settings, consent: bool, token: CancelToken
    ) -> None:
        evaluation = work.evaluation
        with work.lock:
            seconds = self._estimate(evaluation.run)
            if seconds > ASK_FIRST_SECONDS and not (consent or work.is_agreed):
                fits = count(sum(evaluation.run.pending.values()), "fit")
                self._await_run(
                    token, f"This needs {fits}, about {duration(seconds)}. Press Run to start."
                )
                return
            work.is_agreed, self._running = not token.stopped, (settings, token)
            if not work.is_done:
                evaluation.carry_out(self._follow(settings, evaluation, token, HAS_THREADS))
            shown = self._so_far(settings, evaluation)
        if work.is_done or evaluation.run.has_fitted or not self.presenter.shown:
            self._conclude(shown, token)
        else:
            self._await_run(token, "Stopped before the first fold. The last result stays below.")

    def _await_run(self, token: CancelToken, reason: str) -> None:
        self._runs.publish(token, partial(setattr, self, "awaits_run", True))
        self.presenter.say(token, reason)

    def _follow(
        self, settings: Settings, evaluation: Evaluation, token: CancelToken, background: bool
    ) -> Callable[[Run], None]:
        so_far = partial(self._so_far, settings, evaluation)
        return lambda run: self.presenter.follow(run, so_far, token, background)

    def _so_far(self, settings: Settings, evaluation: Evaluation) -> Shown:
        return Shown(settings, evaluation.report(), partial(self._changed_since, settings))

    def _changed_since(self, settings: Settings) -> list[str]:
        models = (spec.name for spec in self._kept.changed() if spec.name in settings.ticked)
        changed = [f"a variable that {name} reads" for name in models]
        return [settings.names.data, *changed] if self._has_changed(settings) else changed

    def _conclude(self, shown: Shown, token: CancelToken) -> Result:
        board = shown.report.board
        for name in board.models:
            if board.held[name].done.any():
                self._fit_seconds[name] = mean_of(board.held[name].seconds)
        self.presenter.show(shown, token)
        self.presenter.say(token, "" if board.complete else "Stopped. Run carries on from here.")
        if not token.outdated and not self.presenter.screen.tabs.is_current:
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

    def _draw_tab(self, token: CancelToken) -> None:
        fitted = self.presenter.draw_tab(self._drawings, token)
        with self._lock:
            is_free = not (self._runs.busy or self.awaits_run or self.presenter.error)
            if fitted and is_free:
                self.presenter.screen.say()
