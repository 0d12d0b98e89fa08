"""How much one train/test split depends on luck, beside k-fold."""

import numpy as np
import pandas as pd

from ..common.checks import require_count
from ..common.digits import digits_for
from ..common.types import Array
from ..folds.splits import Splits
from .study import StudyContext, StudyResult

SINGLE = "single split"
_HOLDOUT_K = 5


def versus_holdout(context: StudyContext, n: int) -> StudyResult:
    """The scores of n single splits beside those of n k-fold runs."""
    require_count("n", n, 2)
    k, ks = _sizes(context)
    if context.reshuffles:
        # The first fold of each 5-fold reshuffle is an 80/20 split that respects groups.
        many = context.folds(min(_HOLDOUT_K, context.most_folds), n)
        tests = [many.test(fold) for fold in range(0, len(many), many.k)]
        singles = context.estimate(Splits.of(many.n_rows, tests, partition=False))[0].folds
        label, folded = f"{k}-fold", context.estimate(context.folds(k, n))[0].repeats
        luck = f"Over {n} shuffles"
    else:
        # Ordered rows cannot be reshuffled. What varies is the place of the cut, or k.
        singles = context.estimate(context.folds(k))[0].folds
        label = "k-fold"
        folded = np.array([context.estimate(context.folds(each))[0].score for each in ks])
        luck = f"Over {k} places for the cut, and k from {ks[0]} to {ks[-1]}"
    methods = [SINGLE] * len(singles) + [label] * len(folded)
    table = pd.DataFrame({"method": methods, "score": np.concatenate([singles, folded])})
    spread = table.groupby("method")["score"].std()
    sentence = (
        f"{luck}, a single split gives {context.model} {context.metric.label} {_span(singles)}; "
        f"{label} gives {_span(folded)}"
    )
    if spread[label] > 1e-9 * spread[SINGLE] and spread[SINGLE] > 1.5 * spread[label]:
        sentence += f", which is {spread[SINGLE] / spread[label]:.0f} times as steady"
    return StudyResult("versus_holdout", f"{sentence}.", table, context.metric)


def n_fits(context: StudyContext, n: int) -> int:
    k, ks = _sizes(context)
    return n + n * k if context.reshuffles else k + sum(ks)


def _sizes(context: StudyContext) -> tuple[int, range]:
    """The k to compare with, and those near it."""
    most, own = context.most_folds, context.problem.splits.k
    k = max(2, min(own if own <= 20 else 10, most))
    return k, range(max(2, min(k - 2, most - 4)), min(most, k + 2) + 1)


def _span(scores: Array) -> str:
    scores = scores[np.isfinite(scores)]
    write = digits_for(scores)
    return f"{write(scores.min())} to {write(scores.max())}" if len(scores) else "no defined score"
