"""Folds, stored in memory that grows with the held-out rows only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from ..common.types import Array

_MOST_FOLDS_COUNTED = 10


@dataclass(frozen=True, eq=False)
class Splits:
    """Fold j tests on `tested[bounds[j]:bounds[j + 1]]`.

    It trains on `trains[j]` if given, else on the rows whose time is below `cutoffs[j]`, else
    on all other rows.
    """

    n_rows: int
    tested: Array
    bounds: Array
    repeats: int = 1
    trains: dict[int, Array] = field(default_factory=dict)
    times: Array | None = None
    cutoffs: Array | None = None
    partition: bool = True
    stratified: bool = False
    title: str = ""
    remark: str = ""
    splitter: Any = None  # A scikit-learn splitter that gives the same folds, if there is one.
    n_dealt: int = 0  # The repeats that `deal_groups` made.
    over_times: bool = False  # That splitter runs over the distinct times, and not the rows.

    @classmethod
    def of(cls, n_rows: int, tests: Sequence[Array], **details: Any) -> "Splits":
        bounds = np.cumsum([0, *map(len, tests)])
        return cls(n_rows, np.concatenate(tests), bounds, **details)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def k(self) -> int:
        return len(self) // self.repeats

    @cached_property
    def n_test(self) -> Array:
        return np.diff(self.bounds)

    @cached_property
    def n_train(self) -> Array:
        if self.times is not None and self.cutoffs is not None and not self.trains:
            return np.asarray(np.cumsum([0, *np.bincount(self.times)])[self.cutoffs])
        sizes = self.n_rows - self.n_test
        for fold, train in self.trains.items():
            sizes[fold] = len(train)
        return sizes

    @cached_property
    def fold_of(self) -> Array:
        """The fold of each entry of `tested`."""
        return np.repeat(np.arange(len(self)), self.n_test)

    @property
    def leaves_one_out(self) -> bool:
        return len(self.tested) == len(self)

    @cached_property
    def n_tested(self) -> int:
        """How many different rows are ever tested."""
        return int(np.count_nonzero(np.bincount(self.tested)))

    @property
    def complementary(self) -> bool:
        """Whether each repeat tests every row once and trains on all the others."""
        return self.partition and not self.trains and self.cutoffs is None

    def count_crossing(self, codes: Array) -> tuple[int, int]:
        """How many held-out rows share their code with a training row, and of how many.

        Codes count from 0, and -1 matches nothing. It looks at the first repeat.
        """
        folds, sizes = self.fold_of[: self.bounds[self.k]], np.bincount(codes + 1)
        held = codes[self.tested[: len(folds)]] + 1
        if self.complementary:
            places = pd.factorize(held * self.k + folds)[0]
            crosses = np.bincount(places)[places] < sizes[held]
        else:
            chosen = np.unique(np.linspace(0, self.k - 1, _MOST_FOLDS_COUNTED).astype(int))
            seen = (np.bincount(codes[self.train(f)] + 1, minlength=len(sizes)) for f in chosen)
            parts = [held[self.span(fold)] for fold in chosen]
            crosses = np.concatenate(
                [each[part] > 0 for each, part in zip(seen, parts, strict=True)]
            )
            held = np.concatenate(parts)
        return int(np.count_nonzero(crosses & (held > 0))), len(held)

    def first_repeat(self) -> "Splits":
        k = self.k
        return replace(
            self,
            tested=self.tested[: self.bounds[k]],
            bounds=self.bounds[: k + 1],
            repeats=1,
            trains={fold: rows for fold, rows in self.trains.items() if fold < k},
        )

    def fold(self, number: int) -> "Fold":
        return Fold(number, self, number)

    def fold_name(self, fold: int) -> str:
        repeat, place = divmod(fold, self.k)
        return f"{repeat + 1}.{place + 1}" if self.repeats > 1 else str(place + 1)

    def span(self, fold: int) -> slice:
        return slice(self.bounds[fold], self.bounds[fold + 1])

    def test(self, fold: int) -> Array:
        return self.tested[self.span(fold)]

    def train(self, fold: int) -> Array:
        if fold in self.trains:
            return self.trains[fold]
        if self.times is not None and self.cutoffs is not None:
            return np.flatnonzero(self.times < self.cutoffs[fold])
        return complement(self.test(fold), self.n_rows)


@dataclass(frozen=True, eq=False)
class Fold:
    """One split by itself. Its rows are made on request, and it pickles without the others."""

    number: int
    splits: Splits
    place: int  # In `splits`.

    @property
    def train(self) -> Array:
        return self.splits.train(self.place)

    @property
    def test(self) -> Array:
        return self.splits.test(self.place)

    @property
    def trains_on_the_rest(self) -> bool:
        return self.place not in self.splits.trains and self.splits.cutoffs is None

    def __reduce__(self) -> tuple[type, tuple[int, Splits, int]]:
        trains = {} if self.trains_on_the_rest else {0: self.train}
        return Fold, (self.number, Splits.of(self.splits.n_rows, [self.test], trains=trains), 0)


def complement(rows: Array, n_rows: int) -> Array:
    others = np.ones(n_rows, dtype=bool)
    others[rows] = False
    return np.flatnonzero(others)


class SplitList(Sequence[tuple[Array, Array]]):
    """(train, test) positions in the table as it was passed, each made on request."""

    def __init__(self, splits: Splits, positions: Array) -> None:
        self._splits, self._positions = splits, positions

    def __len__(self) -> int:
        return len(self._splits)

    @overload
    def __getitem__(self, item: int) -> tuple[Array, Array]: ...
    @overload
    def __getitem__(self, item: slice) -> list[tuple[Array, Array]]: ...
    def __getitem__(self, item: int | slice) -> Any:
        fold = range(len(self))[item]
        if isinstance(fold, range):
            return [self[each] for each in fold]
        return self._positions[self._splits.train(fold)], self._positions[self._splits.test(fold)]

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        return (self[fold] for fold in range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self):,} (train, test) pairs: {self._splits.title}>"
