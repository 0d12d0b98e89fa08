"""Imputing, encoding and scaling that suit a model, from scikit-learn's transformers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import preprocessing as sk
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from ..common.errors import InputError
from ..common.machine import COPIES_IN_A_FIT, require_memory
from ..common.sklearn_compat import defaults
from ..common.types import Estimator
from ..common.words import show
from ..data import readers
from ..data.columns import MOST_ONE_HOT_LEVELS, Column, Kind
from ..data.dataset import Dataset
from .reader import Reader

DATE_PARTS = 7
_MOST_TARGET_ENCODED_CLASSES = 20
_TEXT_TOPICS = 30
_SPARSE_WORDS, _DENSE_WORDS, _FEW_WORDS = 2**15, 2**11, 2**8


@dataclass(frozen=True)
class Needs:
    """What a model asks of its input."""

    scaled: bool = False
    takes_missing: bool = False
    sparse_text: bool = False
    non_negative: bool = False
    ordinal: bool = False
    tails: bool = False


@dataclass(frozen=True, eq=False)
class Block:
    """Columns that are read alike, then pass through `steps`, which are fitted in each fold."""

    name: str
    columns: list[Column]
    read: Callable[..., Any]
    steps: list[Estimator]
    width: int
    hasher: Estimator = None  # Counts words. It learns nothing, so it runs once for all folds.


@dataclass(frozen=True, eq=False)
class Preparation:
    needs: Needs
    blocks: list[Block]
    sparse: bool
    actions: dict[Any, str]

    @property
    def recipe(self) -> list[tuple[Any, Any, dict[str, Any]]]:
        return [
            (
                column.name,
                block.read,
                {} if block.read is readers.as_text else column.notation.settings,
            )
            for block in self.blocks
            for column in block.columns
        ]

    def transformers(self) -> list[tuple[str, Estimator]]:
        """Pipeline steps that take raw rows."""
        from sklearn.compose import ColumnTransformer

        parts, start = [], 0
        for block in self.blocks:
            end = start + len(block.columns) * (
                DATE_PARTS if block.read is readers.as_date_parts else 1
            )
            steps = [block.hasher, *block.steps] if block.hasher else block.steps
            step = make_pipeline(*steps) if len(steps) > 1 else [*steps, "passthrough"][0]
            parts.append((block.name, step, start if block.hasher else list(range(start, end))))
            start = end
        return [
            ("tidy", Reader(readers.tidy, {"recipe": self.recipe})),
            ("encode", ColumnTransformer(parts, sparse_threshold=float(self.sparse))),
        ]


def plan_preparation(data: Dataset, needs: Needs, seed: int) -> Preparation:
    columns = data.columns
    # A table of numbers keeps its constants, so it scores the same whether or not it came as text.
    all_numbers = all(column.kind is Kind.NUMBER for column in columns)
    useful = [c for c in columns if (all_numbers and not c.missing.all()) or not c.constant]
    if not useful:
        raise InputError("Every feature is constant or empty. Add a column that varies.")
    actions = {column.name: "constant, left out" for column in columns if column not in useful}
    numbers, dates, few, many, texts = ([c for c in useful if c.kind is kind] for kind in Kind)
    many += [column for column in texts if len(column.levels) <= len(data) / 2]
    if data.target.n_classes > _MOST_TARGET_ENCODED_CLASSES:
        few, many = few + many, []
    blocks = [
        _numbers(numbers, needs, needs.tails and not all_numbers),
        _dates(dates, needs),
        _categories(few, needs),
        _many_valued(many, needs, data.target.n_classes, seed),
        *(_words(column, number, needs, seed) for number, column in enumerate(texts, 1)),
    ]
    blocks = [block for block in blocks if block.columns]
    for column in numbers:
        if column.missing.any() and not needs.takes_missing:
            actions[column.name] = "imputed"
    for group, action in (
        (dates, "split into date parts"),
        (few, "encoded"),
        (many, "target-encoded"),
        (texts, "encoded by its words"),
    ):
        actions |= dict.fromkeys((column.name for column in group), action)
    width = sum(block.width for block in blocks)
    widest = max(blocks, key=lambda block: block.width)
    require_memory(
        len(data) * width * 8 * COPIES_IN_A_FIT,
        f"A dense encoding of {len(data):,} rows and {width:,} columns",
        f"Leave out some {widest.name} such as {show(widest.columns[0].name)} with drop, use "
        "fewer rows, or start your pipeline with a sparse encoder.",
    )
    return Preparation(needs, blocks, bool(texts) and needs.sparse_text, actions)


def _imputer(needs: Needs) -> list[Estimator]:
    from sklearn.impute import SimpleImputer

    # With the indicator the fill value hardly matters, and a mean is far quicker than a median.
    return (
        [] if needs.takes_missing else [SimpleImputer(add_indicator=True, keep_empty_features=True)]
    )


def _scaler(needs: Needs) -> Estimator:
    return sk.MinMaxScaler(clip=True) if needs.non_negative else sk.StandardScaler()


def _numbers(columns: list[Column], needs: Needs, tails: bool) -> Block:
    steps = _imputer(needs) + [_scaler(needs)] * needs.scaled
    steps += [sk.FunctionTransformer(readers.with_tails)] * tails
    return Block("numbers", columns, readers.as_number, steps, len(columns) * (1 + tails))


def _dates(columns: list[Column], needs: Needs) -> Block:
    # Not standardised: dates that span one season would blow its flat wave up to unit size.
    steps = [*_imputer(needs), sk.MinMaxScaler(clip=needs.non_negative)]
    return Block("dates", columns, readers.as_date_parts, steps, DATE_PARTS * len(columns))


def _categories(columns: list[Column], needs: Needs) -> Block:
    if needs.ordinal:
        encoder = sk.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
        return Block("categories", columns, readers.as_text, [encoder], len(columns))
    sizes = [len(column.levels) for column in columns]
    encoder = sk.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    if max(sizes, default=0) > MOST_ONE_HOT_LEVELS:
        encoder.set_params(max_categories=_FEW_WORDS)
    width = sum(min(size, _FEW_WORDS) for size in sizes)
    return Block("categories", columns, readers.as_text, [encoder], width)


def _many_valued(columns: list[Column], needs: Needs, n_classes: int, seed: int) -> Block:
    encoder = sk.TargetEncoder(target_type="auto" if n_classes else "continuous")
    # scikit-learn 1.9 replaced `random_state` with a splitter.
    if defaults(sk.TargetEncoder).get("random_state", "") is None:
        encoder.set_params(random_state=seed)
    else:
        encoder.set_params(cv=KFold(5, shuffle=True, random_state=seed))
    width = len(columns) * (n_classes if n_classes > 2 else 1)
    return Block(
        "many-valued categories", columns, readers.as_text, [encoder, _scaler(needs)], width
    )


def _words(column: Column, number: int, needs: Needs, seed: int) -> Block:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    steps = [TfidfTransformer(sublinear_tf=True)]
    if needs.sparse_text:
        n_words, width = _SPARSE_WORDS, 0
    elif needs.non_negative:
        n_words = width = _FEW_WORDS
    else:
        n_words, width = _DENSE_WORDS, max(1, min(_TEXT_TOPICS, len(column.values) // 5))
        steps.append(TruncatedSVD(width, n_iter=2, random_state=seed))
    hasher = HashingVectorizer(n_features=n_words, alternate_sign=False, norm=None)
    return Block(f"text {number}", [column], readers.as_text, steps, width, hasher)
