"""Run a ColumnTransformer as blocks of columns that are read once for all folds.

The same transformers are fitted on the same values. What goes is the work around them: picking
columns from a frame, checking it again at each step, and comparing text.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context

from ..common.sklearn_compat import output_format
from ..common.types import Estimator, Rows
from ..data.readers import as_array
from ..models.introspect import parameters, parts_of, unrolled
from ..models.traits import uses_names
from ..preparation.encoders import HashedWords, SplitTargetEncoder
from .shortcuts.protocol import is_exactly
from .transforming import converts_to_float, gives_arrays
from .word_counts import tokenised, tokens_key

# Fits a step on the training side, and returns both sides transformed.
Apply = Callable[[Estimator, Rows, Rows], tuple[Rows, Rows]]


@dataclass(frozen=True)
class BlockEncoder:
    parts: list[tuple[list[Estimator], list[str] | str]]  # Steps, and the columns that they get.
    sparse_threshold: float

    @classmethod
    def of(cls, front: Estimator, columns: list[Any]) -> "BlockEncoder | None":
        """None unless `front` is a ColumnTransformer that picks plainly by name."""
        if not is_exactly(front, "ColumnTransformer") or front.transformer_weights:
            return None
        if not gives_arrays(front) or {*map(output_format, parts_of(front))} - {None, "default"}:
            return None
        named = [(step, picks) for _, step, picks in front.transformers]
        if not all(isinstance(picks, list) or _reads_text(step, picks) for step, picks in named):
            return None
        picked = [n for _, picks in named for n in ([picks] if isinstance(picks, str) else picks)]
        if {type(name) for name in (*columns, *picked)} != {str} or {*picked} - {*columns}:
            return None
        unpicked = {*columns} - {*picked}
        named.append((front.remainder, [name for name in columns if name in unpicked]))
        used = [(step, picks) for step, picks in named if picks and step != "drop"]
        if not used or not all(s == "passthrough" or hasattr(s, "transform") for s, _ in used):
            return None
        parts = [([] if step == "passthrough" else unrolled(step), picks) for step, picks in used]
        return cls(parts, front.sparse_threshold)

    def read(self, frame: pd.DataFrame) -> list[Rows]:
        return [_block(steps, frame[picks]) for steps, picks in self.parts]

    def encode(self, train: list[Rows], test: list[Rows], apply: Apply) -> tuple[Rows, Rows]:
        pairs = []
        with config_context(transform_output="default"):
            for (steps, _), seen, unseen in zip(self.parts, train, test, strict=True):
                for step in steps:
                    if not isinstance(step, HashedWords):  # That was done as the block was read.
                        seen, unseen = apply(step, seen, unseen)
                pairs.append((seen, unseen))
        trains, tests = zip(*pairs, strict=True)
        # A sparse matrix's size counts its stored cells only.
        density = sum(p.size for p in trains) / max(1, sum(np.prod(p.shape) for p in trains))
        stays_sparse = any(map(sparse.issparse, trains)) and density < self.sparse_threshold
        return _join(trains, stays_sparse), _join(tests, stays_sparse)


def _reads_text(step: Estimator, picks: Any) -> bool:
    return isinstance(picks, str) and bool(picks) and tokens_key(unrolled(step)[0]) is not None


def _block(steps: list[Estimator], rows: Any) -> Rows:
    first = steps[0] if steps else None
    if isinstance(rows, pd.Series):
        return tokenised(steps[0], rows)
    if isinstance(first, HashedWords):
        return first.transform(rows)
    if uses_names(steps):
        return rows
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in rows.dtypes):
        numbers = as_array(rows)
        widens = numbers.dtype.kind != "f" and first is not None and converts_to_float(first)
        return np.asfortranarray(numbers, float if widens else None)
    columns = [column for _, column in rows.items()]
    if first is not None and _is_plain_encoder(first) and all(map(_is_complete_text, columns)):
        return np.array([_sorted_codes(column.array) for column in columns]).T
    return rows


def _sorted_codes(text: Any) -> Any:
    """An encoder makes the very same matrix of these as of the text."""
    is_coded = isinstance(text, pd.Categorical)
    codes, words = (text.codes, text.categories) if is_coded else pd.factorize(text)
    return np.asarray(words, dtype=object).argsort().argsort()[codes]


def _is_plain_encoder(step: Estimator) -> bool:
    encoders = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
    if not (is_exactly(step, *encoders) or isinstance(step, SplitTargetEncoder)):
        return False
    found = parameters(step)
    by_level = any(not isinstance(found.get(name), str | None) for name in ("categories", "drop"))
    # An error about an unknown level must name the level.
    return not by_level and found.get("handle_unknown") != "error"


def _is_complete_text(column: pd.Series) -> bool:
    values = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    return pd.api.types.infer_dtype(values) == "string" and not column.hasnans


def _join(parts: tuple[Rows, ...], stays_sparse: bool) -> Rows:
    if stays_sparse:
        blocks = [part if sparse.issparse(part) else np.asarray(part, float) for part in parts]
        return sparse.hstack(blocks).tocsr()
    dense = [part.toarray() if sparse.issparse(part) else np.asarray(part) for part in parts]
    return dense[0] if len(dense) == 1 and dense[0].flags.writeable else np.hstack(dense)
