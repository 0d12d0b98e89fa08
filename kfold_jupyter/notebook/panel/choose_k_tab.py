"""The Choose k tab: two studies of the leader, and a button that takes their advice."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...common.machine import cpu_count
from ...common.words import duration
from ...studies import choose_k, versus_holdout
from ...studies.study import Drive, StudyContext, StudyResult
from ...views import html
from ...views.colours import model_colours
from ...views.html import part
from .runner import StoppedError
from .shown import Shown
from .widgets import OnChange, button, hidden, row, set_visible

# Given the number of fits in all, it shows their progress as one.
Follow = Callable[[int], Drive]

_SINGLE_SPLITS = 10
_UNASKED_SECONDS = 20


class ChooseK:
    def __init__(self, on_start: Callable[[], None], on_change: OnChange) -> None:
        self.attempts = 0  # How often the user has asked for this result's studies.
        self._studies: tuple[Shown, StudyResult, StudyResult] | None = None
        self._advice: dict[str, Any] = {}

        def start() -> None:
            self.attempts += 1
            set_visible(self._start, False)
            on_start()

        self._start = hidden(button("Compare values of k", start))
        self._apply = hidden(button("Apply", lambda: on_change("options", self._advice)))
        self.buttons = row(self._start, self._apply)

    def forget(self) -> None:
        self.attempts, self._studies = 0, None
        hidden(self._start)
        hidden(self._apply)

    def draw(self, shown: Shown, narrow: bool, follow: Follow) -> str:
        board = shown.report.board
        if not (board.complete and board.best):
            return part("line", "This needs a finished run with a leader.")
        if not (studies := self._studies) or studies[0] is not shown:
            context = StudyContext.of(board, None, follow(0))
            ks = choose_k.usual_ks(context)
            others = versus_holdout.n_fits(context, _SINGLE_SPLITS)
            folded = choose_k.n_fits(context, [k for k in ks if k != "loo"])  # That one is cheap.
            seconds = (folded + others) * context.fit_seconds / cpu_count()
            if seconds > _UNASKED_SECONDS and not self.attempts:
                return part(
                    "line", f"This refits {board.best} many times: about {duration(seconds)}."
                )
            context = replace(context, drive=follow(choose_k.n_fits(context, ks) + others))
            try:
                choice = choose_k.choose_k(context, ks)
                studies = shown, choice, versus_holdout.versus_holdout(context, _SINGLE_SPLITS)
            except StoppedError:
                return part("line", "Stopped.")
            self._studies = studies
        colour = model_colours(board)[board.best]
        return "".join(html.study(study, colour, narrow) for study in studies[1:])

    def show_buttons(self, shown: Shown) -> None:
        board, studies = shown.report.board, self._studies
        set_visible(self._start, studies is None and board.complete and board.best is not None)
        if studies:
            k, repeats = studies[1].figures["k"], studies[1].figures["repeats"]
            self._advice = {"k": k, "repeats": max(repeats, board.splits.repeats), "cv": None}
            self._apply.description = f"Apply k = {k}" + f", {repeats} repeats" * (repeats > 1)
            set_visible(self._apply, k != board.splits.k or repeats > board.splits.repeats)
