"""Findings about the predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..common.words import count, listing, show
from ..metrics.named import METRICS
from ..models.naming import BASELINE
from ..scoring.comparison import paired_uncertainty
from ..scoring.score_table import ScoreTable
from .extremes import index_labels
from .finding import Finding

_TAIL_SHARE, _TAIL_BURDEN = 0.01, 0.5
_CLEAR_GAIN = 2.5  # Standard errors.


def wrong_scale(board: ScoreTable) -> Iterator[Finding]:
    if board.target.n_classes:
        return
    for name in board.contenders:
        sample = board.estimation(name).sample
        truth, guess = sample.truth, sample.prediction.values
        if np.mean((truth - guess) ** 2) < truth.var() or not guess.std():
            continue
        usual, theirs = (np.percentile(part, [10, 90]) for part in (truth, guess))
        ratio = np.ptp(theirs) / np.ptp(usual) if np.ptp(usual) else 1.0
        apart = theirs[1] < usual[0] or theirs[0] > usual[1]
        stretched = not 1 / 3 < ratio < 3
        ranks = [part[:20_000].argsort().argsort() for part in (truth, guess)]
        follows = np.corrcoef(ranks[0], ranks[1])[0, 1] > max(0.3, 3 / np.sqrt(len(truth)))
        # Under time folds a model may simply lag behind a trend, so more is asked.
        lagging = board.splits.times is not None and 0.02 < ratio < 50
        if sum([apart, stretched, bool(follows)]) >= 2 and not lagging:
            yield Finding(
                "wrong_scale",
                board.target.name,
                f"{name} predicts about {theirs[0]:.3g} to {theirs[1]:.3g}, but the target runs "
                f"from {usual[0]:.3g} to {usual[1]:.3g}.",
                "Undo any log or scaling of the target before returning predictions.",
            )


def no_better_than_baseline(board: ScoreTable) -> Iterator[Finding]:
    if not (board.complete and board.best and board.has_fair_baseline):
        return
    metric = board.ranking_metric
    leader, baseline = (board.estimate(name, metric) for name in (board.best, BASELINE))
    gap = metric.merit(leader.score) - metric.merit(baseline.score)
    uncertain = paired_uncertainty(leader, baseline, metric, board.splits)
    # Milder than the verdict: few folds or many rivals are no reason for an alarm.
    if gap <= 0 or gap < min(uncertain.critical, _CLEAR_GAIN) * uncertain.error:
        how = "is not clearly better than" if gap > 0 else "does no better than"
        yield Finding(
            "no_better_than_baseline",
            None,
            f"{board.best} {how} the baseline, which ignores the features.",
            _advice_on_weak_model(board, board.best),
        )


def _advice_on_weak_model(board: ScoreTable, name: str) -> str:
    is_own = board.target.n_classes == 2 and board.problem.plan(name).is_function
    if is_own and board.estimate(name, METRICS["roc_auc"]).high < 0.5:
        last = show(board.target.labels(1))
        return f"Its ranking is reversed. A lone probability must be that of {last}."
    return "Look for more telling features, or more rows."


def heavy_tails(board: ScoreTable) -> Iterator[Finding]:
    if board.metric.name not in ("r2", "rmse", "mse") or not board.best or len(board.data) < 50:
        return
    sample = board.estimation(board.best).sample
    squares = (sample.truth - sample.prediction.values) ** 2
    worst = max(1, int(_TAIL_SHARE * len(board.data)))
    tail = np.partition(squares, -worst * board.splits.repeats)[-worst * board.splits.repeats :]
    if squares.mean() > 1e-12 * sample.truth.var() and tail.sum() > _TAIL_BURDEN * squares.sum():
        verb = "causes" if worst == 1 else "cause"
        rows = pd.unique(board.splits.tested[np.argsort(-squares)])[:worst]
        labels = index_labels(board.data, rows)
        yield Finding(
            "heavy_tails",
            board.target.name,
            f"Just {count(worst, 'row')} of {len(board.data):,} (index {labels}) {verb} "
            f"{tail.sum() / squares.sum():.0%} of the squared error, so "
            f"{board.metric.label} is unsteady and its interval may be too narrow.",
            change={"metric": "mae"},
        )


def imbalance(board: ScoreTable) -> Iterator[Finding]:
    target = board.target
    if not target.imbalanced or board.metric.name != "accuracy":
        return
    counts = target.class_counts
    rarest = show(target.labels(counts.argmin()))
    message = (
        f"Only {100 * counts.min() / counts.sum():.2g}% of rows are {rarest}. Always guessing the "
        f"commonest class has accuracy {counts.max() / counts.sum():.3f}."
    )
    yield Finding("imbalance", target.name, message, change={"metric": "balanced_accuracy"})


def fit_warning(board: ScoreTable) -> Iterator[Finding]:
    # Warnings that differ only in their figures are one warning.
    heard: dict[str, tuple[str, dict[str, int]]] = {}
    for name in board.models:
        for text, times in board.held[name].warnings.items():
            _, models = heard.setdefault("".join(c for c in text if c.isalpha()), (text, {}))
            models[name] = models.get(name, 0) + times
    for text, models in heard.values():
        converging = text.startswith("ConvergenceWarning")
        yield Finding(
            "fit_warning",
            None,
            f"{listing(models, 3)} warned in {count(sum(models.values()), 'fit')}: {text}",
            "Scale the features, or raise max_iter." if converging else "",
        )
