"""The tabs under the verdict, each drawn only when it is open."""

from collections.abc import Callable
from typing import Any

import ipywidgets as w

from ...common.words import shorten_each
from ...views import html, sheets
from ...views.html import lead_pictures, part
from ...views.plots.canvas import Picture
from ...views.plots.kinds import picture
from .choose_k_tab import ChooseK, Follow
from .code_tab import code_page
from .shown import Shown
from .widgets import Echo, OnChange, checkbox, dropdown, hidden, offer, row, with_class

TITLES = SCORES, FOLDS, ERRORS, CHOOSE_K, CODE = "Scores", "Folds", "Errors", "Choose k", "Code"


class Tabs:
    def __init__(self, on_open: Callable[[], None], on_change: OnChange) -> None:
        self.pages = {title: w.HTML() for title in TITLES}
        self.narrow = hidden(with_class(checkbox("narrow"), "kf-narrow"))  # The page ticks it.
        self._model, self._echo = dropdown("Model"), Echo()
        self._choose_k = ChooseK(on_open, on_change)
        self._shown: Shown | None = None
        self._drawn: dict[str, Any] = {}
        self._chosen: str | None = None
        children = dict(self.pages)
        children[ERRORS] = w.VBox([row(self._model), self.pages[ERRORS]])
        children[CHOOSE_K] = w.VBox([self._choose_k.buttons, self.pages[CHOOSE_K]])
        self.box = w.Tab(list(children.values()))
        for place, title in enumerate(TITLES):
            self.box.set_title(place, title)
        self.box.selected_index = 0

        def choose(model: str) -> None:
            self._chosen = model
            on_open()

        self.box.observe(lambda _: on_open(), "selected_index")
        self.narrow.observe(lambda _: on_open(), "value")
        self._echo.watch(self._model, choose)

    @property
    def open(self) -> str:
        return TITLES[self.box.selected_index or 0]

    @property
    def is_current(self) -> bool:
        return self.open == SCORES and self._drawn.get(SCORES) == self.narrow.value

    def forget(self) -> None:
        """Mark the open tab and blank the others, so that none passes for the new result's."""
        for title in TITLES[1:]:
            page = self.pages[title]
            if title != self.open:
                page.value = ""
            elif title in self._drawn:
                page.value = part("panel.stale", page.value)
        self._drawn.clear()
        self._choose_k.forget()
        self._shown = None

    def draw_scores(self, shown: Shown, wide: list[Picture]) -> Callable[[], None]:
        """For a new result."""
        narrow = self.narrow.value
        plots = lead_pictures(shown.report.board, narrow) if narrow else wide
        text = part("scores", shown.report, plots, narrow)

        def show() -> None:
            self.forget()
            self._shown, self._drawn[SCORES], self.pages[SCORES].value = shown, narrow, text

        return show

    def draw(self, follow: Follow) -> Callable[[], None] | None:
        """Do the slow part for the open tab, and return the quick part that shows it."""
        title, narrow, shown = self.open, self.narrow.value, self._shown
        if shown is None:
            return None
        board = shown.report.board
        model = self._chosen if self._chosen in board.models else board.ranking[0]
        subject = model if title == ERRORS else narrow
        if title == CHOOSE_K:
            subject = narrow, self._choose_k.attempts
        if title != CODE and title in self._drawn and self._drawn[title] == subject:
            return None
        if title == SCORES:
            text = part("scores", shown.report, lead_pictures(board, narrow), narrow)
        elif title == FOLDS:
            plot = picture(board, "folds", None, narrow)
            text = part("exhibit", "", [plot], sheets.of_folds(board))
        elif title == ERRORS:
            text = html.errors(board, model)
        elif title == CODE:
            text = code_page(shown)
        else:
            text = self._choose_k.draw(shown, narrow, follow)

        def show() -> None:
            if shown is not self._shown:
                return
            self._drawn[title], self.pages[title].value = subject, text
            if title == CHOOSE_K:
                self._choose_k.show_buttons(shown)
            with self._echo.muted():
                labels = zip(shorten_each(board.models, 44), board.models, strict=True)
                offer(self._model, list(labels), model)

        return show
