"""The target: which task it poses, its classes and the positive one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError, suggest
from ..common.types import CLASSIFICATION, REGRESSION, Array
from ..common.words import listing, natural_key, show
from .columns import NUMBER_OBJECTS, Column, Kind, is_numeric, read_column, sorted_levels
from .notation import MISSING_MARKS, MISSING_SYMBOLS, Notation, expression, title_of
from .readers import as_number

MOST_CLASSES = 1000
MOST_LIKELY_CLASSES = 100
_MOST_GUESSED_CLASSES = 15


@dataclass(frozen=True, eq=False)
class Target:
    """`values` holds floats, or codes into the sorted `classes`."""

    name: Any
    values: Array
    classes: Array | None = None
    positive: int | None = None
    notation: Notation | None = None  # Set where the numbers were read from text.
    # One label per class, or no value at all, in the dtype that the user gave.
    examples: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    container: type = pd.Series  # Or a frame or an array.
    is_column: bool = False  # Of shape (n, 1).
    ranks: Array | None = None  # Each class's place from lowest to highest, if there is an order.
    guessed: bool = False  # The numbers would suit either task, and nothing said which.

    @property
    def task(self) -> str:
        return REGRESSION if self.classes is None else CLASSIFICATION

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def class_names(self) -> list[str]:
        return [] if self.classes is None else [str(label) for label in self.classes.tolist()]

    @cached_property
    def order(self) -> Array:
        """The codes in the order in which people expect the classes."""
        if self.ranks is not None and self.n_classes > 2:
            return np.argsort(self.ranks)
        names = self.class_names
        return np.array(sorted(range(self.n_classes), key=lambda code: natural_key(names[code])))

    @cached_property
    def class_counts(self) -> Array:
        return np.bincount(self.values, minlength=self.n_classes)

    @property
    def imbalanced(self) -> bool:
        """Whether the rarest class has under half its even share."""
        n_classes = self.n_classes
        return bool(n_classes and self.class_counts.min() < len(self.values) / n_classes / 2)

    def labels(self, values: Any) -> Array:
        """Values as the user writes them."""
        labels: Array = values if self.classes is None else self.classes[values]
        return labels

    def as_array(self, rows: Array) -> Array:
        """A flat copy of some rows, in the user's dtype as far as numpy has it."""
        examples = np.asarray(self.examples)
        if self.classes is None:
            return np.asarray(self.values[rows], dtype=examples.dtype)
        return np.asarray(examples[self.values[rows]])

    def as_given(self, rows: Array, index: pd.Index, container: type) -> Any:
        """A copy of some rows, in the user's dtype and shape."""
        if container is np.ndarray:
            return self.as_array(rows)[:, None] if self.is_column else self.as_array(rows)
        values = (
            self.values[rows] if self.classes is None else self.examples.array[self.values[rows]]
        )
        series = pd.Series(values, index[rows], self.examples.dtype, self.name)
        return series.to_frame() if self.is_column else series


def read_target(
    column: pd.Series, task: str | None, positive: Any, timed: bool = False
) -> tuple[Target, Array]:
    """The target of the rows that have one, and the mask of those rows."""
    title = title_of(column.name, "y")
    if column.dtype.kind in "Mc":
        raise InputError(
            f"{title} has dtype {column.dtype}, which is neither classes nor real numbers. "
            "Convert it, for example to days since a start date."
        )
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    codes, levels, notation = _levels(column, task, timed)
    present = ~pd.isna(levels) if codes is None else codes >= 0
    if present.sum() < 2:
        cause = (
            "The table has only one row"
            if len(column) == 1
            else (f"{title} has a value in {present.sum()} of {len(column):,} rows")
        )
        raise InputError(f"{cause}; cross-validation needs at least two. Pass more rows.")
    guessed = False
    if codes is None:
        numbers = levels[present]
        guessed = not (task or categorical) and _suits_both(numbers)
        if np.isinf(numbers).any():
            raise InputError(
                f"{title} is infinite in {np.isinf(numbers).sum():,} of its rows, often from a "
                "division by zero or log(0). Correct those rows or set them to NaN."
            )
        if (task or _guess_task(numbers, categorical, timed)) == REGRESSION:
            if (numbers == numbers[0]).all():
                raise InputError(
                    f"{title} is constant ({numbers[0]:g}), so there is nothing to predict. "
                    "Choose a target that varies."
                )
            if positive is not None:
                raise InputError(
                    f"positive={show(positive)} names a class, but this is regression. Leave it "
                    "out, or pass task='classification'."
                )
            kept = column.dtype.kind in "iuf" and _converts_to_numpy(column.dtype)
            examples = column.iloc[:0] if kept else pd.Series(dtype=float)
            return Target(
                column.name, numbers.astype(float), None, None, notation, examples, guessed=guessed
            ), present
        codes, levels = pd.factorize(numbers, sort=True)
        if levels.dtype.kind == "f" and (levels == np.round(levels)).all():
            levels = levels.astype(np.int64) if abs(levels).max() < 2**53 else levels
    else:
        codes = codes[present]
        if not categorical:
            _check_spelling(levels, column.name)
            guessed = not task and _suits_both(pd.to_numeric(levels, errors="coerce")[codes])
    _check_classes(levels, len(codes), title)
    chosen = _positive_class(levels, np.bincount(codes), positive)
    example_rows = np.empty(len(levels), dtype=int)
    example_rows[codes] = np.flatnonzero(present)
    own = column.iloc[example_rows].reset_index(drop=True)
    examples, ranks = _examples(own, levels), _ranks(own, levels)
    return Target(
        column.name, codes, levels, chosen, notation, examples, ranks=ranks, guessed=guessed
    ), present


