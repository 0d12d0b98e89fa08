"""scikit-learn's private tree builder. Whoever uses it checks a tree against a real one first."""

from functools import partial
from typing import Any

import numpy as np

from .types import Array, Estimator


class TreeGrower:
    """Grows and asks more trees like those of a fitted forest, without an estimator for each."""

    def __init__(self, forest: Estimator, X: Any, y: Array, weights: Array | None) -> None:
        from sklearn.tree import _classes as trees

        tree, is_sparse = forest.estimators_[0], hasattr(X, "tocsc")
        self._X, self._y, self._forest = X, y.astype(float)[:, None], forest
        self._missing = tree._compute_missing_values_in_feature_mask(X)
        self._generator = np.random.RandomState()
        self._new_tree = partial(trees.Tree, *tree.tree_.__reduce__()[1])
        # From 1.8 on, weights steer the draw of the rows instead of multiplying their counts.
        self._draws_by_weight = hasattr(forest, "_sample_weight")
        self._weights = getattr(forest, "_sample_weight", weights)
        if hasattr(forest, "classes_"):
            criterion = trees.CRITERIA_CLF[tree.criterion](1, tree.tree_.n_classes)
        else:
            criterion = trees.CRITERIA_REG[tree.criterion](1, len(y))
        leaf, depth = tree.min_samples_leaf, tree.max_depth or np.iinfo(np.int32).max
        kind = (trees.SPARSE_SPLITTERS if is_sparse else trees.DENSE_SPLITTERS)[tree.splitter]
        splitter = kind(criterion, tree.max_features_, leaf, 0.0, self._generator, None)
        limits = (splitter, max(tree.min_samples_split, 2 * leaf), leaf, 0.0, depth)
        self._builder = trees.DepthFirstTreeBuilder(*limits, tree.min_impurity_decrease)

    def grow(self, seed: int) -> Any:
        tree, weights = self._new_tree(), self._weights
        if self._forest.bootstrap:
            weights = self._drawn(seed)
        self._generator.seed(seed)
        self._builder.build(tree, self._X, self._y, weights, self._missing)
        return tree

    def _drawn(self, seed: int) -> Array:
        self._generator.seed(seed)
        n_rows, size, weights = len(self._y), self._forest._n_samples_bootstrap, self._weights
        if weights is not None and self._draws_by_weight:
            rows, weights = self._generator.choice(n_rows, size, p=weights / weights.sum()), None
        else:
            rows = self._generator.randint(0, n_rows, size)
        return np.bincount(rows, minlength=n_rows) * (1.0 if weights is None else weights)
