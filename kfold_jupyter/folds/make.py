"""Make the folds that the options ask for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import model_selection as sk

from ..common.errors import InputError
from ..common.machine import require_memory
from ..common.quiet import ignoring
from ..common.sklearn_compat import held_out_rows, rows_by_fold
from ..common.types import Array
from ..common.words import count
from ..data.dataset import Dataset
from .inner import MOST_GROUP_TRIALS
from .splits import Splits
from .timed import later_blocks, new_group_time_splits

MOST_FITS = 100_000
USUAL_K, LEAST_K_FOR_RARE_CLASS = 10, 5
_MOST_MASK_CELLS = 2_000_000
_SPLITTERS = {  # By whether the folds are stratified, and grouped.
    (False, False): (sk.KFold, ""),
    (True, False): (sk.StratifiedKFold, "stratified "),
    (False, True): (sk.GroupKFold, "grouped "),
    (True, True): (sk.StratifiedGroupKFold, "stratified grouped "),
}


@dataclass(frozen=True)
class Structure:
    """All that folds depend on. Each array numbers its values from 0, with none unused."""

    n_rows: int
    classes: Array | None = None
    groups: Array | None = None
    times: Array | None = None

    @classmethod
    def of(cls, data: Dataset) -> "Structure":
        classes = data.target.values if data.target.n_classes else None
        return cls(len(data), classes, data.groups, data.times)

    def most_folds(self) -> tuple[int, str]:
        """The largest k, and a phrase for what limits it."""
        if self.times is not None:
            n_times = int(self.times.max()) + 1
            most = n_times - n_times // 2
            return most, f"{count(most, 'distinct time')} in the later half"
        if self.groups is not None:
            most = int(self.groups.max()) + 1
            return most, count(most, "group")
        return self.n_rows, count(self.n_rows, "row")


@dataclass(frozen=True)
class Folding:
    """The options that choose the folds."""

    k: Any = None
    repeats: int = 1
    seed: int = 0
    shuffle: bool = True
    stratify: bool = True
    gap: int = 0


def make_folds(structure: Structure, folding: Folding) -> Splits:
    most, limit = structure.most_folds()
    if most < 2:
        raise InputError(f"The data have only {limit}, and folds need at least two. Add more.")
    stratify = folding.stratify and structure.classes is not None and structure.times is None
    k, remark = folding.k, ""
    if k is None:
        k, remark = default_k(structure, stratify)
    elif k == "loo":
        k = most
    elif k > most:
        raise InputError(f"k={k} is more than the {limit}. Use a k from 2 to {most:,}.")
    if folding.repeats > 1 and k * folding.repeats > MOST_FITS:
        raise too_many_fits(k * folding.repeats)
    if structure.times is not None:
        splits = _time_folds(structure.times, k, folding.gap)
        if structure.groups is not None:
            splits = _with_new_groups(splits, structure.groups, folding.gap)
    elif folding.k == "loo":
        splits = _leave_one_out(structure)
    else:
        splits = _partitions(structure, int(k), stratify, folding)
    return replace(splits, remark=remark or splits.remark)


def too_many_fits(n_fits: int) -> InputError:
    return InputError(
        f"This needs {n_fits:,} fits, and the limit for one call is {MOST_FITS:,}. Use a smaller "
        "k, fewer repeats or fewer models; k=10 is almost always enough."
    )


def default_k(structure: Structure, stratify: bool) -> tuple[int, str]:
    most, limit = structure.most_folds()
    k, cause = min(USUAL_K, most), f"there are only {limit}"
    if stratify and structure.classes is not None:
        rarest = int(np.bincount(structure.classes).min())
        if max(rarest, LEAST_K_FOR_RARE_CLASS) < k:
            k = max(rarest, LEAST_K_FOR_RARE_CLASS)
            cause = f"the rarest class has {count(rarest, 'row')}"
    return k, "" if k == USUAL_K else f"k is {k} rather than {USUAL_K} because {cause}."


def _leave_one_out(structure: Structure) -> Splits:
    n_rows = structure.n_rows
    if structure.groups is None:
        rows, bounds = np.arange(n_rows), np.arange(n_rows + 1)
        return Splits(n_rows, rows, bounds, title="leave-one-out", splitter=sk.LeaveOneOut())
    rows = np.argsort(structure.groups, kind="stable")
    bounds = np.cumsum([0, *np.bincount(structure.groups)])
    return Splits(n_rows, rows, bounds, title="leave-one-group-out", splitter=sk.LeaveOneGroupOut())


def _time_folds(times: Array, k: int, gap: int) -> Splits:
    n_times = int(times.max()) + 1
    half = n_times // 2
    if gap >= half:
        raise InputError(
            f"gap={gap} leaves the first fold nothing to train on: only {count(half, 'time')} "
            f"come before it. Use a gap below {half}."
        )
    starts = np.array([block[0] for block in later_blocks(n_times, k)])
    fold_of = np.searchsorted(starts, times, side="right") - 1
    rows = np.argsort(fold_of, kind="stable")[np.count_nonzero(fold_of < 0) :]
    return Splits(
        len(times),
        rows,
        np.cumsum([0, *np.bincount(fold_of[rows])]),
        times=times,
        cutoffs=starts - gap,
        title=f"time-ordered {k}-fold" + (f", gap {gap}" if gap else ""),
    )


def _with_new_groups(plain: Splits, groups: Array, gap: int) -> Splits:
    require_memory(
        8.0 * plain.n_train.sum(), f"Listing the rows of {plain.k:,} folds", "Use a smaller k."
    )
    trains, tests = zip(*new_group_time_splits(plain.times, groups, plain.k, gap), strict=True)
    if not all(map(len, trains)):
        raise InputError(
            "With both groups and time, a fold trains on the past of the groups that it does not "
            "test, and here one has no such rows. Pass only time to forecast the same groups, or "
            "only groups to predict new ones."
        )
    return Splits.of(
        plain.n_rows,
        tests,
        trains=dict(enumerate(trains)),
        times=plain.times,
        cutoffs=plain.cutoffs,
        partition=False,
        title=f"grouped {plain.title}",
    )


def _partitions(structure: Structure, k: int, stratify: bool, folding: Folding) -> Splits:
    """Folds that test every row once in each repeat, as scikit-learn's splitters draw them."""
    remark = ""
    if stratify and structure.classes is not None and np.bincount(structure.classes).max() < k:
        stratify, remark = False, f"The folds are not stratified: no class has {k} rows."
    grouped = structure.groups is not None
    kind, adjectives = _SPLITTERS[bool(stratify), grouped]
    seed = folding.seed if folding.shuffle else None
    # One generator across the repeats gives the folds of scikit-learn's Repeated splitters.
    generator = None if seed is None else np.random.RandomState(seed)
    splitter = kind(k, shuffle=bool(folding.shuffle), random_state=seed)
    tests: list[Array] = []
    n_dealt = 0
    for _ in range(folding.repeats):
        drawn = _draw(kind(k, shuffle=bool(folding.shuffle), random_state=generator), structure)
        if drawn is None:
            assert structure.groups is not None
            classes = structure.classes if stratify else None
            drawn, splitter = deal_groups(structure.groups, classes, k, generator), None
            n_dealt += 1
        tests += drawn
    if folding.repeats > 1:
        repeated = getattr(sk, f"Repeated{kind.__name__}", None) if not grouped else None
        splitter = repeated and repeated(n_splits=k, n_repeats=folding.repeats, random_state=seed)
    title = f"{adjectives}{k}-fold"
    if folding.repeats > 1:
        title += f", {folding.repeats} repeats"
    return Splits.of(
        structure.n_rows,
        tests,
        repeats=folding.repeats,
        stratified=bool(stratify),
        title=title + (", unshuffled" if seed is None else ""),
        remark=remark,
        splitter=splitter,
        n_dealt=n_dealt,
    )