def _ranks(own: pd.Series, classes: Array) -> Array | None:
    if isinstance(own.dtype, pd.CategoricalDtype) and own.dtype.ordered:
        return np.asarray(own.cat.codes.to_numpy().argsort().argsort())
    if classes.dtype != object or len(classes) == 2:
        return np.arange(len(classes))
    numbers = pd.to_numeric(classes, errors="coerce")
    return None if np.isnan(numbers).any() else np.asarray(numbers.argsort().argsort())


def _examples(own: pd.Series, classes: Array) -> pd.Series:
    """The user's own label for each class, unless the labels had to be cleaned."""
    plain = np.asarray(own)
    same_kind = (plain.dtype == object) == (classes.dtype == object) and plain.dtype.kind != "m"
    if same_kind and _converts_to_numpy(own.dtype) and plain.tolist() == classes.tolist():
        return own
    return pd.Series(classes, dtype=classes.dtype)


def _converts_to_numpy(dtype: Any) -> bool:
    return not isinstance(dtype, pd.SparseDtype)


def _levels(
    column: pd.Series, task: str | None, timed: bool
) -> tuple[Array | None, Array, Notation | None]:
    """(None, numbers) for a numeric target, or (codes, texts) with -1 for a missing one."""
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if categorical or column.dtype == object:
        kind = pd.api.types.infer_dtype(column.cat.categories if categorical else column)
        if kind == "boolean" or kind in NUMBER_OBJECTS:
            column = column.astype(object).astype("boolean" if kind == "boolean" else "Float64")
    if is_numeric(column.dtype) or column.dtype.kind == "m":
        if column.dtype.kind in "biu" and not column.hasnans:
            return None, column.to_numpy(dtype=bool if column.dtype.kind == "b" else np.int64), None
        return None, read_column(column.name, column).values, None
    as_numbers = task == REGRESSION
    read = read_column(column.name, column.astype(object) if as_numbers else column, not as_numbers)
    if task != CLASSIFICATION:
        read.notation.refuse_ambiguity(column.name, "y")
    in_digits = read.kind is Kind.NUMBER and read.notation.remark
    if in_digits and (task or _task_of_text(read, timed)) == REGRESSION:
        return None, read.values, read.notation
    codes, levels = (read.values, read.levels) if len(read.levels) else sorted_levels(column)
    words = levels[np.isnan(as_number(pd.Series(levels, dtype=object))) & (levels != "")]
    is_mostly_numbers = 0 < len(words) < len(levels) / 2
    if as_numbers or (
        task is None
        and is_mostly_numbers
        and len(levels) > max(MOST_LIKELY_CLASSES, len(column) / 3)
    ):
        remedy = "Use a classifier, or convert the target."
        if is_mostly_numbers:
            source = expression(column.name, "y")
            remedy = (
                f"Replace it, or leave its rows out with pd.to_numeric({source}, errors='coerce')."
            )
        raise InputError(
            f"{title_of(column.name, 'y')} holds text such as {show([*levels, *words][-1])}, but "
            f"regression needs numbers. {remedy}"
        )
    numbered = read.kind is Kind.NUMBER or sum(map(str.isdecimal, levels)) >= len(levels) / 2
    marks = MISSING_SYMBOLS if numbered else {""}
    keep = np.array([level.lower() not in marks for level in levels], dtype=bool)
    return np.where(keep, np.cumsum(keep) - 1, -1)[codes], levels[keep], None


