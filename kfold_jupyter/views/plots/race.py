"""Who dropped out of a race, and when."""

from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ...scoring.score_table import ScoreTable
from ..colours import MUTED, model_colours
from . import style

_MOST_NAMED, _MOST_POINTS = 5, 20


def race(ax: Axes, board: ScoreTable, model: str | None) -> None:
    metric, colours = board.ranking_metric, model_colours(board)
    step = -(-len(board.splits) // _MOST_POINTS)

    lead = cache(partial(board.merit_over, board.entrants[0]))
    named: dict[str, Any] = {}
    ends = []
    for name in board.entrants:
        ran = int(board.held[name].done.sum())
        counts = [*range(step, ran, step), ran]
        gaps = [board.merit_over(name, n) - lead(n) for n in counts]
        is_out = name in board.dropped
        look = (
            {"color": MUTED, "alpha": 0.35, "lw": 0.8}
            if is_out
            else {"color": colours[name], "zorder": 3}
        )
        drawn = ax.plot(counts, gaps, **look)  # type: ignore[arg-type]
        ends += [(counts[-1], gaps[-1])] if is_out else []
        if not is_out and len(named) < _MOST_NAMED:
            named[name] = drawn[0]
    x, y = np.transpose(ends)
    crosses = ax.scatter(x, y, 18, MUTED, marker="x", linewidths=1, zorder=2)
    # One hopeless model would flatten all the others.
    lowest = np.nanquantile(y, 0.2)
    top = max(np.nanmax(line.get_ydata()) for line in ax.lines)
    if lowest < 0 and 2 * lowest > ax.get_ylim()[0]:
        ax.set_ylim(2 * lowest, top - 0.1 * lowest)
    style.frame(ax, "folds run", f"{metric.label} against the winner", grid="y")
    style.title(ax, "The race")
    style.number_ticks(ax.yaxis)
    ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    style.legend(ax, [*named.values(), crosses], [*named, "dropped"])
