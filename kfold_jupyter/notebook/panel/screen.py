"""The panel's outputs: the status line, the report, and the copy saved with the notebook."""

import base64
from collections.abc import Callable
from typing import Any

import ipywidgets as w
from IPython.display import display

from ...common.platform import IGNORES_STYLE_SHEETS
from ...common.words import duration
from ...engine.run import Run
from ...findings.finding import Finding
from ...views.html import FINDINGS_SHOWN, lead_pictures, part
from ...views.report import Report
from ...views.text import report_text
from .controls import set_visible
from .tabs import SCORES, Tabs

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Screen:
    def __init__(self, on_open: Callable[[], None], on_fix: Callable[[Finding], None]) -> None:
        self.run = w.Button(description="Run", layout={"width": "64px"})
        self.stop = w.Button(description="Stop", disabled=True, layout={"width": "64px"})
        self.tabs = Tabs(on_open)
        self._bar = w.FloatProgress(max=1, layout={"width": "150px", "display": "none"})
        self._status = w.HTML(layout={"flex": "1 1 200px"})
        self._problem, self._more = w.HTML(), w.HTML()
        self._head = w.HTML(layout={"min_height": "70px"})
        self._findings: list[Finding] = []
        self._rows = [self._finding_row(place, on_fix) for place in range(FINDINGS_SHOWN)]
        self._saved: dict[str, str] = {
            "text/plain": "No result yet.",
            "text/html": part("snapshot", part("line", "No result yet."), False),
        }
        self._handles: list[Any] = []
        self.actions = [self.run, self.stop, self._bar, self._status, w.HTML(part("panel_style"))]
        self.children = [
            self._problem,
            self._head,
            *self._rows,
            self._more,
            self.tabs.box,
        ]
        self.explain("")
        set_visible(self.tabs.box, False)

    def _finding_row(self, place: int, on_fix: Callable[[Finding], None]) -> Any:
        button = w.Button(description="Apply fix", layout={"flex": "0 0 84px"})
        button.on_click(lambda _: on_fix(self._findings[place]))
        text = w.HTML(layout={"flex": "1 1 0"})
        return w.HBox([text, button], layout={"display": "none", "align_items": "center"})

    def show_in_cell(self, root: Any) -> None:
        """Two outputs, of which the style sheet shows one.

        One bundle with both the widget and the HTML would reopen as "model not found".
        """
        view = {"version_major": 2, "version_minor": 0, "model_id": root.model_id}
        display({_WIDGET_VIEW: view, "text/html": "", "text/plain": ""}, raw=True)
        self._handles = [*self._handles[-4:], display(self._saved, raw=True, display_id=True)]

    def withdraw(self) -> None:
        """Leave only the error in a cell that failed."""
        for handle in filter(None, self._handles):
            handle.update({"text/html": part("snapshot", "", False), "text/plain": ""}, raw=True)

    def say(self, text: str = "", share: float | None = None, busy: bool = False) -> None:
        self._status.value = part("line", text)
        set_visible(self._bar, share is not None)
        self._bar.value = share or 0
        self.stop.disabled = not busy

    def show_progress(self, run: Run, stoppable: bool) -> None:
        text = f"{run.n_finished:,} of {run.n_fits:,} fits"
        if (left := run.seconds_left) and left >= 1:
            text += f", about {duration(round(left))} left"
        text += "" if stoppable else ". Interrupt to stop."
        self.say(text, run.n_finished / run.n_fits, stoppable)

    def explain(self, problem: str) -> None:
        self._problem.value = problem and part("problem", problem)
        set_visible(self._problem, bool(problem))

    def draw(self, report: Report) -> Callable[[], None]:
        """Do the slow part of showing a result, and return the quick part."""
        plots = lead_pictures(report.board)
        head, scores = part("head", report), part("scores", report, plots)
        findings = report.findings[:FINDINGS_SHOWN]
        # Front ends that ignore the style sheet show both outputs, so there the copy is folded.
        saved = {
            "text/html": part("snapshot", part("report", report, plots), IGNORES_STYLE_SHEETS),
            "image/png": base64.b64encode(plots[0].png).decode(),
            "text/plain": report_text(report),
        }

        def show() -> None:
            self._head.value, self.tabs.pages[SCORES].value = head, scores
            set_visible(self.tabs.box, True)
            self._findings = findings
            for place, line in enumerate(self._rows):
                set_visible(line, place < len(findings))
                for found in findings[place : place + 1]:
                    line.children[0].value = part("one_finding", found)
                    set_visible(line.children[1], bool(found.change))
            self._more.value = part("more_findings", report)
            self.tabs.forget()
            self._saved = saved
            for handle in filter(None, self._handles):
                handle.update(saved, raw=True)

        return show
