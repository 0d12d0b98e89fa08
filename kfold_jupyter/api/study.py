"""The answer of a follow-up study."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..scoring.score_table import ScoreTable
from ..studies.study import Drive, StudyContext, StudyResult
from ..views import sheets
from ..views.colours import model_colours
from ..views.text import sheet_text
from .progress import drive

if TYPE_CHECKING:
    from ..views.plots.kinds import Axes  # type: ignore[attr-defined]

# For these, the plot says all that the rows would.
_LONG_TABLES = ("versus_holdout", "permutation_test")
_HEADERS = {
    "reshuffle_std": "sd of reshuffles",
    "fold_std": "sd of folds",
    "n_train": "training rows",
    "n_test": "test rows",
    "seconds": "time",
    "train_score": "on training rows",
}


class Study:
    """A sentence, a `table` and a `plot()`.

    `choose_k` also has `k`, and `permutation_test` has `score` and `p_value`.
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
        sheet = self._sheet()
        return self.sentence + (f"\n\n{sheet_text(sheet)}" if sheet else "")

    def _repr_html_(self) -> str:
        from ..views.html import part
        from ..views.plots.kinds import study_picture

        sheet = None if self._conclusion.kind == "importance" else self._sheet()
        picture = study_picture(self._conclusion, self._colour)
        return str(part("study", self.sentence, picture, sheet))

    def _sheet(self) -> Any:
        return (
            None
            if self._conclusion.kind in _LONG_TABLES
            else sheets.of_frame(
                self.table, headers=_HEADERS | {"score": self._conclusion.metric.label}
            )
        )


def run_study(
    board: ScoreTable,
    study: Callable[[StudyContext, Any], StudyResult],
    argument: Any,
    model: str | None,
    drive: Drive = drive,
) -> Study:
    context = StudyContext.of(board, model, drive)
    return Study(study(context, argument), model_colours(board)[context.model])
