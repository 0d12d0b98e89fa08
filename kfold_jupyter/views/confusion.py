"""Counts of actual against predicted classes, for the plot and for the table."""

from dataclasses import dataclass

import numpy as np

from ..common.types import Array
from ..common.words import shorten_each
from ..scoring.score_table import ScoreTable
from .colours import model_colours

MOST_CLASSES = 40


@dataclass(frozen=True)
class Confusion:
    title: str
    labels: list[str]
    cells: list[list[tuple[int, float]]]  # Each count, and its share of the actual class.
    colour: str

    @classmethod
    def of(cls, board: ScoreTable, model: str) -> "Confusion":
        shown, counts, shares = confusion_counts(board, model)
        labels = shorten_each((board.target.class_names[code] for code in shown), 28)
        pairs = zip(counts.tolist(), shares.tolist(), strict=True)
        cells = [list(zip(*pair, strict=True)) for pair in pairs]
        return cls(confusion_title(board), labels, cells, model_colours(board)[model])


def confusion_counts(board: ScoreTable, model: str) -> tuple[Array, Array, Array]:
    """The codes of the largest classes in their order, their counts, and each row's shares."""
    target, sample = board.target, board.estimation(model).sample
    cells = sample.truth * target.n_classes + sample.prediction.values
    counts = np.bincount(cells, minlength=target.n_classes**2).reshape(target.n_classes, -1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    largest = np.argsort(-target.class_counts, kind="stable")[:MOST_CLASSES]
    shown = target.order[np.isin(target.order, largest)]
    return shown, counts[np.ix_(shown, shown)], shares[np.ix_(shown, shown)]


def confusion_title(board: ScoreTable) -> str:
    repeats = f", {board.splits.repeats} repeats" if board.splits.repeats > 1 else ""
    cut = f", {MOST_CLASSES} largest classes" if board.target.n_classes > MOST_CLASSES else ""
    return f"Held-out counts{repeats}{cut}"
