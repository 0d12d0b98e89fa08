"""What each k costs and how steady it is."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.words import count, duration, show
from ..engine.run import Run
from ..folds.make import MOST_FITS, USUAL_K, Structure, default_k
from .study import StudyContext, StudyResult

_USUAL_KS = (2, 3, 5, 10, 20)
_CHEAP_SECONDS = 3.0
_SLOW_FIT_SECONDS = 3.0
_SMALL, _LARGE = 300, 100_000


def choose_k(context: StudyContext, ks: Any) -> StudyResult:
    most = Structure.of(context.problem.data).most_folds()[0]
    if ks is None:
        ks = [k for k in _USUAL_KS if k <= most]
        if most not in ks and _leave_one_out_is_cheap(context, most):
            ks.append("loo")
    elif isinstance(ks, str) or not isinstance(ks, Iterable) or not (ks := list(ks)):
        raise InputError(f"ks={show(ks)} is not valid. Pass a list such as [5, 10, 'loo'].")
    repeats = (5 if context.fit_seconds < 0.1 else 3) if context.reshuffles else 1
    rows = []
    for k, splits in [(k, context.folds(k, 1 if k == "loo" else repeats)) for k in ks]:
        found, seconds = context.estimate(splits)
        spread = found.repeats.std(ddof=1) if splits.repeats > 1 else np.nan
        sizes = [round(size.mean()) for size in (splits.n_train, splits.n_test)]
        rows.append((k, found.score, spread, found.std, *sizes, seconds / splits.repeats))
    columns = ["k", "score", "reshuffle_std", "fold_std", "n_train", "n_test", "seconds"]
    k, reason = _recommend(context)
    table = pd.DataFrame(rows, columns=columns)
    return StudyResult("choose_k", f"Use k = {k}{reason}.", table, context.metric, {"k": k})


def _leave_one_out_is_cheap(context: StudyContext, most: int) -> bool:
    if most > MOST_FITS:
        return False
    if context.fit_seconds * most < _CHEAP_SECONDS and most <= 2000:
        return True
    run = Run(replace(context.problem, splits=context.folds("loo")))
    return run.pending[context.model] * max(context.fit_seconds, 0.002) < _CHEAP_SECONDS


def _recommend(context: StudyContext) -> tuple[int, str]:
    """From the data's size, its rarest class and the fit time. Never from the score."""
    data = context.problem.data
    most, limit = Structure.of(data).most_folds()
    rarest = int(data.target.class_counts.min()) if data.target.n_classes else len(data)
    fit = duration(context.fit_seconds).replace("<", "under ")
    k = default_k(Structure.of(data), stratify=True)[0]
    if k == most < USUAL_K:
        return k, f": there are only {limit}, so each gets a fold of its own"
    if k < USUAL_K:
        return k, (
            f": the rarest class has {count(rarest, 'row')}, and more folds would leave more of "
            "them without it"
        )
    if context.fit_seconds > _SLOW_FIT_SECONDS:
        return (
            5,
            f": a fit takes {fit}, and five folds are about as accurate as ten in half the time",
        )
    if len(data) >= _LARGE:
        return 5, f": with {len(data):,} rows, each of five folds is already a precise test"
    if len(data) < _SMALL and context.reshuffles:
        return 10, (
            f" with 5 repeats: {len(data):,} rows are few, so the shuffle matters, and a fit takes "
            f"{fit}"
        )
    return 10, f": {len(data):,} rows fill ten folds well, a fit takes {fit}, and more gain little"
