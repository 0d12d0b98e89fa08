"""The answer of a follow-up study."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..scoring.score_table import ScoreTable
from ..studies.study import StudyContext, StudyResult
from ..views import sheets
from ..views.colours import model_colours
from ..views.text import printable, sheet_text
from .progress import drive

if TYPE_CHECKING:
    from ..views.plots.kinds import Axes  # type: ignore[attr-defined]


class Study:
    """A sentence, a `table` and a `plot()`.

    `choose_k` also has `k` and `repeats`, and `permutation_test` has `score` and `p_value`.
    """

    def __init__(self, conclusion: StudyResult, colour: str) -> None:
        self._conclusion, self._colour = conclusion, colour
        vars(self).update(conclusion.figures)

    @property
    def sentence(self) -> str:
        return self._conclusion.sentence

    @property
    def table(self) -> pd.DataFrame:
        return self._conclusion.table.copy()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from ..views.plots.kinds import plot_study

        return plot_study(self._conclusion, self._colour, ax)

    def __repr__(self) -> str:
        sheet = sheets.of_study(self._conclusion)
        return printable(self.sentence + (f"\n\n{sheet_text(sheet)}" if sheet else ""))

    def _repr_html_(self) -> str:
        from ..views import html

        return str(html.study(self._conclusion, self._colour))


def run_study(
    board: ScoreTable,
    study: Callable[[StudyContext, Any], StudyResult],
    argument: Any,
    model: str | None,
) -> Study:
    context = StudyContext.of(board, model, drive)
    return Study(study(context, argument), model_colours(board)[context.model])