def _draw(splitter: Any, structure: Structure) -> list[Array] | None:
    """scikit-learn's test rows, or None where its splitter is slow or leaves a fold empty."""
    groups, k = structure.groups, splitter.n_splits
    if groups is not None:
        slow = k * structure.n_rows > _MOST_MASK_CELLS and k > 100
        stratified = isinstance(splitter, sk.StratifiedGroupKFold)
        if slow or (stratified and (groups.max() + 1) * k > MOST_GROUP_TRIALS):
            return None
    placeholder = np.empty((structure.n_rows, 0))
    with ignoring("sklearn"):  # Its warning about a rare class is our rare_class finding.
        if groups is None:
            return held_out_rows(splitter, structure.n_rows, structure.classes)
        tests = [test for _, test in splitter.split(placeholder, structure.classes, groups)]
    return tests if all(map(len, tests)) else None


def deal_groups(
    groups: Array, classes: Array | None, k: int, generator: np.random.RandomState | None
) -> list[Array]:
    """Deal groups out like cards, sorted so that similar groups land in different folds."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    keys = [np.arange(len(sizes)) if generator is None else generator.permutation(len(sizes))]
    keys.append(np.log2(sizes).astype(int))
    if classes is not None:
        classes = np.unique(classes, return_inverse=True)[1]
        rarity = np.argsort(np.argsort(-np.bincount(classes)))
        rarest = np.zeros(len(sizes), dtype=int)
        np.maximum.at(rarest, groups, rarity[classes])
        keys.append(rarest)
    return rows_by_fold((np.argsort(np.lexsort(keys)) % k)[groups])
