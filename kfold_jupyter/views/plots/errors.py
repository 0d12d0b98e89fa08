"""Plots of where one model goes wrong."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ...common.types import Array
from ...common.words import shorten, shorten_each
from ...metrics.base import Sample
from ...metrics.named import METRICS
from ...metrics.ranking import Curve, curve
from ...scoring.score_table import ScoreTable
from ..colours import INK, PAPER, model_colours
from ..confusion import confusion_counts, confusion_title
from . import style

_MOST_CURVES, _MOST_CORNERS, _MOST_POINTS = 60, 1500, 4000
_MOST_CLASSES_BY_FOLD = 4
_BINS = 10


def few_classes(board: ScoreTable) -> bool:
    return board.target.n_classes <= 4


def confusion_height(board: ScoreTable) -> float:
    return float(np.clip(1.9 + 0.28 * board.target.n_classes, 3.2, 7.2))


def confusion(ax: Axes, board: ScoreTable, model: str | None) -> None:
    """Counts of true against predicted classes, for the largest classes."""
    name, target = board.pick(model), board.target
    shown, counts, shares = confusion_counts(board, name)
    shades = LinearSegmentedColormap.from_list("", ["#F4F6F8", model_colours(board)[name]])
    ax.pcolormesh(
        *[np.arange(len(shown))] * 2, shares, cmap=shades, vmin=0, vmax=1, ec=PAPER, lw=0.5
    )
    size = float(np.clip(640 / len(shown) / (len(str(counts.max())) + 1), 4, style.FONT_SIZE))
    for row, column in np.argwhere(counts >= (len(shown) > 6)):
        ink = PAPER if shares[row, column] > 0.6 else INK
        text = f"{counts[row, column]:,}" if len(shown) <= 12 else str(counts[row, column])
        ax.text(column, row, text, ha="center", va="center", **style.plain(ink, size))
    labels = shorten_each((target.class_names[code] for code in shown), 18)
    style.frame(ax, "predicted", "actual", grid=None)
    style.name_rows(ax, labels)
    upright = max(map(len, labels)) * len(labels) > (32 if few_classes(board) else 62)
    ax.set_xticks(range(len(shown)), labels, rotation=90 * upright, **style.plain())
    style.title(ax, confusion_title(board), name)


def roc(ax: Axes, board: ScoreTable, model: str | None) -> None:
    ax.plot([0, 1], [0, 1], **style.REFERENCE_LINE)
    _curves(ax, board, board.pick(model), "roc_auc", lambda found: found.roc, "default")
    style.frame(ax, "false positive rate", "true positive rate")


def precision_recall(ax: Axes, board: ScoreTable, model: str | None) -> None:
    target = board.target
    chance = 1 / target.n_classes
    if target.positive is not None:
        chance = target.class_counts[target.positive] / len(target.values)
    ax.axhline(chance, **style.REFERENCE_LINE)
    # Steps, since a straight line between two points would promise precision that is not there.
    name = board.pick(model)
    _curves(ax, board, name, "average_precision", lambda found: found.precision_recall, "steps-pre")
    style.frame(ax, "recall", "precision")


def _curves(
    ax: Axes,
    board: ScoreTable,
    name: str,
    metric: str,
    points: Callable[[Curve], tuple[Array, Array]],
    joins: str,
) -> None:
    """A line for each fold, or the folds pooled where that would be too many."""
    target, everything = board.target, board.estimation(name).everything
    labels = range(target.n_classes) if target.positive is None else [target.positive]
    folds = np.flatnonzero(board.held[name].done)[: _MOST_CURVES // len(labels)]
    for_roc = metric == "roc_auc"
    parts = (everything.take(board.splits.span(fold)) for fold in folds)
    found = [line for part in parts for label in labels if (line := curve(part, label, for_roc))]
    each = ["fold", *(["class"] if len(labels) > 1 else [])]
    if len(labels) > _MOST_CLASSES_BY_FOLD or not found:
        sample, each = board.estimation(name).sample, each[1:]
        found = [line for label in labels[:_MOST_CURVES] if (line := curve(sample, label, for_roc))]
    for line in found:
        x, y = points(line)
        kept = np.unique(np.linspace(0, len(x) - 1, _MOST_CORNERS).round().astype(int))
        alpha = max(0.35, len(found) ** -0.4)
        colour = model_colours(board)[name]
        ax.plot(x[kept], y[kept], color=colour, alpha=alpha, linewidth=1.3, drawstyle=joins)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.03))
    score = board.estimate(name, METRICS[metric]).score
    label = METRICS[metric].label.replace("average precision", "Average precision")
    heading = label + (f" {score:.3f}" if np.isfinite(score) else "")
    if target.positive is not None:
        heading += f", for {shorten(target.class_names[target.positive], 12)}"
    lines = f"a line per {' and '.join(each)}" if each else "folds pooled"
    style.title(ax, heading, f"{shorten(name, 20)}, {lines}")


def calibration(ax: Axes, board: ScoreTable, model: str | None) -> None:
    name, positive = board.pick(model), board.target.positive
    sample = board.estimation(name).sample
    proba = sample.prediction.proba
    assert proba is not None
    labels = proba.argmax(axis=1) if positive is None else np.full(len(proba), positive)
    claimed, happened = proba[np.arange(len(proba)), labels], sample.truth == labels
    bins = np.minimum(claimed * _BINS, _BINS - 1).astype(int)
    weights = np.ones(len(bins)) if sample.weights is None else sample.weights
    totals = np.bincount(bins, weights)
    used = totals > 0
    x, y = (np.bincount(bins, v * weights)[used] / totals[used] for v in (claimed, happened))
    colour = model_colours(board)[name]
    ax.plot([0, 1], [0, 1], **style.REFERENCE_LINE)
    ax.plot(x, y, color=colour, linewidth=1.2, alpha=0.6)
    ax.scatter(x, y, 12 + 130 * totals[used] / totals.max(), colour, edgecolors=PAPER, zorder=3)
    ax.set(xlim=(-0.04, 1.04), ylim=(-0.07, 1.07))
    subject = "the predicted class" if positive is None else board.target.class_names[positive]
    style.frame(ax, f"probability given to {shorten(subject, 20)}", "share that was so")
    style.title(ax, "Calibration", f"{shorten(name, 20)}, dot size is rows")


def predicted(ax: Axes, board: ScoreTable, model: str | None) -> None:
    sample = _scatter(ax, board, model, lambda s: (s.truth, s.prediction.values), "predictions")
    ends = [sample.truth.min(), sample.truth.max()]
    ax.plot(ends, ends, **style.REFERENCE_LINE)
    style.frame(ax, f"actual {shorten(str(board.target.name or 'target'), 28)}", "predicted")


def residuals(ax: Axes, board: ScoreTable, model: str | None) -> None:
    def points(sample: Sample) -> tuple[Array, Array]:
        return sample.prediction.values, sample.truth - sample.prediction.values

    _scatter(ax, board, model, points, "residuals")
    ax.axhline(0, **style.REFERENCE_LINE)
    style.frame(
        ax, f"predicted {shorten(str(board.target.name or 'target'), 28)}", "actual − predicted"
    )


def _scatter(
    ax: Axes,
    board: ScoreTable,
    model: str | None,
    points: Callable[[Sample], tuple[Array, Array]],
    subject: str,
) -> Sample:
    name = board.pick(model)
    sample = board.estimation(name).sample
    n_points = len(sample.truth)
    if n_points > _MOST_POINTS:
        sample = sample.take(np.random.default_rng(0).choice(n_points, _MOST_POINTS, replace=False))
        subject += f", a sample of {_MOST_POINTS:,}"
    alpha = float(np.clip(12 / np.sqrt(len(sample.truth)), 0.2, 0.8))
    ax.scatter(*points(sample), 11, model_colours(board)[name], alpha=alpha, linewidths=0)
    style.number_ticks(ax.xaxis, ax.yaxis, most=5)
    style.title(ax, f"Held-out {subject}", name)
    return sample
