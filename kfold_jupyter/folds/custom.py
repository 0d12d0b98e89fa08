"""Read and check the folds that a user brings as `cv`."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn import model_selection as sk

from ..common.errors import InputError
from ..common.quiet import ignoring
from ..common.types import Array
from ..common.words import show
from ..data.dataset import Dataset
from .make import MOST_FITS, Folding, Structure, make_folds, too_many_fits
from .splits import Splits, complement
from .timed import splits_over_times


def read_folds(cv: Any, data: Dataset, seed: int) -> Splits:
    """Run the user's splitter or list once, and check every fold."""
    if type(cv) is sk.LeaveOneOut and data.groups is None and data.times is None:
        return make_folds(Structure.of(data), Folding(k="loo"))
    is_splitter = hasattr(cv, "split") and not isinstance(cv, str | type)
    if not is_splitter and (isinstance(cv, str) or not isinstance(cv, Iterable)):
        raise InputError(
            f"cv={show(cv)} is not valid. Pass a splitter such as KFold(5), or a list of "
            "(train, test) positions."
        )
    if is_splitter:
        cv = copy.deepcopy(cv)
        seed_splitter(cv, seed)
    # These two speak of the rows as passed, before any without a target were left out.
    over_times = None
    if isinstance(cv, sk.PredefinedSplit):
        pairs: Iterable[tuple[Array, Array]] = _kept_rows(cv.split(), data)
    elif is_splitter:
        pairs = (over_times := _over_times(cv, data)) or _run_splitter(cv, data)
    else:
        pairs = _kept_rows(cv, data)
    tests: list[Array] = []
    trains = {}
    forward = True
    for fold, (train, test) in enumerate(pairs):
        if fold == MOST_FITS:
            raise too_many_fits(fold + 1)
        others = complement(test, len(data))
        _check_fold(fold + 1, train, test, data)
        forward = forward and train.max() < test.min()
        tests.append(test)
        if not np.array_equal(train, others):
            trains[fold] = train
    if not tests:
        raise InputError("cv gives no folds. If it is a generator, it may be used up: pass a list.")
    repeats = _count_partitions(tests, len(data))
    by_position = np.arange(len(data)) if forward and len(tests) > 1 else None
    k = len(tests) // (repeats or 1)
    return Splits.of(
        len(data),
        tests,
        repeats=repeats or 1,
        trains=trains,
        times=by_position if data.times is None else data.times,
        partition=bool(repeats),
        title=f"{k}-fold {type(cv).__name__ if is_splitter else 'as given'}"
        + (f", {repeats} repeats" if repeats > 1 else ""),
        splitter=cv if is_splitter and not isinstance(cv, sk.PredefinedSplit) else None,
        over_times=bool(over_times),
    )


def _over_times(cv: Any, data: Dataset) -> list[tuple[Array, Array]] | None:
    """None for a splitter that needs the rows themselves, for their groups or their positions."""
    if data.times is None or data.groups is not None:
        return None
    n_times = int(data.times.max()) + 1
    try:
        with ignoring("sklearn"):
            if hasattr(cv, "get_n_splits") and cv.get_n_splits(np.empty(n_times)) > MOST_FITS:
                return None
            return splits_over_times(cv, data.table.rows, data.target.values, data.times)
    except (ValueError, IndexError, TypeError, AttributeError) as error:
        if isinstance(cv, sk.TimeSeriesSplit):
            raise InputError(
                f"With time, cv={show(cv)} counts in distinct times, and there are {n_times:,}: "
                f"{error} Give its sizes in times, not rows."
            ) from None
        return None


def _run_splitter(cv: Any, data: Dataset) -> Iterator[tuple[Array, Array]]:
    arguments = (data.table.rows, data.target.values, data.groups)
    try:
        with ignoring("sklearn"):
            if hasattr(cv, "get_n_splits") and (total := cv.get_n_splits(*arguments)) > MOST_FITS:
                raise too_many_fits(total)
            for train, test in cv.split(*arguments):
                yield np.asarray(train), np.asarray(test)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"cv={show(cv)} cannot split these data: {error} Change the splitter, or pass the "
            "groups that it needs."
        ) from None


def _kept_rows(pairs: Iterable[Any], data: Dataset) -> Iterator[tuple[Array, Array]]:
    n_given = len(data.given)
    kept = np.full(n_given, -1)
    kept[data.positions] = np.arange(len(data))

    def positions(side: Any) -> Array:
        rows = np.asarray(side)
        if rows.dtype == bool and rows.shape == (n_given,):
            rows = np.flatnonzero(rows)
        whole = rows.ndim == 1 and (rows.dtype.kind in "iu" or not rows.size)
        if not whole or ((rows < 0) | (rows >= n_given)).any():
            raise InputError(
                f"cv holds {show(side, 40)}, which are not row positions. Use whole numbers from "
                f"0 to {n_given - 1:,}, not index labels."
            )
        rows = kept[rows.astype(int)]
        return np.asarray(rows[rows >= 0])

    for pair in pairs:
        if not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"cv holds {show(pair, 40)}. Each item must be a (train, test) pair.")
        yield positions(pair[0]), positions(pair[1])


def _check_fold(number: int, train: Array, test: Array, data: Dataset) -> None:
    title = f"Fold {number} of cv"
    if not len(train) or not len(test):
        raise InputError(f"{title} has no training rows or no test rows. Give it both.")
    if np.isin(test, train, kind="table").any():
        raise InputError(f"{title} tests on rows that it trains on. Keep the two sides apart.")
    if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
        raise InputError(
            f"{title} splits a group between training and test. Use a group splitter such as "
            "GroupKFold, or pass k instead of cv."
        )
    if data.times is not None and data.times[train].max() >= data.times[test].min():
        raise InputError(
            f"{title} trains on a time that is not before its test times. Pass k instead of cv."
        )


def _count_partitions(tests: list[Array], n_rows: int) -> int:
    """How many times in a row the folds test every row once; 0 if they do something else."""
    rows = np.concatenate(tests)
    repeats, rest = divmod(len(rows), n_rows)
    if rest or len(tests) % repeats:
        return 0
    ends = np.cumsum([len(test) for test in tests]).reshape(repeats, -1)[:, -1]
    covered = (np.sort(rows.reshape(repeats, n_rows)) == np.arange(n_rows)).all()
    return repeats if covered and not (ends % n_rows).any() else 0


def seed_splitter(splitter: Any, seed: int) -> bool:
    """Seed a splitter that shuffles and has no seed, and say whether it was one."""
    unseeded = getattr(splitter, "random_state", 0) is None and hasattr(splitter, "get_n_splits")
    if unseeded := unseeded and bool(getattr(splitter, "shuffle", True)):
        splitter.random_state = seed
    return unseeded
