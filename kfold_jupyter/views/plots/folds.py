"""The fold map: which rows train and which validate in each round."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from ...common.types import Array
from ...scoring.score_table import ScoreTable
from ..colours import MUTED, PALETTE, PAPER
from . import style

MOST_ROUNDS = 20
_COLUMNS = 1000
_MOST_CLASSES = 6
_TRAIN, _VALIDATE = "#D5DCE4", "#1F3A5F"
_CLASS_COLOURS = (*PALETTE[4:6], *PALETTE[2:4], PALETTE[8], MUTED)


def height(board: ScoreTable) -> float:
    rounds = min(len(board.splits), MOST_ROUNDS)
    return max(1.2 + 0.24 * rounds, 1.3 + 0.19 * min(board.target.n_classes, _MOST_CLASSES))


def folds(ax: Axes, board: ScoreTable, model: str | None) -> None:
    """Which rows train and which validate in each round."""
    splits, n_rows = board.splits, len(board.data)
    rounds = range(min(len(splits), MOST_ROUNDS))
    rows, arrangement = _arranged(board)
    # Each column shows one row. Averaging many rows would blur every round to the same grey.
    rows = rows[np.linspace(0, n_rows - 1, min(n_rows, _COLUMNS)).round().astype(int)]
    colours = np.array([to_rgb(colour) for colour in (PAPER, _TRAIN, _VALIDATE)])
    roles = np.zeros((len(rounds), len(rows)), dtype=int)
    for fold in rounds:
        role = np.zeros(n_rows, dtype=np.int8)
        role[splits.train(fold)], role[splits.test(fold)] = 1, 2
        roles[fold] = role[rows]
    extent = (0, n_rows, len(rounds) - 0.5, -0.5)
    ax.imshow(colours[roles], aspect="auto", interpolation="nearest", extent=extent)
    ax.hlines(np.arange(len(rounds) + 1) - 0.5, 0, n_rows, colors=PAPER, linewidth=4)
    for fold in rounds:
        ax.text(
            n_rows * 1.11,
            fold,
            f"{splits.n_test[fold]:,}",
            ha="right",
            va="center",
            **style.plain(),
        )
    ax.text(n_rows * 1.11, -0.65, "size", ha="right", va="bottom", **style.plain(MUTED))
    handles, labels = [Patch(color=_TRAIN), Patch(color=_VALIDATE)], ["train", "validate"]
    if board.target.n_classes:
        for colour, label in zip(_CLASS_COLOURS, _class_mix(ax, board, rounds), strict=False):
            handles.append(Patch(color=colour))
            labels.append(label)
    shown = f", first {len(rounds)} of {len(splits):,} rounds" if len(rounds) < len(splits) else ""
    style.frame(ax, f"rows, {arrangement}", "round", grid=None)
    style.name_rows(ax, [splits.fold_name(fold) for fold in rounds])
    ax.set_ylim(len(rounds) - 0.5, -1.4)
    ax.set_xlim(0, n_rows * (1.32 if board.target.n_classes else 1.12))
    ticks = np.unique(np.linspace(0, n_rows, 5).round().astype(int))
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.text(0, -0.65, f"{splits.title}{shown}", va="bottom", **style.plain(MUTED))
    style.legend(ax, handles, labels)


def _arranged(board: ScoreTable) -> tuple[Array, str]:
    splits, n_rows = board.splits, len(board.data)
    if splits.times is not None:
        return np.argsort(splits.times, kind="stable"), "in time order"
    if n_rows <= _COLUMNS / 2 or not splits.partition:
        return np.arange(n_rows), "in table order"
    return splits.tested[:n_rows], "sorted by fold"


def _class_mix(ax: Axes, board: ScoreTable, rounds: range) -> list[str]:
    target, n_rows = board.target, len(board.data)
    labels, slot = [target.class_names[c] for c in target.order], np.argsort(target.order)
    if target.n_classes > _MOST_CLASSES:
        common = np.argsort(-target.class_counts, kind="stable")[: _MOST_CLASSES - 1]
        labels = [target.class_names[code] for code in common]
        labels.append(f"{target.n_classes - len(common)} others")
        slot = np.full(target.n_classes, len(common))
        slot[common] = np.arange(len(common))
    tests = (slot[target.values[board.splits.test(fold)]] for fold in rounds)
    shares = np.array([np.bincount(test, minlength=len(labels)) / len(test) for test in tests])
    widths = 0.18 * n_rows * shares
    starts = 1.14 * n_rows + widths.cumsum(axis=1) - widths
    for place, colour in enumerate(_CLASS_COLOURS[: len(labels)]):
        ax.barh(rounds, widths[:, place], 0.74, starts[:, place], color=colour, linewidth=0)
    ax.text(1.14 * n_rows, -0.65, "class mix", va="bottom", **style.plain(MUTED))
    return labels
