"""A result in words."""

import re
from collections.abc import Callable
from importlib.metadata import version
from os import PathLike
from typing import Any

import numpy as np

from ..common.digits import digits_for
from ..common.types import CLASSIFICATION, REGRESSION
from ..common.words import count, listing, shorten, show
from ..data.dataset import LeftOut
from ..metrics.base import Metric, Response, Shape
from ..models.inner_folds import splits_inside
from ..models.naming import BASELINE, estimator_name
from ..preparation.plan import Treatment
from ..scoring import frames
from ..scoring.comparison import BETTER, WORSE, Contrast
from ..scoring.score_table import ScoreTable
from .names import Names

_MOST_REMARKS_OF_A_KIND = 3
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
    sizes = [target.task, rows_tested(board), _features(board)]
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


def details(board: ScoreTable) -> list[str]:
    found = [*_treatment(board), _inner_folds(board), *_tuning(board)[:_MOST_REMARKS_OF_A_KIND]]
    if shortcuts := sorted({name for held in board.held.values() for name in held.shortcuts}):
        noun = "shortcuts" if len(shortcuts) > 1 else "shortcut"
        found.append(f"Exact {noun}: {listing(shortcuts)}.")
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


def _treatment(board: ScoreTable) -> list[str]:
    """What was done to which column."""
    plans = board.problem.plans
    done = {action.value: names for action, names in _actions(board).items()}
    for name, reason in board.data.left_out.items():
        if reason is not LeftOut.TARGET and not any(name in plan.columns for plan in plans):
            done.setdefault(f"left out ({reason})", []).append(name)
    lines = [
        f"{action[0].upper()}{action[1:]}: {listing(map(show, names), 8)}."
        for action, names in done.items()
    ]
    prepared = [plan for plan in plans if plan.preparation.is_needed]
    if scaled := [plan.name for plan in prepared if plan.preparation.scaled]:
        lines.append(f"Numbers are scaled for {listing(scaled)}.")
    if tailed := [plan.name for plan in prepared if plan.preparation.tails]:
        lines.append(f"Beside other columns, numbers past 3 sd get their own slope in {tailed[0]}.")
    if seeded := [plan.name for plan in plans if plan.seeded]:
        lines.append(
            f"Unseeded parts of {listing(seeded)} follow seed {board.problem.options.seed}."
        )
    if prepared := [plan for plan in prepared if plan.preparation.encoder is not None]:
        who = (
            ""
            if len(prepared) == len(board.models)
            else f" for {listing(c.name for c in prepared)}"
        )
        lines.append(f"Preparation{who} is learnt inside each fold, from its training rows.")
    return lines


def methods(board: ScoreTable) -> str:
    """A paragraph for a paper."""
    data, metric, options = board.data, board.ranking_metric, board.problem.options
    what = (
        f"{board.target.n_classes}-class classification" if board.target.n_classes else "regression"
    )
    target = "the target" if board.target.name is None else show(board.target.name)
    parts = [
        f"We evaluated {listing(_with_estimators(board), 10)} for {what} of {target} on "
        f"{count(len(data), 'row')} and {_features(board)}, by "
        f"cross-validation ({board.splits.title}, seed {options.seed}), with the same folds for "
        "every model."
    ]
    if missing := len(data.given) - len(data):
        parts.append(f"We left out {count(missing, 'row')} without a target.")
    if board.splits.n_tested < len(data):
        parts.append(f"The folds tested {board.splits.n_tested:,} of these rows.")
    if data.n_groups:
        parts.append(
            f"The rows of each of {data.n_groups:,} groups stayed on one side of every split."
        )
    if data.weights is not None:
        parts.append("Rows were weighted.")
    if any(plan.preparation.encoder is not None for plan in board.problem.plans):
        parts.append("Imputation and encoding were fitted on the training rows of each fold.")
    how = (
        "averaged over folds"
        if metric.averages_over(board.splits)
        else "computed over all held-out predictions"
    )
    if board.target.positive is not None:
        how += f", with {show(board.target.labels(board.target.positive))} as the positive class"
    guard = " and widened to at least the Wilson interval" if metric.trials else ""
    parts.append(
        f"The metric was {metric.label}, {how}. 95% intervals follow Nadeau and Bengio's "
        f"corrected t with {count(board.splits.k - 1, 'degree')} of freedom, shaped to the "
        f"metric's range{guard}. The leading model was compared with each other model by the "
        "paired form of that test, with Holm's adjustment."
    )
    if board.dropped:
        parts.append(
            f"The models were raced: {len(board.dropped):,} of {len(board.models):,} were dropped "
            "before the last fold, by a one-sided paired test against the leader at the 5% level."
        )
    if not board.complete:
        parts.append(f"The run was stopped after {board.n_finished:,} of {board.n_fits:,} fits.")
    packages = ("kfold-jupyter", "scikit-learn", "numpy", "pandas")
    parts.append(f"Software: {listing(f'{name} {version(name)}' for name in packages)}.")
    return " ".join(parts)


