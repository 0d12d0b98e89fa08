"""Read an uploaded file by one pandas call, with the choices that the user made."""

import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..common.errors import InputError
from ..common.isolation import capture_output
from ..common.words import shorten, show
from .file_errors import misread_file

MOST_BYTES = 10_000_000  # A Jupyter server takes messages of up to 10 MiB.
TOO_LARGE = (
    "That file is over the limit of 10 MB. Read it in a notebook, as with df = pd.read_csv(...), "
    "or upload a sample of its rows."
)
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_LAYOUT = "Set Separator and Header row to suit the file's first lines"
_UNNAMED_COLUMN = f"{_LAYOUT}. If each row starts with a label, name that column in the header"


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    separator: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    header_row: int = 1  # 0 if there is none.
    sheet: str | None = None  # The first.

    @property
    def is_workbook(self) -> bool:
        return self.name.lower().endswith(WORKBOOKS)

    @property
    def code(self) -> str:
        reader, settings = self._call()
        arguments = [repr(self.name), *(f"{name}={value!r}" for name, value in settings.items())]
        return f"pd.{reader}({', '.join(arguments)})"

    def read(self) -> pd.DataFrame:
        if len(self.content) > MOST_BYTES:
            raise InputError(TOO_LARGE)
        reader, settings = self._call()
        try:
            with capture_output() as heard:
                frame: pd.DataFrame = getattr(pd, reader)(io.BytesIO(self.content), **settings)
        except Exception as error:  # Each of pandas' engines has errors of its own.
            raise InputError(f"{show(self.name)} cannot be read. {self._explain(error)}.") from None
        if any("loss of data" in warning for warning in heard.warnings):
            misread = misread_file(frame)
            raise InputError(
                f"The rows of {show(self.name)} have more fields than its header. "
                f"{misread.in_panel if misread else _UNNAMED_COLUMN}."
            )
        return frame

    def sheet_names(self) -> list[str]:
        with suppress(Exception):  # Reading it will say what is wrong.
            if self.is_workbook:
                return list(map(str, pd.ExcelFile(io.BytesIO(self.content)).sheet_names))
        return []

    def first_lines(self) -> list[str]:
        text = self.content[:4000].decode(self.encoding, "replace")
        return [] if self.is_workbook else [shorten(line, 90) for line in text.splitlines()[:6]]

    def _call(self) -> tuple[str, dict[str, Any]]:
        header = {"skiprows": self.header_row - 1} if self.header_row else {"header": None}
        if self.is_workbook:
            return "read_excel", {"sheet_name": self.sheet or 0, **header}
        text = {"sep": self.separator, "decimal": self.decimal, "encoding": self.encoding}
        # Otherwise a separator at the end of each row would move every column by one.
        return "read_csv", {**text, **header, "index_col": False, "low_memory": False}

    def _explain(self, error: Exception) -> str:
        cause = shorten(" ".join(str(error).split("C error:")[-1].split()), 200).rstrip(".")
        if isinstance(error, UnicodeError):
            return f"It is not {self.encoding} text. Choose another Encoding"
        if isinstance(error, pd.errors.EmptyDataError):
            return "It has no rows from the header row on"
        if isinstance(error, ImportError):
            return cause
        return f"{cause}. {'Save it anew as .xlsx or CSV' if self.is_workbook else _LAYOUT}"


def table_of(frame: pd.DataFrame, file: File) -> pd.DataFrame:
    """The frame, unless it shows that its file was misread."""
    misread = misread_file(frame) if frame.shape[1] else None
    # Numbers in order, such as years or wavelengths, are fair names.
    if misread and not (misread.is_doubtful and _is_steady(frame.columns)):
        raise InputError(f"{misread.cause}. {misread.in_panel}.")
    if frame.shape[1] < 2 or frame.empty:
        remedy = "Check Sheet and Header row" if file.is_workbook else _LAYOUT
        lack = "no rows" if frame.empty else "only one column"
        raise InputError(f"The file was read as a table with {lack}. {remedy}.")
    return frame


def _is_steady(names: pd.Index) -> bool:
    numbers = pd.to_numeric(names.to_series(), errors="coerce").dropna()
    return len(numbers) > 2 and (numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing)
