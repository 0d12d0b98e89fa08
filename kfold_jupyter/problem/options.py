"""The options of an evaluation, declared once for the function, the flags and the panel."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any

import numpy as np

from ..common.checks import is_whole
from ..common.errors import InputError, suggest
from ..common.types import CLASSIFICATION, REGRESSION
from ..common.words import listing, show


def _option(default: Any, reads: str, summary: str) -> Any:
    """`reads` says how the magic reads the flag's text; see `notebook.magic.flags`."""
    return field(default=default, metadata={"reads": reads, "summary": summary})


@dataclass(frozen=True, eq=False)
class Options:
    k: Any = _option(None, "value", "number of folds, or loo to leave one out (default: 10)")
    metric: Any = _option(None, "metrics", "metrics; the first ranks the models")
    repeats: int = _option(1, "value", "how many times to reshuffle and run the folds")
    seed: int = _option(0, "value", "seed of the folds and of unseeded models")
    shuffle: bool = _option(True, "switch", "shuffle the rows before splitting")
    stratify: bool = _option(True, "switch", "give each fold the same class mix")
    groups: Any = _option(
        None, "column list", "keep rows that share a value in any of these in one fold"
    )
    time: Any = _option(
        None, "column list", "train on the past; several columns are parts of one time"
    )
    weights: Any = _option(None, "column", "row weights for fitting and scoring")
    gap: int = _option(0, "value", "distinct times left out between training and test")
    cv: Any = _option(None, "variable", "a splitter or list of (train, test), in place of k")
    drop: Any = _option((), "columns", "columns to leave out")
    task: str | None = _option(None, "word", "classification or regression")
    positive: Any = _option(None, "word", "the positive class")
    prepare: bool | str = _option("auto", "mode", "impute, encode and scale for every model")
    n_jobs: int | str | None = _option("auto", "value", "worker processes; 1 for none, -1 for all")
    executor: Any = _option(None, "variable", "a Dask Client or concurrent.futures.Executor")
    cache: Any = _option(True, "mode", "reuse equal fits; with a folder, in later kernels too")
    race: bool = _option(False, "switch", "stop giving folds to models that cannot catch up")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        for name in given:
            if name not in DEFAULTS:
                raise InputError(
                    f"There is no option {name!r}. {suggest(name, DEFAULTS, 'options')}"
                )
        return cls(**given)

    @property
    def fixed_by(self) -> str:
        """The option that keeps the folds from being reshuffled, if one does."""
        causes = {
            "cv": self.cv is not None,
            "time": self.time is not None,
            "k='loo'": self.k == "loo",
            "shuffle=False": not self.shuffle,
        }
        return next((cause for cause, applies in causes.items() if applies), "")

    def unchecked(self, **changes: Any) -> "Options":
        """A copy that may be invalid, as a panel's controls may be on the way to a valid choice."""
        changed = object.__new__(Options)
        vars(changed).update(vars(self), **changes)
        return changed

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "executor": None}  # It holds threads and sockets.

    def __post_init__(self) -> None:
        if is_whole(self.cv) and self.k is None:
            object.__setattr__(self, "k", self.cv)
            object.__setattr__(self, "cv", None)
        if isinstance(self.cv, Iterator):
            object.__setattr__(self, "cv", list(self.cv))
        self._check_values()
        self._check_combinations()

    def _check_values(self) -> None:
        self._expect("k", _among(self.k, None, "loo") or is_whole(self.k, 2), "2 or more, or 'loo'")
        self._expect("repeats", is_whole(self.repeats, 1), "a whole number from 1 up")
        self._expect("gap", is_whole(self.gap, 0), "a whole number from 0 up")
        seeded = is_whole(self.seed, 0) and self.seed < 2**32
        self._expect("seed", seeded, "a whole number from 0 to 4,294,967,295")
        for name in ("shuffle", "stratify", "race"):
            self._expect(name, isinstance(getattr(self, name), bool | np.bool_), "True or False")
        is_folder = isinstance(self.cache, str | PathLike) and bool(str(self.cache).strip())
        self._expect(
            "cache", is_folder or isinstance(self.cache, bool | np.bool_), "True, False or a folder"
        )
        tasks = (CLASSIFICATION, REGRESSION)
        self._expect("task", _among(self.task, None, *tasks), listing(map(repr, tasks), 2, "or"))
        self._expect("prepare", _among(self.prepare, "auto", True, False), "'auto', True or False")
        counted = is_whole(self.n_jobs, -1) and self.n_jobs != 0
        self._expect(
            "n_jobs", counted or _among(self.n_jobs, None, "auto"), "'auto', -1, or 1 or more"
        )
        self._expect(
            "executor",
            self.executor is None
            or (hasattr(self.executor, "submit") and not isinstance(self.executor, type)),
            "a Dask Client or a concurrent.futures.Executor",
        )

    def _check_combinations(self) -> None:
        timed = self.time is not None
        if self.cv is not None and self.k is not None:
            raise InputError(f"k={show(self.k)} and cv both choose the folds. Pass only one.")
        if self.gap and (not timed or self.cv is not None):
            raise InputError(
                f"gap={self.gap} applies only to folds made from time. Pass time without cv, "
                "or leave gap out."
            )
        if self.repeats > 1 and self.fixed_by:
            raise InputError(
                f"repeats={self.repeats} would run the same folds again, because {self.fixed_by} "
                "leaves nothing to reshuffle. Use repeats=1."
            )

    def _expect(self, name: str, holds: bool, wanted: str) -> None:
        if not holds:
            raise InputError(f"{name}={show(getattr(self, name))} is not valid. Use {wanted}.")


DEFAULTS = {option.name: option.default for option in fields(Options)}


def _among(value: Any, *choices: Any) -> bool:
    return isinstance(value, str | bool | None) and value in choices
