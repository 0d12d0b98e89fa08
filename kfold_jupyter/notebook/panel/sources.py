"""Where a panel's table comes from: the notebook's frames, the examples or an uploaded file."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ipywidgets as w

from ...common.errors import InputError
from ...common.words import count, shorten_each
from ...data.file_errors import SEPARATORS
from ...data.files import MOST_BYTES, TOO_LARGE, WORKBOOKS, File, table_of
from ...data.table import Table
from ...examples import TARGETS
from ...views import sheets
from ...views.html import part
from ...views.names import Names
from ..magic.arguments import Namespace, frames_in, read_data, table_names
from .widgets import Echo, dropdown, hidden, labelled, offer, row, set_html, set_visible

_UPLOAD = ("upload",)  # A tuple, so that no variable can be taken for it.
_VARIABLE = "df"
_ENCODINGS = {
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "Western": "cp1252",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Chinese": "gb18030",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Mac Western": "mac_roman",
}


class Sources:
    """`on_change` is called when the user picks another table, or another way to read the file."""

    def __init__(self, namespace: Namespace, on_change: Callable[[], None]) -> None:
        self._namespace, self._on_change, self._echo = namespace, on_change, Echo()
        self._file: File | None = None
        self._data = dropdown("Data")
        accept = ",".join([".csv", ".tsv", ".txt", *WORKBOOKS])
        self._upload = w.FileUpload(accept=accept, layout={"width": "auto"})
        separators = {"comma": ",", **SEPARATORS, "spaces": r"\s+"}
        self._choices = {
            "separator": dropdown("Separator", options=list(separators.items())),
            "decimal": dropdown("Decimal mark", options=[("point", "."), ("comma", ",")]),
            "encoding": dropdown("Encoding", options=list(_ENCODINGS.items())),
            "sheet": dropdown("Sheet"),
            "header_row": labelled(w.BoundedIntText, "Header row", "140px", value=1, max=1000),
        }
        self._preview = hidden(w.HTML())
        self._reading = hidden(w.VBox([row(*self._choices.values()), self._preview]))
        limit = part("panel.upload_limit", "CSV or Excel, up to 10 MB", MOST_BYTES, TOO_LARGE)
        self.rows = [row(self._data, self._upload, w.HTML(limit)), self._reading]
        self.refresh()
        self._echo.watch(self._upload, self._receive)
        for widget in (self._data, *self._choices.values()):
            self._echo.watch(widget, lambda _: on_change())

    @property
    def names(self) -> Names:
        if (file := self._chosen_file()) is None:
            return table_names(self._data.value, self._namespace)
        loading = ("import pandas as pd", f"{_VARIABLE} = {file.code}")
        return Names(_VARIABLE, title=file.name, loading=loading)

    @property
    def usual_target(self) -> str | None:
        return None if self._data.value in self._namespace else TARGETS.get(self._data.value)

    def refresh(self, chosen: Any = None) -> None:
        """List the frames that the notebook has now."""
        names = list(dict.fromkeys([*frames_in(self._namespace), *TARGETS]))
        labels = shorten_each([*names, *([self._file.name] if self._file else [])], 40)
        options = list(zip(labels, [*names, _UPLOAD], strict=False))
        known = [value for _, value in options]
        with self._echo.muted():
            offer(
                self._data,
                options,
                next(v for v in (chosen, self._data.value, *known) if v in known),
            )

    def read_first(self) -> Table:
        """The first table that can be read. The examples always can."""
        for _, name in self._data.options:
            with self._echo.muted(), suppress(InputError):
                self._data.value = name
                return self.read()
        raise AssertionError

    def read(self) -> Table:
        file = self._chosen_file()
        set_visible(self._reading, file is not None)
        if file is None:
            return read_data(self._data.value, self._namespace)
        for name in ("separator", "decimal", "encoding", "sheet"):
            set_visible(self._choices[name], file.is_workbook == (name == "sheet"))
        lines = "\n".join(f"{n}  {line}" for n, line in enumerate(file.first_lines(), 1))
        set_html(
            self._preview, lines and part("panel.code", "The file's first lines", lines, False)
        )
        frame = file.read()
        title = f"{count(len(frame), 'row')} and {count(frame.shape[1], 'column')}, beginning:"
        try:
            return Table.snapshot(table_of(frame, file))
        finally:
            if frame.shape[1] > 1:
                sheet = sheets.of_frame(frame.head(4), most_columns=30)
                set_html(self._preview, part("panel.preview", title, sheet))

    def _chosen_file(self) -> File | None:
        if self._file is None or self._data.value != _UPLOAD:
            return None
        return replace(self._file, **{name: each.value for name, each in self._choices.items()})

    def _receive(self, files: Any) -> None:
        if isinstance(files, dict):  # ipywidgets 7
            files = [{"name": name, **details} for name, details in files.items()]
        for found in files:
            earlier, file = self._file, File(found["name"], bytes(found["content"]))
            sheet, titles = self._choices["sheet"], file.sheet_names()
            with self._echo.muted():
                if earlier is None or earlier.name != file.name:
                    for name, choice in self._choices.items():
                        choice.value = getattr(file, name)
                chosen = sheet.value if sheet.value in titles else next(iter(titles), None)
                offer(sheet, [(name, name) for name in titles], chosen)
            self._file = file
            self.refresh(_UPLOAD)
            self._on_change()
