"""Which rows belong together: by a column, by being copies, or by several such links."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..common.types import Array
from .columns import NUMBER_OBJECTS, is_numeric, sorted_levels

DUPLICATES = "duplicates"
# A whole number's ".0", the mark between a letter and its number, and leading zeros.
_INCIDENTAL = (r"(?m)(?<=\d)\.0+$", r"(?<=[^\W\d])[ _.#-]+(?=\d)", r"(?<![\d.])0+(?=\d)")


def holds_numbers(column: pd.Series) -> bool:
    return is_numeric(column.dtype) or pd.api.types.infer_dtype(column) in NUMBER_OBJECTS


def group_codes(column: pd.Series) -> Any:
    """Each row's group, numbered in sorted order."""
    if holds_numbers(column):
        return pd.factorize(column, sort=True)[0]
    codes, levels = sorted_levels(column)
    return merged_levels(levels)[codes]


def merged_levels(levels: Any) -> Any:
    """A number for each text. P7, p7 and P-007 are one group, and so are 7 and 7.0."""
    text = unicodedata.normalize("NFKC", "\n".join(levels)).casefold()
    for pattern in _INCIDENTAL:
        text = re.sub(pattern, "", text)
    return pd.factorize(np.array(text.split("\n"), dtype=object))[0]


def linked_groups(groupings: list[Any]) -> Any:
    """Rows that share a group in any of these, directly or through other rows, are one group."""
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(groupings[0]))
    # Each row is tied to one row of each of its groups.
    anchors = np.zeros((len(groupings), len(rows)), dtype=int)
    for anchor, groups in zip(anchors, groupings, strict=True):
        codes = pd.factorize(groups)[0]
        anchor[codes] = rows
        anchor[:] = anchor[codes]
    ends = (np.tile(rows, len(groupings)), anchors.ravel())
    ties = sparse.coo_matrix((np.ones(anchors.size), ends), shape=(len(rows), len(rows)))
    return pd.factorize(connected_components(ties, directed=False)[1])[0]


def duplicate_groups(columns: Iterable[Array]) -> Array:
    """A code for each row, shared by the rows that agree in every column."""
    columns = iter(columns)
    n_rows = len(first := next(columns))
    rows, codes = np.arange(n_rows), np.zeros(n_rows, dtype=np.int64)
    for column in chain([first], columns):
        # Rows already told apart drop out, so one continuous column ends the search.
        values, distinct = pd.factorize(column[rows], use_na_sentinel=False)
        codes = pd.factorize(codes * len(distinct) + values)[0] if codes.any() else values
        shared = np.bincount(codes)[codes] > 1
        rows, codes = rows[shared], codes[shared]
        if not len(rows):
            return np.arange(n_rows)
    groups = np.arange(n_rows)
    groups[rows] = n_rows + codes
    return np.asarray(pd.factorize(groups)[0])
