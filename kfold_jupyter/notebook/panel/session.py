"""Turn a panel's settings into results, in the foreground or the background."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from ...api.evaluate import Evaluation
from ...api.progress import drive
from ...api.result import Result
from ...common.errors import InputError
from ...common.machine import cpu_count
from ...common.platform import HAS_THREADS
from ...common.words import count, duration, shorten
from ...engine.run import Run
from ...engine.store import Store
from ...models.catalog import CATALOG
from ...problem.options import DEFAULTS
from ...scoring.estimate import mean_of
from ...scoring.metrics.adapters import probe_for
from ...scoring.metrics.choice import read_metrics
from ...views.html import part
from ..settings import Settings
from .runner import CancelToken, LatestTaskRunner, StoppedError
from .screen import Screen
from .tabs import SCORES

ASK_FIRST_SECONDS = 60
_FIRST_DRAWING_SECONDS = 0.4
_WORK_PER_DRAWING = 14  # Keeps drawing under a tenth of the time.
_PROGRESS_SECONDS = 0.1


@dataclass(frozen=True)
class Shown:
    settings: Settings
    result: Result


class Session:
    """`on_result` is called with each result that reaches the screen, partial ones too."""

    def __init__(self, screen: Screen, on_result: Callable[[Shown], None]) -> None:
        self._screen, self._on_result = screen, on_result
        self._runs, self._drawings = LatestTaskRunner(), LatestTaskRunner()
        self._store = Store()
        self._fit_seconds: dict[str, float] = {}
        self.shown: Shown | None = None
        self.error: Exception | None = None
        self.awaits_consent = False

    def run_now(self, settings: Settings, appear: Callable[[], None] | None) -> Result:
        """Block like any cell. `appear` displays the panel, once the input has proved valid."""
        evaluation = settings.evaluation(store=self._store)
        token = self._runs.claim()
        try:
            if appear:
                appear()
            result = evaluation.finish(
                (lambda _: self._follow(evaluation, settings, token, False)) if appear else drive
            )
            self._conclude(settings, result, token)
        except KeyboardInterrupt:
            self._conclude(settings, evaluation.result(), token)
            raise
        finally:
            token.done.set()
        return result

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
        self._store = Store()
        self._fit_seconds.clear()

    def close(self) -> None:
        self.outdate()
        self.forget()
        self.shown = self.error = None

    def _run(self, settings: Settings, consent: bool, token: CancelToken) -> None:
        publish, screen = partial(self._runs.publish, token), self._screen
        try:
            publish(lambda: screen.say("Working…", busy=True))
            if (result := self._rescored(settings)) is None:
                shown = self.shown
                same = (
                    shown
                    and shown.settings.table is settings.table
                    and shown.settings.target is settings.target
                )
                earlier = shown.result._board.problem if shown and same else None
                evaluation = settings.evaluation(earlier, self._store)
                if not consent and (seconds := self._estimate(evaluation.run)) > ASK_FIRST_SECONDS:
                    publish(partial(self._ask, evaluation.run, seconds))
                    return
                self._follow(evaluation, settings, token, HAS_THREADS)
                result = evaluation.result()
            self._conclude(settings, result, token)
        except Exception as error:  # Raised in a callback or a thread, it would show nowhere.
            publish(partial(self.fail, error))

    def _rescored(self, settings: Settings) -> Result | None:
        """The shown result under a new metric, if nothing else has changed."""
        if self.shown is None or not self.shown.result.complete:
            return None
        old, metric = self.shown.settings, settings.options.metric
        same = all(getattr(old, n) is getattr(settings, n) for n in ("table", "target", "ticked"))
        changed = [
            n for n in DEFAULTS if getattr(old.options, n) is not getattr(settings.options, n)
        ]
        if not same or changed != ["metric"] or probe_for(read_metrics(metric), None):
            return None
        return self.shown.result.with_metric(metric)

    def _follow(
        self, evaluation: Evaluation, settings: Settings, token: CancelToken, background: bool
    ) -> None:
        """Run to the end or to a stop, showing the folds as they finish."""
        run, drawn = evaluation.run, evaluation.run.n_finished if self.shown else -1
        next_drawing = time.perf_counter() + _FIRST_DRAWING_SECONDS
        most_cost = 0.1  # The first drawing also pays for fonts and checks, which do not recur.
        for _ in self._steps(run, self._runs, token, background):
            if (now := time.perf_counter()) > next_drawing and drawn < run.n_finished < run.n_fits:
                drawn = run.n_finished
                self._show(settings, evaluation.result(), token)
                cost = min(time.perf_counter() - now, most_cost)
                most_cost = math.inf
                next_drawing = now + max(_FIRST_DRAWING_SECONDS, _WORK_PER_DRAWING * cost)

    def _steps(
        self, run: Run, runner: LatestTaskRunner, token: CancelToken, background: bool
    ) -> Iterator[None]:
        next_progress = time.perf_counter() + _PROGRESS_SECONDS
        with closing(run.stream(background)) as stream:
            for _ in () if token.stopped else stream:
                if token.stopped:
                    return
                if (now := time.perf_counter()) > next_progress:
                    next_progress = now + _PROGRESS_SECONDS
                    runner.publish(token, partial(self._screen.show_progress, run, background))
                yield

    def _show(self, settings: Settings, result: Result, token: CancelToken) -> None:
        if token.outdated:
            return
        paint = self._screen.draw(result)

        def show() -> None:
            self.shown, self.error = Shown(settings, result), None
            self._screen.explain("")
            paint()
            self._on_result(self.shown)

        self._runs.publish(token, show)

    def _conclude(self, settings: Settings, result: Result, token: CancelToken) -> None:
        board = result._board
        for name in board.models:
            if board.held[name].done.any():
                self._fit_seconds[name] = mean_of(board.held[name].seconds)
        self._show(settings, result, token)
        status = "" if result.complete else "Stopped. Run carries on from here."
        self._runs.publish(token, partial(self._screen.say, status))
        if not token.outdated and self._screen.tabs.open != SCORES:
            self.redraw_tab()

    def _estimate(self, run: Run) -> float:
        problem, pending, total = run.problem, run.pending, 0.0
        for plan in problem.plans:
            model, guess = plan.spec.model, 0.0
            if isinstance(model, str):
                guess = CATALOG[model].seconds(len(problem.data), len(plan.columns))
            total += pending[plan.name] * self._fit_seconds.get(plan.name, guess)
        return total / cpu_count()

    def _ask(self, run: Run, seconds: float) -> None:
        self.awaits_consent, self.error = True, None
        fits = count(sum(run.pending.values()), "fit")
        self._screen.explain("")
        self._screen.say(f"This needs {fits}, about {duration(seconds)}. Press Run to start.")

    def fail(self, error: Exception) -> None:
        self.error = error.with_traceback(None)
        stays = "The last good result stays below." if self.shown else ""
        self._screen.explain(_describe(error))
        self._screen.say(stays)

    def _draw_tab(self, token: CancelToken) -> None:
        shown, tabs, runner = self.shown, self._screen.tabs, self._drawings
        progressed = False

        def follow(run: Run) -> None:
            nonlocal progressed
            progressed = True
            for _ in self._steps(run, runner, token, HAS_THREADS):
                pass
            if token.stopped:
                raise StoppedError

        try:
            if shown and (show := tabs.draw(shown.result, shown.settings, follow)):
                runner.publish(token, show)
        except Exception as error:
            page = tabs.pages[tabs.open]
            runner.publish(
                token, partial(setattr, page, "value", part("problem", _describe(error)))
            )
        if progressed and not self._runs.busy and not self.awaits_consent:
            self._screen.say()


def _describe(error: Exception) -> str:
    return shorten(
        str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}", 600
    )
