"""Put a panel's reports, progress and errors on its screen."""

import base64
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from ...common.errors import InputError
from ...common.platform import HAS_THREADS
from ...common.words import listing, shorten
from ...engine.run import Run
from ...studies.study import Drive
from ...views.html import page, part
from ...views.sentences import subject
from .runner import CancelToken, LatestTaskRunner, StoppedError
from .screen import Screen
from .shown import Shown
from .widgets import set_html

_FIRST_DRAWING_SECONDS = 0.4
_WORK_PER_DRAWING = 14  # Keeps drawing under a tenth of the time.
_PROGRESS_SECONDS = 0.1


class Presenter:
    """Nothing reaches the screen from work that `runs` has outdated."""

    def __init__(
        self, screen: Screen, runs: LatestTaskRunner, on_result: Callable[[Shown], None]
    ) -> None:
        self.screen, self._runs, self._on_result = screen, runs, on_result
        self.shown: Shown | None = None
        self.error: Exception | None = None
        self._worked: set[str] = set()  # The models without a failure before the last change.

    def say(self, token: CancelToken, text: str, busy: bool = False) -> None:
        self._runs.publish(token, partial(self.screen.say, text, busy=busy))

    def begin(self) -> None:
        self.error = None
        self.screen.explain("")
        self.screen.say("Working…", busy=True)
        if self.shown:
            board = self.shown.report.board
            self._worked = {name for name in board.models if not board.held[name].failures}

    def clear(self) -> None:
        self.shown = self.error = None
        self.screen.explain("")
        self.screen.clear()

    def fail(self, error: Exception, fix: str = "") -> None:
        self.error = error.with_traceback(None)
        self.screen.explain(_blame(fix, "the run") + _describe(error))
        self.screen.say("The last good result stays below." if self.shown else "")

    def show(self, shown: Shown, token: CancelToken) -> None:
        if token.outdated:
            return
        paint, board = self.screen.draw(shown), shown.report.board
        broken = [n for n in board.models if n in self._worked and board.held[n].failures]

        def publish() -> None:
            self.shown = shown
            self.screen.explain(_blame(shown.settings.fix, listing(broken)) if broken else "")
            paint()
            self._on_result(shown)

        self._runs.publish(token, publish)

    def follow(
        self, run: Run, so_far: Callable[[], Shown], token: CancelToken, background: bool
    ) -> None:
        """Run to the end or to a stop, showing the folds as they finish."""
        drawn = run.n_finished if self.shown else -1
        next_drawing = time.perf_counter() + _FIRST_DRAWING_SECONDS
        most_cost = 0.1  # The first drawing also pays for fonts and checks, which do not recur.

        def tell() -> None:
            self.screen.show_progress(run.n_finished, run.n_fits, run.seconds_left, background)

        for _ in _steps(run, token, background, partial(self._runs.publish, token, tell)):
            if (now := time.perf_counter()) > next_drawing and drawn < run.n_finished < run.n_fits:
                drawn = run.n_finished
                self.show(so_far(), token)
                cost = min(time.perf_counter() - now, most_cost)
                most_cost = math.inf
                next_drawing = now + max(_FIRST_DRAWING_SECONDS, _WORK_PER_DRAWING * cost)

    def draw_tab(self, runner: LatestTaskRunner, token: CancelToken) -> bool:
        """Draw the open tab, and say whether that took fits, whose progress is then on show."""
        tabs, done = self.screen.tabs, 0

        def follow(total: int) -> Drive:
            began = time.perf_counter()

            def tell(run: Run) -> None:
                fitted = done + run.n_finished
                left = (time.perf_counter() - began) * (total - fitted) / fitted if fitted else None
                self.screen.show_progress(fitted, total, left, HAS_THREADS)

            def drive(run: Run) -> None:
                nonlocal done
                publish = partial(runner.publish, token, partial(tell, run))
                publish()
                for _ in _steps(run, token, HAS_THREADS, publish):
                    pass
                done += run.n_fits
                if token.stopped:
                    raise StoppedError

            return drive

        try:
            if show := tabs.draw(follow):
                runner.publish(token, show)
        except Exception as error:  # Raised in a thread, it would show nowhere.
            text = part("problem", _describe(error))
            runner.publish(token, partial(setattr, tabs.pages[tabs.open], "value", text))
        return bool(done)

    def offer_download(self) -> None:
        if shown := self.shown:
            encoded = base64.b64encode(page(shown.report).encode()).decode()
            words = re.findall(r"\w+", f"kfold {subject(shown.report.board, shown.report.names)}")
            link = part(
                "panel.download", f"{'-'.join(words)[:60]}.html", f"data:text/html;base64,{encoded}"
            )
            # An unchanged link would not be clicked again.
            set_html(self.screen.link, f"{link}<!--{time.time()}-->")


def _steps(
    run: Run, token: CancelToken, background: bool, tell: Callable[[], None]
) -> Iterator[None]:
    next_progress = time.perf_counter() + _PROGRESS_SECONDS
    with closing(run.stream(background)) as stream:
        for _ in () if token.stopped else stream:
            if token.stopped:
                return
            if (now := time.perf_counter()) > next_progress:
                next_progress = now + _PROGRESS_SECONDS
                tell()
            yield


def _blame(fix: str, broken: str) -> str:
    return fix and (
        f"The fix {fix} broke {broken}. If your code names a column that is now left out, take "
        "it out there too, or press Undo fix. "
    )


def _describe(error: Exception) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return shorten(text, 600)
