"""Tables other than the ranking, as finished text."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.digits import NO_VALUE, digits_for
from ..common.words import count, duration, shorten_each
from ..data.dataset import LeftOut
from ..scoring import frames
from ..scoring.score_table import ScoreTable
from ..studies.study import StudyResult
from . import sentences
from .report import Row, Sheet, shown_models

_MOST_FOLDS, _MOST_FOLD_MODELS = 30, 4
# For these, the plot says all that the rows would.
_LONG_STUDIES = ("versus_holdout", "permutation_test")
_STUDY_HEADERS = {
    "reshuffle_std": "sd of reshuffles",
    "fold_std": "sd of folds",
    "n_train": "training rows",
    "n_test": "test rows",
    "seconds": "time",
    "train_score": "on training rows",
}


def of_frame(
    frame: pd.DataFrame, most_rows: int = 30, most_columns: int = 9, headers: Mapping[str, str] = {}
) -> Sheet:
    shown = frame.iloc[:most_rows, :most_columns]
    columns = [_cells(name, column) for name, column in shown.items()]
    rest = {"row": len(frame) - most_rows, "column": frame.shape[1] - most_columns}
    hidden = " and ".join(count(n, f"more {what}") for what, n in rest.items() if n > 0)
    return Sheet(
        shorten_each((headers.get(name, name) for name in shown.columns), 24),
        [Row(list(cells)) for cells in zip(*columns, strict=True)],
        hidden and f"Not shown: {hidden}.",
    )


def _cells(name: Any, column: pd.Series) -> list[str]:
    if column.dtype.kind != "f":
        pairs = zip(shorten_each(column, 28), column.isna(), strict=True)
        return [NO_VALUE if is_missing else text for text, is_missing in pairs]
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if name == "seconds":
        return [duration(value) for value in values]
    # Data that were recorded with few decimals keep them.
    for places in range(3):
        if (
            np.allclose(values, values.round(places), rtol=1e-12, equal_nan=True)
            and name != "score"
        ):
            # Up to four digits go without a comma, since they may be a year.
            form = f"z{',' * bool((abs(values) >= 1e4).any())}.{places}f"
            return [format(value, form) if np.isfinite(value) else NO_VALUE for value in values]
    return list(map(digits_for(values), values))


def of_study(study: StudyResult) -> Sheet | None:
    if study.kind in _LONG_STUDIES:
        return None
    sheet = of_frame(study.table, headers=_STUDY_HEADERS | {"score": study.metric.label})
    advised = str(study.figures.get("k"))
    rows = [
        replace(row, note="advised", leads=True) if row.cells[0] == advised else row
        for row in sheet.rows
    ]
    return replace(sheet, rows=rows) if study.kind == "choose_k" else sheet


def of_worst_rows(board: ScoreTable, model: str) -> Sheet:
    """Under the labels of the user's index, and without the target a second time."""
    worst, target = frames.worst_rows(board, 10, model), board.target
    if board.data.left_out.get(target.name) is LeftOut.TARGET:
        worst = worst.drop(columns=worst.columns[4:].intersection([target.name]))
    label = str(worst.index.name or "index") if board.data.given.named else "row"
    worst = worst.reset_index(drop=True).assign(row=list(map(str, worst.index)))
    headers = {"row": label, "y_true": "actual", "y_pred": "predicted"}
    sheet = of_frame(worst, most_columns=12, headers=headers)
    notes = ["Each row has its usual prediction over the repeats."] * (board.splits.repeats > 1)
    if target.n_classes and board.estimation(model).sample.prediction.proba is not None:
        notes.append("The error is the probability given to other classes than the actual one.")
    return replace(sheet, footer=" ".join([*notes, sheet.footer]).strip())


def of_folds(board: ScoreTable) -> Sheet:
    splits, metric = board.splits, board.ranking_metric
    write, models = sentences.writer(board, metric), shown_models(board)[:_MOST_FOLD_MODELS]
    rows = [
        Row(
            [
                splits.fold_name(fold),
                f"{splits.n_train[fold]:,}",
                f"{splits.n_test[fold]:,}",
                *(write(board.estimate(name, metric).folds[fold]) for name in models),
            ]
        )
        for fold in range(min(len(splits), _MOST_FOLDS))
    ]
    cut = len(splits) > _MOST_FOLDS or len(board.models) > len(models)
    footer = f"The scores are {metric.label} in each fold." + (
        " The rest are in .scores." if cut else ""
    )
    return Sheet(["fold", "train", "validate", *shorten_each(models, 28)], rows, footer)