def _guessed_task(board: ScoreTable) -> str:
    target = board.target
    if not target.guessed:
        return ""
    taken, other = "a quantity", CLASSIFICATION
    if target.n_classes:
        taken, other = f"{target.n_classes} classes", REGRESSION
    return f"The target's whole numbers are taken as {taken}. To change that: --task {other}."


def _with_estimators(board: ScoreTable) -> list[str]:
    """Each model's name, with its estimator's where the name does not give that."""
    grids: dict[str, list[str]] = {}
    for plan in board.problem.plans:
        kind = "" if plan.is_function else estimator_name(plan.predictor)
        named = re.sub("(Classifier|Regressor)$", "", kind) in plan.name
        if plan.spec.key and not named:
            grids.setdefault(kind, []).append(plan.name)
        else:
            grids[plan.name if named else f"{plan.name} ({kind})"] = []
    return [
        f"{kind} ({'; '.join(names[:9] + ['…'] * (len(names) > 9))})" if names else kind
        for kind, names in grids.items()
    ]


def _features(board: ScoreTable) -> str:
    """A cell that derives its own features may read any of the columns."""
    widest = max(board.problem.plans, key=lambda plan: len(plan.columns))
    is_unsure = getattr(widest.model, "columns", ()) is None
    return ("up to " if is_unsure else "") + count(len(widest.columns), "feature")


def _actions(board: ScoreTable) -> dict[Treatment, list[Any]]:
    found: dict[Treatment, dict[Any, None]] = {}
    for plan in board.problem.plans:
        for name, action in plan.preparation.actions.items():
            found.setdefault(action, {})[name] = None
    return {action: list(names) for action, names in found.items()}


def _inner_folds(board: ScoreTable) -> str:
    plans = board.problem.plans
    names = [p.name for p in plans if p.training.has_inner_folds and splits_inside(p.model)]
    rules = {"keep groups whole": board.data.groups, "follow time": board.data.times}
    kept = listing(rule for rule, values in rules.items() if values is not None)
    return f"The inner folds of {listing(names)} {kept} too." if names else ""


def _tuning(board: ScoreTable) -> list[str]:
    if not any(held.tuning for held in board.held.values()):
        return []
    lines = []
    for name, rows in frames.tuning(board).groupby("model", sort=False):
        votes = [f"{x} in {count(n, 'fold')}" for x, n in rows["chosen"].value_counts().items()]
        line = f"{name} chose {listing(votes, 4)}."
        claimed, held_out = rows["search_score"].mean(), rows["held_out_score"].mean()
        if np.isfinite(claimed - held_out):
            metric, write = frames.search_metric(board, str(name)), digits_for([held_out])
            excess = metric.sign * (claimed - held_out)
            line += (
                f" Its own best {metric.label} averaged {write(claimed)} against {write(held_out)} "
                "on held-out rows"
            )
            shows = excess > 0 and write(excess) != write(0.0)
            line += f": overstated by {write(excess)}." if shows else "."
        lines.append(line)
    return lines
