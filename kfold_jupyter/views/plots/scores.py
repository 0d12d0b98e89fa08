"""Plots that set models side by side."""

from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...common.words import shorten_each
from ...models.naming import BASELINE, settings_text, value_text
from ...scoring.comparison import compare
from ...scoring.score_table import ScoreTable
from ..colours import INK, MUTED, PALETTE, PAPER, model_colours
from ..report import MOST_MODELS_SHOWN, shown_models, tells_direction
from ..sentences import writer
from . import style

_MOST_DOTS = 100
_GOLDEN = 0.618034


def rows_height(n_rows: int) -> float:
    return 0.85 + n_rows * (0.38 if n_rows <= 6 else max(0.2, 2.3 / n_rows))


def plotted_models(board: ScoreTable) -> list[str]:
    """A dropped model's score is from other folds, and would mislead beside the rest."""
    return [name for name in shown_models(board) if name not in board.dropped]


def scores(ax: Axes, board: ScoreTable, model: str | None) -> None:
    metric, colours = board.ranking_metric, model_colours(board)
    names = [model] if model else plotted_models(board)
    found = [board.estimate(name, metric) for name in names]
    ends = np.array([[e.score, e.low, e.high] for e in found]).T
    style.bars(ax, range(len(names)), ends, [colours[name] for name in names])
    x, y, shades = [], [], []
    # A fold of one row says nothing on its own.
    for row, estimate in enumerate([] if board.splits.leaves_one_out else found):
        folds = np.flatnonzero(np.isfinite(estimate.folds))
        folds = folds[:: -(-len(folds) // _MOST_DOTS) or 1]
        x += estimate.folds[folds].tolist()
        y += (row + ((folds * _GOLDEN + 0.25) % 1 - 0.5) * 0.56).tolist()
        shades += [colours[names[row]]] * len(folds)
    ax.scatter(x, y, 20, shades or None, alpha=0.8, edgecolors=PAPER, linewidths=0.4, zorder=3)
    heading = metric.label + (f" ({metric.direction.value})" if tells_direction(metric) else "")
    key = "◆ score    bar: 95% interval" + ("    ● one fold" if x else "")
    parting = "\n" if style.is_narrow(ax) else " " * 6
    style.frame(ax, heading + parting + key if board.complete else f"{heading}, partial", grid="x")
    style.name_rows(ax, names)
    style.number_ticks(ax.xaxis)
    _baseline(ax, board, np.append(ends, x))


def _baseline(ax: Axes, board: ScoreTable, drawn: Any) -> None:
    """Mark the baseline's score, or point to it if it lies off the axis."""
    metric = board.ranking_metric
    reference = board.estimate(BASELINE, metric).score
    drawn = drawn[np.isfinite(drawn)]
    if not len(drawn):
        drawn = np.nan_to_num([reference])
    low, high = drawn.min(), drawn.max()
    span = max(high - low, 0.02 * abs(high)) or 1.0
    label, place, side = f"baseline {writer(board, metric)(reference)}", np.nan, "center"
    # A distant baseline would squeeze the folds into one blot, so an arrow points to it.
    if reference < low - 2 * span:
        label, place, side = f"← {label}", 0, "left"
    elif reference > high + 2 * span:
        label, place, side = f"{label} →", 1, "right"
    elif np.isfinite(reference):
        low, high = min(low, reference), max(high, reference)
        span = max(span, high - low)
        place = (reference - low + 0.05 * span) / (high - low + 0.1 * span)
        side = "left" if place < 0.15 else "right" if place > 0.85 else "center"
    ax.set_xlim(low - 0.05 * span, high + 0.05 * span)
    if np.isfinite(place):
        ax.axvline(reference, zorder=1, **style.REFERENCE_LINE)
        ax.text(
            place, 1.02, label, ha=side, va="bottom", transform=ax.transAxes, **style.plain(MUTED)
        )


def comparison(ax: Axes, board: ScoreTable, model: str | None) -> None:
    contrasts, colours = compare(board)[:MOST_MODELS_SHOWN], model_colours(board)
    ends = np.array([[each.gap, each.low, each.high] for each in contrasts]).T
    style.bars(ax, range(len(contrasts)), ends, [colours[each.model] for each in contrasts])
    ax.axvline(0, color=INK, linewidth=1)
    for row, each in enumerate(contrasts):
        odds = "p < 0.001" if each.p_value < 0.001 else f"p = {each.p_value:.2g}"
        text = each.verdict + (f", {odds}" if np.isfinite(each.p_value) else "")
        ax.text(1.02, row, text, va="center", transform=ax.get_yaxis_transform(), **style.plain())
    style.frame(ax, f"gap in {board.ranking_metric.label}, with its 95% interval", grid="x")
    style.title(ax, f"The lead of {board.best}")
    style.name_rows(ax, [each.model for each in contrasts], 28)
    style.number_ticks(ax.xaxis)


def grid(ax: Axes, board: ScoreTable, model: str | None) -> None:
    """The parameter with the most values runs along x, with a line for each mix of the others."""
    metric = board.ranking_metric
    points = {c.name: c.spec.settings for c in board.problem.plans if c.spec.settings}
    own_name = {plan.name: str(plan.spec.key) for plan in board.problem.plans}
    values: dict[str, dict[str, Any]] = {}
    for settings in points.values():
        for key, value in settings.items():
            values.setdefault(key, {})[repr(value)] = value
    along = max(values, key=lambda key: len(values[key]))
    levels = list(values[along].values())
    numeric = all(isinstance(v, Real) and not isinstance(v, bool) for v in levels)
    place = dict(zip(values[along], levels if numeric else range(len(levels)), strict=True))
    lines: dict[str, list[tuple[float, float, float, float]]] = {}
    for name, settings in points.items():
        if along in settings:
            rest = {key: value for key, value in settings.items() if key != along}
            family = name.removesuffix(own_name[name]) + settings_text(rest, 6)
            found = board.estimate(name, metric)
            point = (place[repr(settings[along])], found.score, found.low, found.high)
            lines.setdefault(family.strip(), []).append(point)
    handles = []
    if len(lines) > max(len(PALETTE), len(points) / 2):  # Random draws share no other setting.
        x, score, low, high = np.array([point for line in lines.values() for point in line]).T
        ax.vlines(x, low, high, PALETTE[0], alpha=0.2)
        ax.scatter(x, score, 16, PALETTE[0])
        lines = {}
    for colour, line in zip(PALETTE, lines.values(), strict=False):
        x, score, low, high = np.array(sorted(line), dtype=float).T
        ax.fill_between(x, low, high, color=colour, alpha=0.16 / len(lines) ** 0.5, linewidth=0)
        handles += ax.plot(x, score, "o-", color=colour, markersize=4, linewidth=1.5)
    style.frame(ax, along.rpartition("__")[2], metric.label)
    style.title(ax, f"{metric.label} with its 95% interval")
    style.number_ticks(ax.yaxis)
    if not numeric:
        ax.set_xticks(
            range(len(levels)),
            shorten_each((value_text(v, 9) for v in levels), 24),
            **style.plain(MUTED),
        )
    elif min(levels) > 0 and max(levels) / min(levels) >= 100:
        ax.set_xscale("log")
        ax.minorticks_off()
    if len(lines) > 1:
        style.legend(ax, handles, list(lines)[: len(handles)])
