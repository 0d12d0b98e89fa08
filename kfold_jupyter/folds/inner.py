"""Folds inside a model, which keep groups whole and times in order."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, check_cv

from ..common.standalone import standalone
from .timed import block_splits, new_group_time_splits, time_splits

# scikit-learn's stratified group splitter loops in Python over every group and fold.
MOST_GROUP_TRIALS = 20_000
USUAL_INNER_K, MOST_INNER_K = 5, 10


def group_splits(groups: Any, classes: Any, k: int, seed: int) -> list[Any]:
    k = min(k, n_groups := len(np.unique(groups)))
    if (
        classes is not None
        and n_groups * k <= MOST_GROUP_TRIALS
        and np.bincount(classes).max() >= k
    ):
        stratified = StratifiedGroupKFold(k, shuffle=True, random_state=seed)
        splits = list(stratified.split(groups, classes, groups))
        if all(len(test) for _, test in splits):
            return splits
    return list(GroupKFold(k, shuffle=True, random_state=seed).split(groups, groups=groups))


def _made_splits(
    classes: Any, groups: Any, times: Any, k: int, partition: bool, seed: int, gap: int
) -> list[Any]:
    """About k folds. With `partition`, each row is tested exactly once."""
    grouped, timed = (part is not None and (part != part[0]).any() for part in (groups, times))
    if not (grouped or timed):  # One group or one time leaves nothing to keep apart.
        rows = groups if times is None else times
        return list(KFold(min(k, len(rows)), shuffle=True, random_state=seed).split(rows))
    if grouped and (partition or not timed):
        return group_splits(groups, classes, k, seed)
    if grouped:
        splits = new_group_time_splits(times, groups, k, gap)
    else:
        splits = block_splits(times, k, gap) if partition else time_splits(times, k, gap)
    if not (splits := [(train, test) for train, test in splits if len(train) and len(test)]):
        raise ValueError("Too few times are left for the model's inner folds. Use a lower gap.")
    return splits


def _keeps_apart(splits: list[Any], groups: Any, times: Any, partition: bool) -> bool:
    """Whether the folds of a model's own splitter will do."""
    n_rows = len(groups if times is None else times)
    for train, test in splits:
        if not (len(train) and len(test)) or max(np.max(train), np.max(test)) >= n_rows:
            return False
        if groups is not None and np.isin(groups[test], groups[train]).any():
            return False
        if times is not None and times[train].max() >= times[test].min():
            return False
    tested = np.sort(np.concatenate([test for _, test in splits]))
    return not partition or np.array_equal(tested, np.arange(n_rows))


def inner_folds(
    cv: Any, y: Any, groups: Any, times: Any, stratify: bool, partition: bool, seed: int, gap: int
) -> list[Any]:
    """The folds of `cv` if they respect the groups and times, or else about as many that do."""
    groups, times = (
        None if v is None else np.unique(v, return_inverse=True)[1] for v in (groups, times)
    )
    classes = np.unique(y, return_inverse=True)[1] if stratify else None
    if isinstance(cv, float):  # The share of a single test set.
        return _made_splits(classes, groups, times, max(2, round(1 / cv)), False, seed, gap)[-1:]
    k = int(cv) if isinstance(cv, int | np.integer) else USUAL_INNER_K
    if hasattr(cv, "split") or isinstance(cv, list | tuple):
        # scikit-learn's splitters warn of groups that they do not use.
        uses_groups = "Group" in type(cv).__name__ or not type(cv).__module__.startswith("sklearn.")
        with suppress(ValueError):  # Such as a group splitter under time.
            own = list(check_cv(cv).split(y, y, groups if uses_groups else None))
            if _keeps_apart(own, groups, times, partition):
                return own
            k = min(max(2, len(own)), MOST_INNER_K)
    return _made_splits(classes, groups, times, k, partition, seed, gap)


@standalone
class InnerFolds:
    """A splitter with folds for each set of rows that its model may be fitted on.

    A model inside a stack or a search is fitted on several sets, and is not told which rows those
    are. Their number tells, or failing that their targets, which may have been recoded or rescaled.
    """

    shuffle = False

    def __init__(self, cases: list[tuple[Any, list[Any]]], classify: bool) -> None:
        self.cases, self.classify = cases, classify

    def __repr__(self) -> str:
        return f"InnerFolds({self.get_n_splits()})"

    def __deepcopy__(self, memo: Any) -> "InnerFolds":
        return self

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.cases[0][1] if X is None else list(self.split(X, y)))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Any]:
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        found = [(known, splits) for known, splits in self.cases if len(known) == n_rows]
        if len(found) > 1:
            found = [(known, splits) for known, splits in found if self._follows(known, y)]
        if len(found) != 1:
            raise ValueError(
                f"Inner folds were asked for {n_rows:,} rows whose groups or times are unknown. "
                "Put the search or stack outside the step that draws rows, and fit it through "
                "evaluate or refit."
            )
        yield from found[0][1]

    def _follows(self, known: Any, y: Any) -> bool:
        order = np.argsort(known, kind="stable")
        known, y = known[order], np.ravel(y)[order]
        if self.classify:
            return not ((y[1:] != y[:-1]) & (known[1:] == known[:-1])).any()
        steps = np.diff(y.astype(float))
        noise = 1e-6 * np.abs(steps).sum()
        return bool((steps >= -noise).all() or (steps <= noise).all())
