"""A result in words."""

from collections.abc import Callable
from os import PathLike

import numpy as np

from ..common.digits import digits_for
from ..common.types import CLASSIFICATION, REGRESSION
from ..common.words import count, listing, shorten, show
from ..data.dataset import LeftOut
from ..metrics.base import Metric, Response, Shape
from ..models.naming import BASELINE
from ..scoring.comparison import BETTER, WORSE, Contrast
from ..scoring.score_table import ScoreTable
from .names import Names

_LONGEST_RIVAL = 60


def writer(board: ScoreTable, metric: Metric) -> Callable[[float], str]:
    """The digits for one metric, set by the top model."""
    if metric.shape in (Shape.UNIT, Shape.SIGNED, Shape.EXPLAINED):
        return digits_for([0.5])
    scores = [board.estimate(name, metric).score for name in board.ranking]
    size = next((score for score in scores if np.isfinite(score)), 1.0)
    return digits_for([max(abs(size), 1e-4 * np.nan_to_num(abs(scores[-1])))])


def verdict(board: ScoreTable, contrasts: list[Contrast]) -> str:
    """The leader's score, and which models it beats."""
    if not board.complete:
        return (
            f"Partial figures from {board.n_finished:,} of {board.n_fits:,} fits. There is no "
            "verdict until every fold is done."
        )
    if board.best is None:
        return "No model has a score from every fold, so there is no leader."
    metric = board.ranking_metric
    found, write = board.estimate(board.best, metric), writer(board, metric)
    figure = f"{metric.label} {write(found.score)}"
    if np.isfinite(found.low):
        figure += f" ({write(found.low)} to {write(found.high)})"
    leader = board.problem.plan(board.best).spec.title
    parts = [f"{leader} {'leads with' if len(board.models) > 1 else 'has'} {figure}."]
    if metric is not board.metric:
        reason = board.estimate(board.best).reason
        parts.append(f"No model has {board.metric.label} ({reason}).")

    def names(keep: Callable[[Contrast], bool], joiner: str) -> str:
        chosen = [each.model for each in contrasts if keep(each)]
        others = [name for name in chosen if name != BASELINE]
        is_brief = len(others) <= 3 and all(len(name) <= _LONGEST_RIVAL for name in others)
        others = others if is_brief else [count(len(others), "other model")]
        return listing([*others, *(["the baseline"] if BASELINE in chosen else [])], 5, joiner)

    if unclear := names(lambda each: each.verdict != WORSE and each.gap >= 0, "or"):
        parts.append(f"These data can't tell it from {unclear}.")
    if beaten := names(lambda each: each.verdict == WORSE, "and"):
        parts.append(f"It beats {beaten}.")
    if board.dropped:
        by = board.held[board.dropped[0]].dropped_on
        why = "" if by == metric.label else f", judged by {by}"
        parts.append(
            f"The race dropped {len(board.dropped):,} of {len(board.models):,} models{why}."
        )
    for ahead in (each for each in contrasts if each.gap < 0):
        parts.append(
            "The baseline does better."
            if ahead.verdict == BETTER
            else "The baseline is ahead, but these data can't tell the two apart."
        )
    return " ".join(parts)


def rows_tested(board: ScoreTable) -> str:
    tested, rows = board.splits.n_tested, count(len(board.data), "row")
    return rows if tested == len(board.data) else f"{tested:,} of {rows} tested"


def subject(board: ScoreTable, names: Names) -> str:
    """The target and the table, as far as they have names."""
    data = board.data
    is_column = data.left_out.get(data.target.name) is LeftOut.TARGET and data.given.named
    target = data.target.name if is_column or not names.target else names.target
    if not names.target and data.left_out.get(target) is LeftOut.TARGET_SOURCE:
        target = f"a target made from {target}"
    table = names.title or names.data
    parts = (("y" if table else "") if target is None else target, table)
    return " in ".join(shorten(text, 60) for part in parts if (text := str(part)))


def settings(board: ScoreTable, names: Names) -> str:
    data, target, options = board.data, board.target, board.problem.options
    sizes = [target.task, rows_tested(board), features(board)]
    if target.n_classes:
        sizes.append(f"{target.n_classes:,} classes")
    parts = [subject(board, names), ", ".join(sizes), f"{board.splits.title}, seed {options.seed}"]
    if target.positive is not None:
        parts.append(f"positive class {show(target.labels(target.positive))}")
    if data.n_groups:
        parts.append(count(data.n_groups, "group"))
    if data.weights is not None:
        parts.append("weighted")
    return " · ".join(filter(None, parts))


def remarks(board: ScoreTable, corrected: float | None) -> list[str]:
    """What a reader should know before trusting the table."""
    data, metric = board.data, board.ranking_metric
    found = [_guessed_task(board), board.splits.remark]
    if data.namesake is not None:
        found.append(
            f"y is named {show(data.namesake)}, but does not follow from that column row by row, "
            "so the column is a feature."
        )
    found += [
        f"{show(name)} is the source of the target, so it is not a feature."
        for name, reason in data.left_out.items()
        if reason is LeftOut.TARGET_SOURCE
    ]
    unstored = [plan.name for plan in board.problem.plans if not plan.library_only]
    if any(metric.needs is Response.MODEL for metric in board.asked):
        unstored = board.models
    if unstored and isinstance(board.problem.options.cache, str | PathLike):
        found.append(
            f"The cache's folder keeps no fit that runs your own code: {listing(unstored, 3)}."
        )
    if corrected is not None:
        found.append(
            f"The best of {len(board.entrants)} can look better than it is. Corrected for being "
            f"picked, its {metric.label} is {writer(board, metric)(corrected)}."
        )
    return [remark for remark in found if remark]


def repeats_would_help(board: ScoreTable, contrasts: list[Contrast]) -> bool:
    options = board.problem.options
    close = any(each.verdict != WORSE and each.model != BASELINE for each in contrasts)
    return close and options.repeats == 1 and not options.fixed_by


def failures(board: ScoreTable) -> list[str]:
    return [
        f"{name} failed in {len(failed):,} of {len(board.splits):,} folds. "
        + shorten(" ".join(next(iter(failed.values())).error.split()), 400)
        for name in board.models
        if (failed := board.held[name].failures)
    ]


def _guessed_task(board: ScoreTable) -> str:
    target = board.target
    if not target.guessed:
        return ""
    taken, other = "a quantity", CLASSIFICATION
    if target.n_classes:
        taken, other = f"{target.n_classes} classes", REGRESSION
    return f"The target's whole numbers are taken as {taken}. To change that: --task {other}."


def features(board: ScoreTable) -> str:
    """A cell that derives its own features may read any of the columns."""
    widest = max(board.problem.plans, key=lambda plan: len(plan.columns))
    is_unsure = getattr(widest.model, "columns", ()) is None
    return ("up to " if is_unsure else "") + count(len(widest.columns), "feature")
