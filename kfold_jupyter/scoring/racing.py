"""Which models cannot catch up with the leader in the folds that are left."""

import numpy as np
from scipy.special import stdtrit

from ..common.types import Array
from ..engine.held_out import HeldOut
from ..metrics.base import Metric, Response
from ..problem.problem import Problem
from .comparison import block_scores
from .intervals import jackknife
from .score_table import ScoreTable

_BLOCKS, _FEWEST_ROWS = 30, 30
_CONFIDENCE = 0.95


def hopeless(
    problem: Problem, metrics: list[Metric], held: dict[str, HeldOut], n_folds: int
) -> tuple[list[str], str]:
    """Those whose paired gap is too large for its standard error, and the metric's label."""
    board = ScoreTable(problem, held, metrics)
    metric, splits = board.ranking_metric, problem.splits
    merits = {name: metric.merit(board.estimate(name, metric).score) for name in held}
    names = [name for name in held if np.isfinite(merits[name])]
    if len(names) < 2 or splits.bounds[n_folds] < _FEWEST_ROWS:
        return [], metric.label
    leader = max(names, key=merits.__getitem__)
    parts = _parts(board, names, metric, n_folds)
    # Only the folds that are left can still change the ranking.
    room = np.sqrt(1 - n_folds / len(splits))

    def is_hopeless(name: str) -> bool:
        with np.errstate(invalid="ignore"):
            gaps = parts[leader] - parts[name]
        if len(gaps := gaps[np.isfinite(gaps)]) < 2:
            return False
        error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        margin = stdtrit(len(gaps) - 1, _CONFIDENCE) * error * room
        return bool(merits[leader] - merits[name] > margin + 1e-10 * abs(merits[leader]))

    return list(filter(is_hopeless, names)), metric.label


def _parts(board: ScoreTable, names: list[str], metric: Metric, n_folds: int) -> dict[str, Array]:
    """Each model's merit on parts of the rows that are near enough independent.

    These are blocks of rows or groups. Under time, or without predictions, they are the folds.
    """
    data, splits = board.data, board.splits
    if metric.needs is Response.MODEL or data.times is not None:
        found = {name: board.estimate(name, metric) for name in names}
        return {name: metric.sign_at(e.score) * e.folds[:n_folds] for name, e in found.items()}
    rows = splits.tested[: splits.bounds[n_folds]]
    units = np.unique(rows if data.groups is None else data.groups[rows], return_inverse=True)[1]
    n_blocks = min(_BLOCKS, int(units.max()) + 1)
    without_each = 1 - np.eye(n_blocks + 1, n_blocks, -1)  # The first draw leaves out nothing.
    parts = {}
    for name in names:
        scores = block_scores(metric, board.estimation(name).sample, units % n_blocks, without_each)
        parts[name] = metric.sign_at(scores[0]) * jackknife(scores[0], scores[1:], n_blocks)
    return parts
