"""Impute, encode and scale a table into one matrix, with a ColumnTransformer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn import preprocessing as sk
from sklearn.pipeline import make_pipeline

from ..common.errors import InputError
from ..common.machine import COPIES_IN_A_FIT, require_memory
from ..common.sklearn_compat import seed_target_encoder
from ..common.types import Estimator
from ..common.words import show
from ..data.columns import MOST_ONE_HOT_LEVELS, Column, Kind
from ..data.dataset import Dataset
from ..data.readers import DATE_PARTS, date_part_names
from .encoders import HashedWords, SparseTfidf, WithTails
from .plan import Preparation, Treatment, conversion_of, make_reader, text_labels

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
class _Block:
    """Columns that pass through the same steps, and come out `width` wide."""

    name: str
    columns: list[Column]
    steps: list[Estimator]
    width: int
    action: Treatment | None = None


def encoded(data: Dataset, names: list[Any], needs: Needs, seed: int) -> Preparation:
    """A block of steps for each kind of column that the table has."""
    columns = [data.column(name) for name in names]
    # A table of numbers keeps its constants, so it scores the same whether or not it came as text.
    all_numbers = all(column.kind is Kind.NUMBER for column in columns)
    useful = [c for c in columns if not (c.missing.all() if all_numbers else c.constant)]
    if not useful:
        raise InputError("Every feature is constant or empty. Add a column that varies.")
    numbers, dates, few, many, texts = ([c for c in useful if c.kind is kind] for kind in Kind)
    many += [column for column in texts if len(column.levels) <= len(data) / 2]
    if data.target.n_classes > _MOST_TARGET_ENCODED_CLASSES:
        few, many = few + many, []
    blocks = [
        _numbers(numbers, needs, needs.tails and not all_numbers),
        _dates(dates, needs),
        _categories(few, needs),
        _many_valued(many, needs, data.target.n_classes, seed),
        *(words(column, f"text {number}", needs, seed) for number, column in enumerate(texts, 1)),
    ]
    blocks = [block for block in blocks if block.columns]
    _check_size(blocks, len(data))

    kept = dict.fromkeys(column.name for column in useful)
    actions = {name: Treatment.CONSTANT for name in names if name not in kept}
    actions |= {
        c.name: Treatment.IMPUTED for c in numbers if not needs.takes_missing and c.missing.any()
    }
    actions |= {c.name: block.action for block in blocks if block.action for c in block.columns}
    label_of = dict(zip(kept, text_labels(list(kept)), strict=True))
    conversions = {c.name: how for c in useful if (how := conversion_of(c, data.dtypes[c.name]))}
    reader = make_reader(data, list(kept), list(label_of.values()), conversions)
    encoder = _column_transformer(blocks, label_of, bool(texts) and needs.sparse_text)
    return Preparation(reader, encoder, needs, actions, needs.scaled, needs.tails)


def _column_transformer(blocks: list[_Block], label_of: dict[Any, str], sparse: bool) -> Estimator:
    from sklearn.compose import ColumnTransformer

    parts = []
    for block in blocks:
        picks = []
        for column in block.columns:
            label = label_of[column.name]
            picks += [label, *date_part_names(label)] if column.kind is Kind.DATE else [label]
        parts.append((block.name, chained(block.steps), picks))
    encoder: Estimator = ColumnTransformer(parts, sparse_threshold=float(sparse))
    if get_config()["transform_output"] != "default":
        encoder.set_output(transform="default")
    return encoder


def chained(steps: list[Estimator]) -> Any:
    return make_pipeline(*steps) if len(steps) > 1 else [*steps, "passthrough"][0]


def _check_size(blocks: list[_Block], n_rows: int) -> None:
    width = sum(block.width for block in blocks)
    widest = max(blocks, key=lambda block: block.width)
    require_memory(
        n_rows * width * 8 * COPIES_IN_A_FIT,
        f"A dense encoding of {n_rows:,} rows and {width:,} columns",
        f"Leave out some {widest.name} such as {show(widest.columns[0].name)} with drop, use "
        "fewer rows, or start your pipeline with a sparse encoder.",
    )


def _imputer(needs: Needs) -> list[Estimator]:
    from sklearn.impute import SimpleImputer

    # With the indicator the fill value hardly matters, and a mean is far quicker than a median.
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=True)
    return [] if needs.takes_missing else [imputer]


def _scaler(needs: Needs) -> Any:
    return sk.MinMaxScaler(clip=True) if needs.non_negative else sk.StandardScaler()


def _numbers(columns: list[Column], needs: Needs, tails: bool) -> _Block:
    steps = _imputer(needs)
    if needs.scaled:
        steps.append(_scaler(needs))
    if tails:
        steps.append(WithTails())
    return _Block("numbers", columns, steps, len(columns) * (1 + tails))


def _dates(columns: list[Column], needs: Needs) -> _Block:
    # Not standardised: dates that span one season would blow its flat wave up to unit size.
    steps = [*_imputer(needs), sk.MinMaxScaler(clip=needs.non_negative)]
    width = (1 + len(DATE_PARTS)) * len(columns)
    return _Block("dates", columns, steps, width, Treatment.DATE_PARTS)


def _categories(columns: list[Column], needs: Needs) -> _Block:
    if needs.ordinal:
        return _Block(
            "categories", columns, [ordinal_encoder(np.nan)], len(columns), Treatment.ENCODED
        )
    sizes = [len(column.levels) for column in columns]
    encoder = sk.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    if max(sizes, default=0) > MOST_ONE_HOT_LEVELS:
        encoder.set_params(max_categories=_FEW_WORDS)
    width = sum(min(size, _FEW_WORDS) for size in sizes)
    return _Block("categories", columns, [encoder], width, Treatment.ENCODED)


def ordinal_encoder(unknown: float) -> Any:
    return sk.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=unknown)


def _many_valued(columns: list[Column], needs: Needs, n_classes: int, seed: int) -> _Block:
    steps = [target_encoder(n_classes, seed), _scaler(needs)]
    width = len(columns) * (n_classes if n_classes > 2 else 1)
    return _Block("many-valued categories", columns, steps, width, Treatment.TARGET_MEANS)


def target_encoder(n_classes: int, seed: int) -> Any:
    encoder = sk.TargetEncoder(target_type="auto" if n_classes else "continuous")
    seed_target_encoder(encoder, seed, stratify=False)
    return encoder


def words(column: Column, name: str, needs: Needs, seed: int) -> _Block:
    from sklearn.decomposition import TruncatedSVD

    steps = [SparseTfidf(sublinear_tf=True)]
    if needs.sparse_text:
        n_words, width = _SPARSE_WORDS, 0
    elif needs.non_negative:
        n_words = width = _FEW_WORDS
    else:
        n_words, width = _DENSE_WORDS, max(1, min(_TEXT_TOPICS, len(column.values) // 5))
        steps.append(TruncatedSVD(width, n_iter=2, random_state=seed))
    return _Block(
        name, [column], [HashedWords(n_words, column.ngrams), *steps], width, Treatment.WORDS
    )