def _task_of_text(read: Column, timed: bool) -> str:
    """For numbers held as text. A word among a few of them is one more class."""
    numbers = read.values[~read.missing]
    words = [word for word in read.notation.unread if word.lower() not in MISSING_SYMBOLS]
    task = _guess_task(numbers, False, timed and not words)
    words = [word for word in words if word.lower() not in MISSING_MARKS]
    if task == REGRESSION and words and _suits_both(numbers):
        raise InputError(
            f"{title_of(read.name, 'y')} holds {show(words[0])} among whole numbers, which "
            "may be classes or a quantity. Pass task='classification' to make it a class, or "
            "task='regression' to leave its rows out."
        )
    return task


def _guess_task(numbers: Array, categorical: bool, timed: bool) -> str:
    """Along a time axis, whole numbers are counts or ratings far more often than classes."""
    if categorical:
        return CLASSIFICATION
    distinct = pd.unique(numbers)
    few = 1 < len(distinct) <= min(_MOST_GUESSED_CLASSES, len(numbers) / 3) and _are_whole(distinct)
    return CLASSIFICATION if len(distinct) == 2 or (few and not timed) else REGRESSION


def _suits_both(numbers: Array) -> bool:
    if not _are_whole(numbers[:100]):
        return False
    distinct = pd.unique(numbers)
    if len(distinct) == 2:
        return {*distinct.tolist()} not in ({0, 1}, {-1, 1}) and _are_whole(distinct)
    return len(distinct) <= min(MOST_LIKELY_CLASSES, len(numbers) / 3) and _are_whole(distinct)


def _are_whole(numbers: Array) -> bool:
    return numbers.dtype.kind != "f" or bool((numbers == np.round(numbers)).all())


def case_variants(levels: Array) -> list[str]:
    """The first set of texts that differ only in case."""
    spellings: dict[str, list[str]] = {}
    for level in levels:
        spellings.setdefault(level.casefold(), []).append(level)
    return next((variants for variants in spellings.values() if len(variants) > 1), [])


def _check_spelling(levels: Array, name: Any) -> None:
    title, texts = title_of(name, "y"), set(levels.tolist())
    if twice := next((text for text in levels if f"{text}.0" in texts), None):
        raise InputError(
            f"{title} has the labels {show(twice)} and {show(twice + '.0')}. Merge them with "
            f"{expression(name, 'y')}.astype(str).str.removesuffix('.0'), or keep them "
            "apart with .astype(str).astype('category')."
        )
    if variants := case_variants(levels):
        raise InputError(
            f"{title} has labels that differ only in case: {listing(map(show, variants))}. Merge "
            "them with .str.lower(), or keep them apart with .astype('category')."
        )


def _check_classes(classes: Array, n_rows: int, title: str) -> None:
    if len(classes) == 1:
        raise InputError(
            f"{title} has only one class, {show(classes[0])}, so there is nothing to tell apart. "
            "Include rows of another class."
        )
    remedy = "For a quantity, use a regressor; for labels, merge the rare ones."
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{title} has {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. {remedy}"
        )
    if len(classes) > max(_MOST_GUESSED_CLASSES, 0.6 * n_rows):
        raise InputError(
            f"{title} has {len(classes):,} classes in {n_rows:,} rows, too few rows for each to "
            f"be learnt. {remedy}"
        )


def _positive_class(classes: Array, counts: Array, wanted: Any) -> int | None:
    names = [_plain(label) for label in classes.tolist()]
    if wanted is not None:
        if len(classes) != 2:
            raise InputError(
                f"positive={show(wanted)} needs two classes, but the target has {len(classes)}. "
                "Leave it out: precision, recall and F1 then average over the classes."
            )
        for spelling in (str, _plain):
            known = [spelling(label) for label in classes.tolist()]
            if spelling(wanted) in known:
                return known.index(spelling(wanted))
        advice = suggest(wanted, classes.tolist(), "classes")
        raise InputError(f"positive={show(wanted)} is not a class of the target. {advice}")
    if len(classes) != 2:
        return None
    if set(names) in ({"0", "1"}, {"-1", "1"}):
        return names.index("1")
    return names.index("yes") if "yes" in names else int(counts[1] <= counts[0])


def _plain(label: Any) -> str:
    text = str(label).strip().lower().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text, text)
