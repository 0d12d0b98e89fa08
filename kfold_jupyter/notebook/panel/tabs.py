"""The tabs beside Scores, each drawn only when it is open."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from ...api.result import Result
from ...api.study import run_study
from ...common.machine import cpu_count
from ...common.words import duration
from ...data.dataset import LeftOut
from ...scoring.score_table import ScoreTable
from ...studies.choose_k import choose_k
from ...studies.study import Drive
from ...studies.versus_holdout import versus_holdout
from ...views import sheets
from ...views.html import part
from ...views.plots.kinds import kinds_for, picture
from ..settings import Settings
from .cell_text import cell_text
from .controls import dropdown, offer, row, set_visible
from .runner import StoppedError

TITLES = SCORES, FOLDS, ERRORS, CHOOSE_K, CODE = "Scores", "Folds", "Errors", "Choose k", "Code"
_OF_ALL_MODELS = ("scores", "comparison", "grid", "folds")
_STUDY_FITS = 250
_UNASKED_SECONDS = 20


class Tabs:
    def __init__(self, on_open: Callable[[], None]) -> None:
        self.pages = {title: w.HTML() for title in TITLES}
        self.model = dropdown("Model")
        self._start = w.Button(description="Compare values of k", layout={"width": "auto"})
        self.drawn: dict[str, Any] = {}
        self._consent: Result | None = None
        self._chosen: str | None = None
        self._offering = False
        children = dict(self.pages)
        children[ERRORS] = w.VBox([row(self.model), self.pages[ERRORS]])
        children[CHOOSE_K] = w.VBox([self.pages[CHOOSE_K], self._start])
        self.box = w.Tab(list(children.values()))
        for place, title in enumerate(TITLES):
            self.box.set_title(place, title)
        self.box.selected_index = 0
        set_visible(self._start, False)

        def choose(change: Any) -> None:
            if not self._offering:
                self._chosen = change["new"]
                on_open()

        def consent(_: Any) -> None:
            self._consent, self.drawn[CHOOSE_K] = self.drawn[CHOOSE_K][0], None
            on_open()

        self.box.observe(lambda _: on_open(), "selected_index")
        self.model.observe(choose, "value")
        self._start.on_click(consent)

    @property
    def open(self) -> str:
        return TITLES[self.box.selected_index or 0]

    def forget(self) -> None:
        """Blank the closed tabs, so that none opens on an older result."""
        self.drawn.clear()
        self._consent = None
        for title in set(TITLES) - {SCORES, self.open}:
            self.pages[title].value = ""

    def draw(
        self, result: Result, board: ScoreTable, settings: Settings, drive: Drive
    ) -> Callable[[], None] | None:
        """Do the slow part for the open tab, and return the quick part that shows it."""
        title = self.open
        model = self._chosen if self._chosen in board.models else board.ranking[0]
        subject = (result, model if title == ERRORS else None)
        if title == SCORES or self.drawn.get(title) == subject:
            return None
        asks = False
        if title == FOLDS:
            text = part("exhibit", "", [picture(board, "folds")], sheets.of_folds(board))
        elif title == ERRORS:
            text = _errors(result, board, model)
        elif title == CODE:
            text = part("code", "This cell gives the same result.", cell_text(settings, board))
            text += part("code", "So does this plain scikit-learn.", result.to_code())
        else:
            text, asks = self._choose_k(result, board, drive)

        def show() -> None:
            self.drawn[title] = subject
            self.pages[title].value = text
            if title == CHOOSE_K:
                set_visible(self._start, asks)
            if title == ERRORS:
                self._offering = True
                offer(self.model, [(name, name) for name in board.models], model)
                self._offering = False

        return show

    def _choose_k(self, result: Result, board: ScoreTable, drive: Drive) -> tuple[str, bool]:
        if not (board.complete and board.best):
            return part("line", "This needs a finished run with a leader."), False
        seconds = _STUDY_FITS * float(board.held[board.best].seconds.mean()) / cpu_count()
        if seconds > _UNASKED_SECONDS and self._consent is not result:
            return part(
                "line", f"This refits {board.best} many times: about {duration(seconds)}."
            ), True
        set_visible(self._start, False)
        self.pages[CHOOSE_K].value = self.pages[CHOOSE_K].value or part(
            "line", f"Refitting {board.best}…"
        )
        try:
            choice = run_study(board, choose_k, None, None, drive)
            holdout = run_study(board, versus_holdout, 10, None, drive)
        except StoppedError:
            return part("line", "Stopped."), True
        return choice._repr_html_() + holdout._repr_html_(), False


def _errors(result: Result, board: ScoreTable, model: str) -> str:
    kinds = [kind for kind in kinds_for(board, model) if kind not in _OF_ALL_MODELS]
    if not kinds:
        return str(part("line", f"{model} has no predictions."))
    worst = result.worst_rows(10, model)
    if board.data.left_out.get(board.target.name) is LeftOut.TARGET:
        worst = worst.drop(columns=worst.columns[4:].intersection([board.target.name]))
    pictures = [picture(board, kind, model) for kind in kinds]
    return part("exhibit", "", pictures, None) + part(
        "exhibit", "The rows predicted worst", [], sheets.of_frame(worst, most_columns=8)
    )
