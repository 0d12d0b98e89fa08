"""Put a panel's reports, progress and errors on its screen."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial

from ...api.evaluate import Evaluation
from ...api.result import Result
from ...common.errors import InputError
from ...common.platform import HAS_THREADS
from ...common.words import shorten
from ...engine.run import Run
from ...views.html import part
from ...views.report import Report
from ..settings import Settings
from .runner import CancelToken, LatestTaskRunner, StoppedError
from .screen import Screen

_FIRST_DRAWING_SECONDS = 0.4
_WORK_PER_DRAWING = 14  # Keeps drawing under a tenth of the time.
_PROGRESS_SECONDS = 0.1


@dataclass(frozen=True)
class Shown:
    settings: Settings
    report: Report

    @cached_property
    def result(self) -> Result:
        return Result(self.report, self.settings.names)


class Presenter:
    """Nothing reaches the screen from work that `runs` has outdated."""

    def __init__(
        self, screen: Screen, runs: LatestTaskRunner, on_result: Callable[[Shown], None]
    ) -> None:
        self.screen, self._runs, self._on_result = screen, runs, on_result
        self.shown: Shown | None = None
        self.error: Exception | None = None

    def say(self, token: CancelToken, text: str, busy: bool = False) -> None:
        self._runs.publish(token, partial(self.screen.say, text, busy=busy))

    def ask(self, question: str) -> None:
        self.error = None
        self.screen.explain("")
        self.screen.say(question)

    def fail(self, error: Exception) -> None:
        self.error = error.with_traceback(None)
        self.screen.explain(_describe(error))
        self.screen.say("The last good result stays below." if self.shown else "")

    def show(self, shown: Shown, token: CancelToken) -> None:
        if token.outdated:
            return
        paint = self.screen.draw(shown.report)

        def publish() -> None:
            self.shown, self.error = shown, None
            self.screen.explain("")
            paint()
            self._on_result(shown)

        self._runs.publish(token, publish)

    def follow(
        self, evaluation: Evaluation, settings: Settings, token: CancelToken, background: bool
    ) -> None:
        """Run to the end or to a stop, showing the folds as they finish."""
        run, drawn = evaluation.run, evaluation.run.n_finished if self.shown else -1
        next_drawing = time.perf_counter() + _FIRST_DRAWING_SECONDS
        most_cost = 0.1  # The first drawing also pays for fonts and checks, which do not recur.
        for _ in self._steps(run, self._runs, token, background):
            if (now := time.perf_counter()) > next_drawing and drawn < run.n_finished < run.n_fits:
                drawn = run.n_finished
                self.show(Shown(settings, evaluation.report()), token)
                cost = min(time.perf_counter() - now, most_cost)
                most_cost = math.inf
                next_drawing = now + max(_FIRST_DRAWING_SECONDS, _WORK_PER_DRAWING * cost)

    def draw_tab(self, runner: LatestTaskRunner, token: CancelToken) -> bool:
        """Draw the open tab, and say whether that took fits, whose progress is then on show."""
        shown, tabs, fitted = self.shown, self.screen.tabs, False

        def follow(run: Run) -> None:
            nonlocal fitted
            fitted = True
            for _ in self._steps(run, runner, token, HAS_THREADS):
                pass
            if token.stopped:
                raise StoppedError

        try:
            if shown and (
                show := tabs.draw(shown.result, shown.report.board, shown.settings, follow)
            ):
                runner.publish(token, show)
        except Exception as error:  # Raised in a thread, it would show nowhere.
            page = tabs.pages[tabs.open]
            runner.publish(
                token, partial(setattr, page, "value", part("problem", _describe(error)))
            )
        return fitted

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
                    runner.publish(token, partial(self.screen.show_progress, run, background))
                yield


def _describe(error: Exception) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return shorten(text, 600)
