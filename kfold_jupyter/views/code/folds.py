"""The lines that make `splits`, and the inner folds of searches."""

from contextlib import suppress

from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from ...common.checks import is_whole
from ...engine.training import USUAL_INNER_K, inner_k, tunes_by_folds
from ...folds.make import Structure
from ...models.introspect import last_step
from ...models.plan import FitPlan
from .script import Script
from .source import UnwritableError

_MOST_LITERAL_ROWS = 30_000
_TIME_SPLITS = '''
def time_splits(times, k, gap):
    """Test on k blocks of the later half of the distinct times, and train on the past."""
    rank = np.unique(times, return_inverse=True)[1]
    later = np.arange((rank.max() + 1) // 2, rank.max() + 1)
    blocks = np.array_split(later, min(k, len(later)))
    return [(np.flatnonzero(rank < b[0] - gap), np.flatnonzero(np.isin(rank, b))) for b in blocks]


'''


def splits_section(script: Script) -> str:
    splits, data, source = script.board.splits, script.data, script.source
    helper = _TIME_SPLITS * (data.times is not None)
    if splits.cutoffs is not None:
        return f"{helper}splits = time_splits(row_times, {splits.k}, {script.options.gap})"
    if splits.splitter is not None and not data.groups_by_duplicates:
        with suppress(UnwritableError):
            groups = ", row_groups" * (data.groups is not None)
            return (
                f"{helper}splitter = {source.value(splits.splitter)}\n"
                f"splits = list(splitter.split(features, target{groups}))"
            )
    folds = range(len(splits))
    if len(splits.tested) + sum(splits.n_train) * bool(splits.trains) > _MOST_LITERAL_ROWS:
        script.expects.append("splits (set it to the result's .splits)")
        renumber = "splits = [[(np.cumsum(keep) - 1)[rows] for rows in pair] for pair in splits]"
        return helper + renumber * bool(script.keep)
    if splits.trains:
        pairs = [(splits.train(fold), splits.test(fold)) for fold in folds]
        return f"{helper}splits = {source.value(pairs)}"
    return (
        f"{helper}tests = {source.value([splits.test(fold) for fold in folds])}\n"
        "splits = [(np.setdiff1d(np.arange(len(target)), test), test) for test in tests]"
    )


def inner_folds(script: Script, plan: FitPlan) -> str:
    """For a search under groups or time, an expression for its folds on the training `rows`."""
    data, tuner = script.data, last_step(plan.model)
    if (data.groups is None and data.times is None) or not tunes_by_folds(tuner):
        return ""
    if data.groups_by_duplicates:
        raise UnwritableError("inner folds that keep duplicates together")
    splitter = tuner.cv
    if splitter is None or is_whole(splitter):
        if data.times is not None:
            return (
                f"time_splits(row_times[rows], {splitter or USUAL_INNER_K}, {script.options.gap})"
            )
        k = inner_k(tuner, Structure.of(data).take(script.board.splits.train(0)))
        kind = StratifiedGroupKFold if is_classifier(tuner) else GroupKFold
        splitter = kind(k, shuffle=True, random_state=script.options.seed)
    elif data.groups is None or "Group" not in type(splitter).__name__:
        return ""
    return f"list({script.source.value(splitter)}.split(rows, target[rows], row_groups[rows]))"
