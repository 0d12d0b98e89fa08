"""Run a user's ColumnTransformer as blocks of columns that are read once for all folds.

The same transformers are fitted on the same values. What goes is the work around them: picking
columns from a frame, checking it again at each step, and comparing text.
"""

from typing import Any

import numpy as np
import pandas as pd
import sklearn

from ..common.types import Estimator, Rows
from ..data.readers import select
from ..models.introspect import parameters, unrolled, walk
from ..models.model_inputs import uses_names
from .shortcuts.protocol import is_exactly

Part = tuple[list[Estimator], list[str]]  # Steps, and the columns that they get.


def column_parts(steps: list[Estimator], columns: list[Any]) -> list[Part] | None:
    """The parts of the first step, if it is a ColumnTransformer that picks plainly by name."""
    front = steps[0]
    if not is_exactly(front, "ColumnTransformer") or front.transformer_weights:
        return None
    asks_for_frames = any(hasattr(part, "_sklearn_output_config") for _, part in walk(steps))
    if asks_for_frames or sklearn.get_config()["transform_output"] != "default":
        return None
    named = [(step, picks) for _, step, picks in front.transformers]
    known = {name for name in columns if type(name) is str}
    if not all(
        isinstance(picks, list) and all(type(n) is str for n in picks) for _, picks in named
    ):
        return None
    picked = {name for _, picks in named for name in picks}
    if len(known) < len(columns) or not picked <= known:
        return None
    named.append((front.remainder, [name for name in columns if name not in picked]))
    used = [(step, picks) for step, picks in named if picks and step != "drop"]
    if not all(step == "passthrough" or hasattr(step, "transform") for step, _ in used):
        return None
    return [
        ([] if step == "passthrough" else unrolled(step), picks) for step, picks in used
    ] or None


def part_data(part: Part, frame: pd.DataFrame) -> Rows:
    steps, picks = part
    rows = frame[picks]
    if uses_names(steps):
        return rows
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in rows.dtypes):
        return np.asfortranarray(select(rows, picks, "array"))
    if steps and _is_plain_encoder(steps[0]) and all(_is_complete_text(rows[n]) for n in picks):
        # Codes in sorted order make the very same matrix.
        coded = (pd.factorize(rows[name]) for name in picks)
        return np.array([w.to_numpy(dtype=object).argsort().argsort()[c] for c, w in coded]).T
    return rows


def _is_plain_encoder(step: Estimator) -> bool:
    if not is_exactly(step, "OneHotEncoder", "OrdinalEncoder"):
        return False
    found = parameters(step)
    by_level = any(not isinstance(found.get(name), str | None) for name in ("categories", "drop"))
    # An error about an unknown level must name the level.
    return not by_level and found["handle_unknown"] != "error"


def _is_complete_text(column: pd.Series) -> bool:
    is_text = column.ndim == 1 and pd.api.types.infer_dtype(column) == "string"
    return bool(is_text and not column.hasnans)
