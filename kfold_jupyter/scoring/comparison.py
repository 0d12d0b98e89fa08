"""Is the leader really better? Paired tests, and the optimism of picking the best of many."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from ..common.types import Array
from ..folds.splits import Splits
from ..metrics.base import Metric, Response, Sample, Shape
from ..models.naming import BASELINE
from .estimate import Estimate, mean_of
from .intervals import Z_SQUARED, Uncertainty, uncertainty
from .score_table import ScoreTable

WORSE, BETTER, UNDECIDED = "worse", "better", "can't tell"
MANY_MODELS = 5
_LEVEL = 0.05
_MOST_BLOCKS = 1000
_DRAWS, _FEWEST_DRAWS = 300, 20
_DIRECT_BUDGET, _MOST_DIRECT_ROWS = 1_000_000, 20_000


@dataclass(frozen=True)
class Contrast:
    """The leader against one other model. A positive gap favours the leader."""

    model: str
    gap: float
    low: float
    high: float
    p_value: float
    verdict: str


def compare(board: ScoreTable) -> list[Contrast]:
    metric = board.ranking_metric
    if board.best is None or not board.complete:
        return []
    leader = board.estimate(board.best, metric)
    rows = []
    for name in [*board.contenders[1:], BASELINE]:
        other = board.estimate(name, metric)
        gap = metric.merit(leader.score) - metric.merit(other.score)
        if np.isnan(gap) or (name == BASELINE and not board.has_fair_baseline):
            continue
        uncertain = paired_uncertainty(leader, other, metric, board.splits)
        rows.append((name, gap + 0.0, uncertain.half_width, _p_value(gap, uncertain, leader.score)))
    adjusted = holm(np.array([row[3] for row in rows]))
    return [
        Contrast(name, gap, gap - h, gap + h, p, _verdict(gap, p))
        for (name, gap, h, _), p in zip(rows, adjusted.tolist(), strict=True)
    ]


def _verdict(gap: float, p_value: float) -> str:
    """Only the baseline can be better than the leader."""
    return (WORSE if gap > 0 else BETTER) if p_value < _LEVEL else UNDECIDED


def gains(one: Estimate, other: Estimate, metric: Metric) -> Array:
    """How much better the one is than the other, in each fold."""
    ours, theirs = (metric.sign_at(each.score) * each.values for each in (one, other))
    return np.asarray(ours - theirs)


def paired_uncertainty(
    one: Estimate, other: Estimate, metric: Metric, splits: Splits
) -> Uncertainty:
    with np.errstate(invalid="ignore"):
        uncertain = uncertainty(gains(one, other, metric), splits)
    if metric.shape not in (Shape.UNIT, Shape.SIGNED) or np.isnan(uncertain.error):
        return uncertain
    # Folds that happen to agree exactly do not make the gap certain.
    floor = Z_SQUARED / (max(one.trials, other.trials) + Z_SQUARED) / uncertain.critical
    floor *= 2 if metric.shape is Shape.SIGNED else 1
    return Uncertainty(max(uncertain.error, floor), uncertain.freedom)


def _p_value(gap: float, uncertain: Uncertainty, score: float) -> float:
    if abs(gap) <= 1e-10 * abs(score):
        return 1.0  # Rounding, as between a shortcut and a plain fit of the same model.
    return (
        float(2 * stdtr(uncertain.freedom, -abs(gap) / uncertain.error))
        if uncertain.error > 0
        else np.nan
    )


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def corrected_score(board: ScoreTable) -> float | None:
    """The leader's score less the luck of being picked (BBC-CV), from five models up.

    Each draw picks a winner on resampled rows and scores it on the rows left out. The leader
    is scored on the same rows, and only the difference is kept, which removes most of the noise.
    The survivors of a race were picked already, so there it uses the folds that all models ran.
    """
    metric = board.ranking_metric
    if (
        len(board.entrants) < MANY_MODELS
        or not board.best
        or metric.needs is Response.MODEL
        or not board.complete
    ):
        return None
    generator = np.random.default_rng(board.problem.options.seed)
    n_folds = min(int(board.held[name].done.sum()) for name in board.entrants)
    data, tested = board.data, board.splits.tested[: board.splits.bounds[n_folds]]
    units = tested if data.groups is None else data.groups[tested]
    units = np.unique(units, return_inverse=True)[1]
    n_blocks = min(int(units.max()) + 1, _MOST_BLOCKS)
    blocks = (generator.permutation(int(units.max()) + 1) % n_blocks)[units]
    samples = [board.estimation(name).sample.take(slice(len(tested))) for name in board.entrants]
    # Luck falls with the square root of the rows, which scales an answer from some of them back.
    n_draws, shrink = _DRAWS, np.sqrt(n_folds / len(board.splits))
    if not metric.tally:
        # Each draw is now a pass over the rows, so a large table lends only some of its blocks.
        n_kept = int(
            np.clip(n_blocks * _MOST_DIRECT_ROWS / len(tested), min(n_blocks, 50), n_blocks)
        )
        kept = np.flatnonzero(blocks < n_kept)
        samples, blocks = [sample.take(kept) for sample in samples], blocks[kept]
        shrink, n_blocks = shrink * np.sqrt(n_kept / n_blocks), n_kept
        work = len(samples) * (len(blocks) + 2000)
        n_draws = int(np.clip(_DIRECT_BUDGET / work, _FEWEST_DRAWS, _DRAWS))
    if n_folds < len(board.splits):
        whole = np.ones((1, n_blocks))
        merits = [metric.merit(block_scores(metric, each, blocks, whole)[0]) for each in samples]
        samples.insert(0, samples.pop(int(np.nan_to_num(merits, nan=-np.inf).argmax())))
    drawn = generator.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), n_draws)
    inside = np.array([block_scores(metric, sample, blocks, drawn) for sample in samples])
    winners = np.nan_to_num(metric.merit(inside), nan=-np.inf).argmax(axis=0)
    losses = np.zeros(n_draws)
    for winner in set(winners.tolist()) - {0}:
        left_out = drawn[winners == winner] == 0
        ours, theirs = (
            block_scores(metric, samples[each], blocks, left_out) for each in (0, winner)
        )
        losses[winners == winner] = metric.merit(ours) - metric.merit(theirs)
    optimism = shrink * max(0.0, float(np.nan_to_num(mean_of(losses))))
    score = board.estimate(board.contenders[0], metric).score
    return float(score - metric.sign_at(score) * optimism)


def block_scores(metric: Metric, sample: Sample, blocks: Array, draws: Array) -> Array:
    """The score for each draw, which says how many times each block of rows counts."""
    if metric.tally:
        tallies = metric.tally(sample, blocks, draws.shape[1])
        return metric.from_tallies(draws.astype(float) @ tallies, sample.target)
    scores = np.full(len(draws), np.nan)
    for number, draw in enumerate(draws.astype(int)):
        with suppress(Exception):  # A draw may lack a class.
            scores[number] = metric.score(
                sample.take(np.repeat(np.arange(len(blocks)), draw[blocks]))
            )
    return scores
