"""Every check, and the way to run them all."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

import numpy as np

from ..problem.problem import Problem
from ..scoring.score_table import ScoreTable
from . import (
    duplicates,
    extremes,
    fits,
    inputs,
    leaks,
    metrics,
    persistence,
    prefitted,
    settings,
    subjects,
)
from .finding import CODES, Finding

BEFORE_FITS: tuple[Callable[[Problem], Iterator[Finding]], ...] = (
    leaks.target_leak,
    leaks.telling_id,
    prefitted.prefitted,
    prefitted.target_lookup,
    duplicates.duplicate_rows,
    persistence.time_order,
    subjects.repeated_groups,
    inputs.sorted_rows,
    inputs.id_column,
    inputs.missing_target,
    inputs.rare_class,
    inputs.few_groups,
    inputs.numbers_as_text,
    inputs.serial_dates,
    inputs.spelling,
    settings.unscaled,
    settings.unweighted,
    settings.positive_class,
    settings.inner_folds,
)
AFTER_FITS: tuple[Callable[[ScoreTable], Iterator[Finding]], ...] = (
    metrics.metric_direction,
    metrics.search_direction,
    metrics.labels_for_scores,
    metrics.search_metric,
    fits.wrong_scale,
    extremes.extreme_rows,
    fits.no_better_than_baseline,
    fits.heavy_tails,
    fits.imbalance,
    fits.fit_warning,
)

# Beside its cause, a symptom would only give wrong advice.
_EXPLAINED_BY = {
    "no_better_than_baseline": ("sorted_rows", "extreme_rows", "metric_direction"),
    "heavy_tails": ("extreme_rows",),
    "wrong_scale": ("sorted_rows",),
    "extreme_rows": ("wrong_scale",),
}
# A new metric, or one more finished fold, leaves these as they are.
_known: WeakKeyDictionary[Problem, list[Finding]] = WeakKeyDictionary()


def findings(board: ScoreTable) -> list[Finding]:
    problem = board.problem
    with np.errstate(all="ignore"):  # Infinite values only make a check say nothing.
        if problem not in _known:
            _known[problem] = [found for check in BEFORE_FITS for found in check(problem)]
        found = [*_known[problem], *(found for check in AFTER_FITS for found in check(board))]
    codes = {finding.code for finding in found}
    found = [each for each in found if codes.isdisjoint(_EXPLAINED_BY.get(each.code, ()))]
    return sorted(found, key=lambda finding: CODES.index(finding.code))
