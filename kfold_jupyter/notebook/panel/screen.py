"""The panel's outputs: the status line, the findings and the report."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets as w

from ...common.words import duration
from ...findings.finding import Finding
from ...views.html import lead_pictures, part
from .. import reruns
from .code_tab import cell_block
from .saved_copy import SavedCopy
from .shown import Shown
from .tabs import Tabs
from .widgets import OnChange, button, fill, hidden, set_html, set_visible, with_class


@dataclass(frozen=True)
class Actions:
    run: Callable[[], None]
    stop: Callable[[], None]
    undo: Callable[[], None]
    download: Callable[[], None]
    draw_tab: Callable[[], None]
    change: OnChange


class Screen:
    def __init__(self, actions: Actions) -> None:
        self._change = actions.change
        self.copy, self.tabs = SavedCopy(), Tabs(actions.draw_tab, actions.change)
        self._stop = button("Stop", actions.stop, disabled=True)
        self.undo = hidden(button("Undo fix", actions.undo))
        self._download = button("Download", actions.download, icon="download", disabled=True)
        self._download.tooltip = "Save this report as an HTML page"
        self.link = hidden(w.HTML())
        self._bar = w.FloatProgress(max=1, layout={"width": "110px", "display": "none"})
        self._status = w.HTML(layout={"flex": "1 1 160px"})
        self._problem, self._more = hidden(w.HTML()), w.HTML()
        self._head = w.HTML(layout={"min_height": "70px"})
        self._findings: list[Finding] = []
        self._rows = w.VBox()
        self._report = hidden(w.VBox([self._head, self._rows, self._more, self.tabs.box]))
        self.actions = [
            button("Run", actions.run),
            self._stop,
            with_class(self._download, "kf-download"),
            self.link,
            self.undo,
            self._bar,
            self._status,
        ]
        setup = w.HTML(part("panel.setup", self.copy.id))
        self.children = [setup, self.copy.notice, self._problem, self._report, self.tabs.narrow]

    @property
    def is_busy(self) -> bool:
        return not self._stop.disabled

    def say(self, text: str = "", share: float | None = None, busy: bool = False) -> None:
        self._status.value = part("line", text)
        set_visible(self._bar, share is not None)
        self._bar.value = share or 0
        self._stop.disabled = not busy

    def show_progress(self, done: int, total: int, left: float | None, stoppable: bool) -> None:
        text = f"{done:,} of {total:,} fits"
        if left and left >= 1:
            text += f", about {duration(round(left))} left"
        if not stoppable:
            text += ". Interrupt to stop."
        elif reruns.is_cell_running():
            text += ". A cell is running, and Stop may have to wait for it."
        self.say(text, done / total, stoppable)

    def explain(self, problem: str) -> None:
        set_html(self._problem, problem and part("problem", problem))

    def clear(self) -> None:
        set_visible(self._report, False)
        self._download.disabled = True
        set_html(self.link, "")
        self.tabs.forget()
        self.copy.clear()

    def draw(self, shown: Shown) -> Callable[[], None]:
        """Do the slow part of showing a result, and return the quick part."""
        report = shown.report
        plots = lead_pictures(report.board)
        head, show_scores = part("head", report), self.tabs.draw_scores(shown, plots)
        save = self.copy.draw(report, plots, cell_block(shown))

        def show() -> None:
            self._head.value, self._findings = head, report.leading_findings
            rows = fill(self._rows, len(self._findings), self._finding_row)
            for line, found in zip(rows, self._findings, strict=True):
                line.children[0].value = part("one_finding", found)
                set_visible(line.children[1], bool(found.change))
            self._more.value = part("more_findings", report)
            show_scores()
            set_visible(self._report, True)
            self._download.disabled = False
            set_html(self.link, "")
            save()

        return show

    def _finding_row(self, place: int) -> Any:
        fix = with_class(button("Apply fix", partial(self._apply_fix, place)), "kf-once")
        return w.HBox([w.HTML(layout={"flex": "1 1 0"}), fix], layout={"align_items": "center"})

    def _apply_fix(self, place: int) -> None:
        for found in self._findings[place : place + 1]:
            self._change("fix", found)
