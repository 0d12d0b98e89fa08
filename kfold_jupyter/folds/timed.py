"""Folds along a time axis, as lists of (train, test). Exported code includes these."""

from typing import Any

import numpy as np
import pandas as pd

MOST_GROUP_SHARES = 5


def later_blocks(n_times: int, k: int) -> list[Any]:
    later = np.arange(n_times // 2, n_times)
    return np.array_split(later, min(k, len(later)))


def time_splits(times: Any, k: int, gap: int) -> list[Any]:
    """Test on k blocks of the later half of the distinct times, and train on the past."""
    rank = np.unique(times, return_inverse=True)[1]
    blocks = later_blocks(rank.max() + 1, k)
    return [(np.flatnonzero(rank < b[0] - gap), np.flatnonzero(np.isin(rank, b))) for b in blocks]


def new_group_time_splits(times: Any, groups: Any, k: int, gap: int) -> list[Any]:
    """Time folds in which no group is on both sides.

    A fold trains on the past of the groups that it does not test. If groups last so long that
    this takes over half of the past, each fold tests only a share of its block's groups.
    """
    plain, groups = time_splits(times, k, gap), pd.factorize(groups)[0]
    splits: list[Any] = []
    for n_shares in (1, min(len(plain), MOST_GROUP_SHARES)):
        splits = []
        for fold, (past, block) in enumerate(plain):
            present = np.unique(groups[block])
            tested = present[fold % min(n_shares, len(present)) :: n_shares]
            splits.append(
                (past[~np.isin(groups[past], tested)], block[np.isin(groups[block], tested)])
            )
        if 2 * sum(len(train) for train, _ in splits) > sum(len(past) for past, _ in plain) and all(
            len(train) for train, _ in splits
        ):
            break
    return splits


def splits_over_times(splitter: Any, X: Any, y: Any, times: Any) -> list[Any]:
    """Split one row for each distinct time, and let the other rows of that time follow it."""
    _, first, rank = np.unique(times, return_index=True, return_inverse=True)
    pairs = splitter.split(getattr(X, "iloc", X)[first], y[first], None)
    return [
        tuple(np.flatnonzero(np.isin(rank, np.arange(len(first))[side])) for side in pair)
        for pair in pairs
    ]


def block_splits(times: Any, k: int, gap: int) -> list[Any]:
    """For a model that must test every row once, even the earliest: k blocks of times in turn."""
    rank = np.unique(times, return_inverse=True)[1]
    blocks = np.array_split(np.arange(rank.max() + 1), min(k, rank.max() + 1))
    apart = [(rank < block[0] - gap) | (rank > block[-1] + gap) for block in blocks]
    if gap and not all(rows.any() for rows in apart):
        return block_splits(times, k, 0)
    tests = [np.flatnonzero(np.isin(rank, block)) for block in blocks]
    return [(np.flatnonzero(rows), test) for rows, test in zip(apart, tests, strict=True)]
