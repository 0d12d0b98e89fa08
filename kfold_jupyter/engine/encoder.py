"""Run a preparation on blocks that were read once for all folds.

This gives the same matrix as `Preparation.transformers`, which starts from raw rows.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ..common.types import Array, Rows
from ..problem import tidy
from ..problem.preparation import Block, Preparation
from .transforming import fit_transform


def block_data(block: Block) -> Rows:
    """Categories become codes in sorted order, which encoders treat just like the texts."""
    if block.hasher:
        column = block.columns[0]
        return block.hasher.transform(column.levels)[column.values]
    if block.read is tidy.as_date_parts:
        parts = [tidy.as_date_parts(column.values.to_series()) for column in block.columns]
        return np.asfortranarray(np.hstack(parts))
    return np.array([column.values for column in block.columns]).T


class BlockEncoder:
    def __init__(self, preparation: Preparation) -> None:
        self.sparse = preparation.sparse
        self.steps = [
            [step for step in block.steps if not _is_idle(step, block)]
            for block in preparation.blocks
        ]

    def encode(self, train: list[Rows], y: Array, test: list[Rows]) -> tuple[Rows, Rows]:
        pairs = []
        for steps, seen, unseen in zip(self.steps, train, test, strict=True):
            for step in steps:
                seen, unseen = fit_transform(clone(step), seen, y, unseen, owned=True)
            pairs.append((seen, unseen))
        return self._join([seen for seen, _ in pairs]), self._join([unseen for _, unseen in pairs])

    def _join(self, parts: list[Rows]) -> Rows:
        if self.sparse:
            return sparse.hstack(parts).tocsr()
        dense = [part.toarray() if sparse.issparse(part) else part for part in parts]
        return dense[0] if len(dense) == 1 else np.hstack(dense)


def _is_idle(step: Any, block: Block) -> bool:
    return hasattr(step, "add_indicator") and not any(c.gaps.any() for c in block.columns)
