"""A report on a panel's screen, with the settings that it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...api.result import Result
from ...views.report import Report
from ..settings import Settings


@dataclass(frozen=True, eq=False)
class Shown:
    settings: Settings
    report: Report
    changed_since: Callable[[], list[str]]  # What the notebook no longer holds as it was.

    @cached_property
    def result(self) -> Result:
        return Result(self.report)
