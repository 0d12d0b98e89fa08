"""Findings about a metric that may not measure what the user thinks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from ..common.sklearn_compat import is_search, scorer_parts
from ..common.words import listing
from ..metrics.base import Metric, Response
from ..metrics.named import METRICS, scorer_name
from ..models.introspect import parts_of
from ..scoring.frames import tuned_metric
from ..scoring.score_table import ScoreTable
from .finding import Finding

# Each of these puts models in the same order as the other.
_NOT_IN_SKLEARN = {"gini": "roc_auc", "wape": "neg_mean_absolute_error"}
_SAME_ORDER = {
    "neg_root_mean_squared_error": "r2",
    "neg_mean_squared_error": "r2",
    "neg_root_mean_squared_log_error": "neg_mean_squared_log_error",
    "recall_macro": "balanced_accuracy",
}
_FEWEST_FITS = 5


def labels_for_scores(board: ScoreTable) -> Iterator[Finding]:
    for metric in board.asked:
        if metric.fed_labels:
            yield Finding(
                "labels_for_scores",
                None,
                f"{metric.label} is made for probabilities or scores, but gets predicted labels, "
                "so it understates every model.",
                f"Pass {metric.as_scorer(scores=True)}.",
                {"metric": "roc_auc"} if metric.name == "roc_auc_score" else {},
            )


def metric_direction(board: ScoreTable) -> Iterator[Finding]:
    """A scorer states its direction, so it is believed, but its values may say otherwise."""
    metric = board.ranking_metric
    if metric.contradicted:
        advice = f"Pass {metric.as_scorer(flipped=True)}."
    elif metric.needs is Response.MODEL and _rises_with_error(board, metric):
        advice = "Return its negative, as scikit-learn's scorers do for errors."
    else:
        return
    yield Finding(
        "metric_direction",
        None,
        f"{metric.label} is ranked as if {metric.direction.value}, but worse predictions do "
        "better on it, so the worst model leads.",
        advice,
    )


def _rises_with_error(board: ScoreTable, metric: Metric) -> bool:
    usual = METRICS["accuracy" if board.target.n_classes else "mae"]
    values = np.hstack(
        [[board.estimate(name, each).folds for each in (metric, usual)] for name in board.models]
    )
    theirs, ours = values[:, np.isfinite(values).all(axis=0)]
    if len(ours) < _FEWEST_FITS or not (ours.std() and theirs.std()):
        return False
    correlation = -usual.sign * np.corrcoef(theirs, ours)[0, 1]
    return bool(correlation > max(0.7, 1 - len(ours) / 100))


def search_direction(board: ScoreTable) -> Iterator[Finding]:
    for name, search in _searches(board):
        parts = scorer_parts(getattr(search, "scoring", None))
        if parts and parts.sign > 0 and (theirs := tuned_metric(search, board.target)).sign < 0:
            yield Finding(
                "metric_direction",
                None,
                f"{name} looks for the highest {theirs.label}, and so picks its worst settings.",
                "Give its make_scorer greater_is_better=False.",
            )


def search_metric(board: ScoreTable) -> Iterator[Finding]:
    ours, wanted = board.ranking_metric, ""
    if ours.needs is Response.MODEL:
        return  # It may well be the search's own score.
    if not ours.is_own:
        wanted = scorer_name(_NOT_IN_SKLEARN.get(ours.scorer, ours.scorer), board.target)
    others: dict[str, dict[str, None]] = {}
    for name, search in _searches(board):
        if not (theirs := tuned_metric(search, board.target)).is_own:
            tuned = scorer_name(theirs.scorer, board.target)
            if _SAME_ORDER.get(tuned, tuned) != _SAME_ORDER.get(wanted, wanted):
                others.setdefault(theirs.label, {})[name] = None
    for label, names in others.items():
        yield Finding(
            "search_metric",
            None,
            f"{listing(names, 3)} {'tunes' if len(names) == 1 else 'tune'} for {label}, but the "
            f"models are ranked by {ours.label}, for which other settings may be best.",
            f"Give the search scoring={wanted!r}."
            if wanted in get_scorer_names()
            else f"Give the search scoring={ours.as_scorer()}.",
        )


def _searches(board: ScoreTable) -> Iterator[tuple[str, Any]]:
    for plan in board.problem.plans:
        yield from ((plan.name, part) for part in parts_of(plan.spec.model) if is_search(part))
