"""Encode blocks of columns that were read once for all folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone

from ..common.types import Array, Estimator, Rows
from ..data import readers
from ..preparation.plan import Block, Preparation
from .transforming import fit_transform


def block_data(block: Block) -> Rows:
    """Categories become codes in sorted order, which encoders treat just like the texts."""
    if block.hasher:
        column = block.columns[0]
        return block.hasher.transform(column.levels)[column.values]
    if block.read is readers.as_date_parts:
        parts = [readers.as_date_parts(column.values.to_series()) for column in block.columns]
        return np.asfortranarray(np.hstack(parts))
    return np.array([column.values for column in block.columns]).T


@dataclass(frozen=True)
class BlockEncoder:
    """Fits each block's steps and joins the blocks, as a ColumnTransformer would."""

    steps: list[list[Estimator]]
    sparse_threshold: float

    @classmethod
    def of(cls, preparation: Preparation) -> "BlockEncoder":
        steps = [[s for s in block.steps if not _is_idle(s, block)] for block in preparation.blocks]
        return cls(steps, float(preparation.sparse))

    def encode(self, train: list[Rows], y: Array, test: list[Rows]) -> tuple[Rows, Rows]:
        pairs = []
        for steps, seen, unseen in zip(self.steps, train, test, strict=True):
            for step in steps:
                with config_context(transform_output="default", enable_metadata_routing=False):
                    seen, unseen = fit_transform(clone(step), seen, y, unseen, owned=True)
            pairs.append((seen, unseen))
        sides = list(zip(*pairs, strict=True))
        # A sparse matrix's size counts its stored cells only.
        density = sum(p.size for p in sides[0]) / max(1, sum(np.prod(p.shape) for p in sides[0]))
        stays_sparse = any(map(sparse.issparse, sides[0])) and density < self.sparse_threshold
        return _join(sides[0], stays_sparse), _join(sides[1], stays_sparse)


def _join(parts: tuple[Rows, ...], stays_sparse: bool) -> Rows:
    if stays_sparse:
        blocks = [part if sparse.issparse(part) else np.asarray(part, float) for part in parts]
        return sparse.hstack(blocks).tocsr()
    dense = [part.toarray() if sparse.issparse(part) else np.asarray(part) for part in parts]
    return dense[0] if len(dense) == 1 and dense[0].flags.writeable else np.hstack(dense)


def _is_idle(step: Any, block: Block) -> bool:
    return hasattr(step, "add_indicator") and not any(c.missing.any() for c in block.columns)
