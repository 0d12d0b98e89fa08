"""Every check, and the way to run them all."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from ..problem.problem import Problem
from ..scoring.score_table import ScoreTable
from . import fits, inputs, leaks, settings, subjects
from .finding import CODES, Finding

BEFORE_FITS: tuple[Callable[[Problem], Iterator[Finding]], ...] = (
    leaks.target_leak,
    leaks.telling_id,
    leaks.duplicate_rows,
    leaks.time_order,
    subjects.repeated_groups,
    inputs.id_column,
    inputs.missing_target,
    inputs.rare_class,
    inputs.few_groups,
    inputs.numbers_as_text,
    inputs.spelling,
    settings.unscaled,
    settings.unweighted,
    settings.positive_class,
    settings.inner_folds,
)
AFTER_FITS: tuple[Callable[[ScoreTable], Iterator[Finding]], ...] = (
    fits.wrong_scale,
    fits.no_better_than_baseline,
    fits.heavy_tails,
    fits.imbalance,
    fits.fit_warning,
)

# A new metric, or one more finished fold, leaves these as they are.
_known: WeakKeyDictionary[Problem, list[Finding]] = WeakKeyDictionary()


def findings(board: ScoreTable) -> list[Finding]:
    problem = board.problem
    if problem not in _known:
        _known[problem] = [found for check in BEFORE_FITS for found in check(problem)]
    found = [*_known[problem], *(found for check in AFTER_FITS for found in check(board))]
    return sorted(found, key=lambda finding: CODES.index(finding.code))
