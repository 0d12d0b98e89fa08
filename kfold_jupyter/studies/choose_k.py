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
    if ks is None:
        ks = usual_ks(context)
    elif isinstance(ks, str) or not isinstance(ks, Iterable) or not (ks := list(ks)):
        raise InputError(f"ks={show(ks)} is not valid. Pass a list such as [5, 10, 'loo'].")
    rows = []
    for k, splits in [(k, context.folds(k, _repeats(context, k))) for k in ks]:
        found, seconds = context.estimate(splits)
        spread = found.repeats.std(ddof=1) if splits.repeats > 1 else np.nan
        sizes = [round(size.mean()) for size in (splits.n_train, splits.n_test)]
        rows.append((k, found.score, spread, found.std, *sizes, seconds / splits.repeats))
    columns = ["k", "score", "reshuffle_std", "fold_std", "n_train", "n_test", "seconds"]
    k, repeats, reason = _recommend(context)
    sentence = f"Use k = {k}{f' with {repeats} repeats' if repeats > 1 else ''}: {reason}."
    table = pd.DataFrame(rows, columns=columns)
    return StudyResult("choose_k", sentence, table, context.metric, {"k": k, "repeats": repeats})


def usual_ks(context: StudyContext) -> list[int | str]:
    most = context.most_folds
    ks: list[int | str] = [*sorted({_recommend(context)[0], *(k for k in _USUAL_KS if k <= most)})]
    return [*ks, "loo"] if most not in ks and _leave_one_out_is_cheap(context, most) else ks


def n_fits(context: StudyContext, ks: list[int | str]) -> int:
    return sum(context.most_folds if k == "loo" else int(k) * _repeats(context, k) for k in ks)


def _repeats(context: StudyContext, k: Any) -> int:
    if k == "loo" or not context.reshuffles:
        return 1
    return 5 if context.fit_seconds < 0.1 else 3


def _leave_one_out_is_cheap(context: StudyContext, most: int) -> bool:
    if most > MOST_FITS:
        return False
    if context.fit_seconds * most < _CHEAP_SECONDS and most <= 2000:
        return True
    run = Run(replace(context.problem, splits=context.folds("loo")))
    return run.pending[context.model] * max(context.fit_seconds, 0.002) < _CHEAP_SECONDS


def _recommend(context: StudyContext) -> tuple[int, int, str]:
    """k, repeats and why. From the rows, the rarest class and the fit time, never the score."""
    data = context.problem.data
    most, limit = Structure.of(data).most_folds()
    rarest = int(data.target.class_counts.min()) if data.target.n_classes else len(data)
    fit = duration(context.fit_seconds).replace("<", "under ")
    k = default_k(Structure.of(data), stratify=True)[0]
    if k == most < USUAL_K:
        return k, 1, f"there are only {limit}, so each gets a fold of its own"
    if k < USUAL_K:
        rows = count(rarest, "row")
        return k, 1, f"the rarest class has {rows}, and more folds would leave more without it"
    if context.fit_seconds > _SLOW_FIT_SECONDS:
        return (
            5,
            1,
            f"a fit takes {fit}, and five folds are about as accurate as ten in half the time",
        )
    if len(data) >= _LARGE:
        return 5, 1, f"with {len(data):,} rows, each of five folds is already a precise test"
    if len(data) < _SMALL and context.reshuffles:
        return 10, 5, f"{len(data):,} rows are few, so the shuffle matters, and a fit takes {fit}"
    return 10, 1, f"{len(data):,} rows fill ten folds well, a fit takes {fit}, and more gain little"
