"""Tables other than the ranking, as finished text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..common.digits import NO_VALUE, digits_for
from ..common.words import count, duration, shorten
from ..scoring.score_table import ScoreTable
from . import sentences
from .report import Row, Sheet, shown_models

_MOST_FOLDS, _MOST_FOLD_MODELS = 30, 4


def of_frame(
    frame: pd.DataFrame, most_rows: int = 30, most_columns: int = 9, headers: Mapping[str, str] = {}
) -> Sheet:
    shown = frame.iloc[:most_rows, :most_columns]
    columns = [_cells(name, column) for name, column in shown.items()]
    rest = {"row": len(frame) - most_rows, "column": frame.shape[1] - most_columns}
    hidden = " and ".join(count(n, f"more {what}") for what, n in rest.items() if n > 0)
    return Sheet(
        [shorten(str(headers.get(name, name)), 24) for name in shown.columns],
        [Row(list(cells)) for cells in zip(*columns, strict=True)],
        hidden and f"Not shown: {hidden}.",
    )


def _cells(name: Any, column: pd.Series) -> list[str]:
    if column.dtype.kind != "f":
        pairs = zip(column, column.isna(), strict=True)
        return [NO_VALUE if gap else shorten(str(value), 28) for value, gap in pairs]
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if name == "seconds":
        return [duration(value) for value in values]
    # Data that were recorded with few decimals keep them.
    for places in range(3):
        if (
            np.allclose(values, values.round(places), rtol=1e-12, equal_nan=True)
            and name != "score"
        ):
            return [f"{value:z,.{places}f}" if np.isfinite(value) else NO_VALUE for value in values]
    return list(map(digits_for(values), values))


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
    return Sheet(["fold", "train", "validate", *(shorten(m, 28) for m in models)], rows, footer)
