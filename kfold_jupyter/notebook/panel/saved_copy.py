"""The static report that a notebook saves beside the panel's widget."""

import base64
import secrets
from collections.abc import Callable
from typing import Any

import ipywidgets as w
from IPython.display import display

from ...views.html import part
from ...views.latex import printed_report
from ...views.plots.canvas import Picture
from ...views.report import Report
from ...views.text import report_text

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_MOST_DISPLAYS = 5
_PRINT_ONLY = {"text/html": '<div class="kf-print"></div>', "text/plain": ""}
Bundle = dict[str, str]


class SavedCopy:
    """`notice` is a widget that shows itself when the page's copy is not the latest."""

    def __init__(self) -> None:
        self.id = f"kf-{secrets.token_hex(4)}"
        self.notice = w.HTML()
        self._displays: list[list[Any]] = []
        self.clear()

    def show_in_cell(self, root: Any) -> None:
        """The widget, the report, and its plot for a PDF, which takes one format of each output.

        One bundle with both the widget and the HTML would reopen as "model not found".
        """
        view = {"version_major": 2, "version_minor": 0, "model_id": root.model_id}
        display({_WIDGET_VIEW: view, "text/html": "", "text/plain": ""}, raw=True)
        handles = [display(bundle, raw=True, display_id=True) for bundle in self._bundles]
        self._displays = [*self._displays, handles][-_MOST_DISPLAYS:]

    def clear(self, text: str = "No result yet.") -> None:
        html = part("panel.copy", text and part("line", text), self.id, "")
        self._update({"text/html": html, "text/plain": text}, _PRINT_ONLY)
        self.notice.value = ""

    def draw(self, report: Report, plots: list[Picture], cell: str) -> Callable[[], None]:
        stamp = f"kf-{secrets.token_hex(4)}"
        text = {
            "text/html": part("panel.copy", part("report", report, plots), self.id, stamp),
            "text/latex": printed_report(report),
            "text/plain": report_text(report),
        }
        plot = _PRINT_ONLY | {"image/png": base64.b64encode(plots[0].png).decode()}
        notice = part("panel.unsaved", self.id, stamp, cell)

        def show() -> None:
            self._update(text, plot)
            self.notice.value = notice

        return show

    def _update(self, *bundles: Bundle) -> None:
        self._bundles = bundles
        for handles in self._displays:
            for handle, bundle in zip(handles, bundles, strict=True):
                if handle:
                    handle.update(bundle, raw=True)
