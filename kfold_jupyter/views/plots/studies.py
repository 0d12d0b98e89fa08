"""A plot for each kind of study."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from ...studies.study import StudyResult
from ..colours import INK, MUTED, PAPER
from . import style
from .scores import rows_height

_MOST_COLUMNS = 20


def choose_k(ax: Axes, study: StudyResult, colour: str) -> None:
    table, places = study.table, np.arange(len(study.table))
    score = table["score"].to_numpy()
    handles = []
    for column, width, alpha in (("fold_std", 16, 0.16), ("reshuffle_std", 5, 0.9)):
        reach = table[column].where(table["n_test"] > 1).to_numpy()
        lines = ax.vlines(
            places, score - reach, score + reach, colour, linewidth=width, alpha=alpha
        )
        handles += ax.plot([], [], color=colour, alpha=alpha, linewidth=min(width, 9))
        lines.set_zorder(2)
    dots = ax.scatter(places, score, 30, INK, marker="D", edgecolors=PAPER, zorder=4)
    ax.set_xticks(places, [str(k) for k in table["k"]])
    ax.set_xlim(-0.5, len(places) - 0.5)
    style.frame(ax, "k", study.metric.label, grid="y")
    style.number_ticks(ax.yaxis)
    style.legend(ax, [dots, *handles], ["estimate", "± sd of folds", "± sd of reshuffles"])


def versus_holdout(ax: Axes, study: StudyResult, colour: str) -> None:
    methods = list(study.table.groupby("method", sort=False))
    for row, ((_, rows), shade) in enumerate(zip(methods, (MUTED, colour), strict=True)):
        offsets = np.linspace(-0.25, 0.25, len(rows))
        ax.scatter(rows["score"], row + offsets, 26, shade, alpha=0.8, edgecolors=PAPER, lw=0.4)
    style.frame(ax, f"{study.metric.label}, a dot for each try", grid="x")
    style.name_rows(ax, [method for method, _ in methods])
    style.number_ticks(ax.xaxis)


def learning_curve(ax: Axes, study: StudyResult, colour: str) -> None:
    table = study.table
    sizes = table["n_train"]
    band = ax.fill_between(sizes, table["low"], table["high"], color=colour, alpha=0.16, lw=0)
    (held_out,) = ax.plot(sizes, table["score"], "o-", color=colour, markersize=4)
    (training,) = ax.plot(sizes, table["train_score"], "o--", color=MUTED, markersize=3, lw=1)
    style.frame(ax, "training rows", study.metric.label)
    style.number_ticks(ax.xaxis, ax.yaxis)
    style.legend(ax, [held_out, band, training], ["held-out rows", "95% interval", "training rows"])


def importance(ax: Axes, study: StudyResult, colour: str) -> None:
    top = study.table.head(_MOST_COLUMNS)
    style.bars(ax, range(len(top)), top[["importance", "low", "high"]].to_numpy().T, colour)
    ax.axvline(0, color=INK, linewidth=1)
    style.frame(ax, f"harm to {study.metric.label} from shuffling, with its 95% interval", grid="x")
    style.name_rows(ax, top["column"].tolist())
    style.number_ticks(ax.xaxis)


def permutation_test(ax: Axes, study: StudyResult, colour: str) -> None:
    by_chance, score = study.table["score"].dropna(), study.figures["score"]
    low, high = np.percentile(np.append(by_chance, score), [0, 100])
    edges = np.linspace(low, max(high, low + 1e-6 * (abs(low) + 1e-6)), 51)
    shuffled = ax.stairs(np.histogram(by_chance, edges)[0], edges, fill=True, color="#AEB6C0")
    real = ax.axvline(score, color=colour, linewidth=2.2)
    style.frame(ax, study.metric.label, "shuffles", grid="y")
    style.number_ticks(ax.xaxis, ax.yaxis)
    style.legend(ax, [shuffled, real], ["shuffled targets", "real target"])


STUDY_PLOTS: dict[str, Callable[[Axes, StudyResult, str], None]] = {
    draw.__name__: draw
    for draw in (choose_k, versus_holdout, learning_curve, importance, permutation_test)
}


def study_height(study: StudyResult) -> float:
    if study.kind == "importance":
        return rows_height(min(len(study.table), _MOST_COLUMNS))
    return 1.9 if study.kind == "versus_holdout" else 2.7
