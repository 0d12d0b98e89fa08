"""The few transformers that scikit-learn lacks."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.model_selection import check_cv
from sklearn.preprocessing import TargetEncoder

from ..common.standalone import standalone
from ..common.types import Array, Rows


@standalone
class HashedWords(BaseEstimator):  # type: ignore[misc]
    """Counts of hashed words or character `ngrams`. It learns nothing, so it may run once."""

    def __init__(self, n_features: int, ngrams: tuple[int, int] | None = None) -> None:
        self.n_features, self.ngrams = n_features, ngrams

    def fit(self, X: Rows, y: Any = None) -> "HashedWords":
        return self

    def transform(self, X: Rows) -> Rows:
        codes, texts = pd.factorize(np.asarray(X, dtype=object).ravel())
        hasher = HashingVectorizer(n_features=self.n_features, alternate_sign=False, norm=None)
        if self.ngrams:
            hasher.set_params(analyzer="char", ngram_range=self.ngrams)
        return hasher.transform(texts)[codes]

    def get_feature_names_out(self, input_features: Any) -> Array:
        return np.array([f"{input_features[0]}_word{n}" for n in range(self.n_features)], object)

    def set_output(self, *, transform: str | None = None) -> "HashedWords":
        return self  # Counts stay sparse.


@standalone
class SparseTfidf(TfidfTransformer, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """A pipeline refuses `set_output` if one of its steps lacks it, as TfidfTransformer does."""

    def set_output(self, *, transform: str | None = None) -> "SparseTfidf":
        return self


@standalone
class WithTails(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Adds each column's excess beyond 3 sd, so that outliers do not bend the main slope."""

    def fit(self, X: Rows, y: Any = None) -> "WithTails":
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: Rows) -> Array:
        return np.hstack([X, X - np.clip(X, -3, 3)])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        names = range(self.n_features_in_) if input_features is None else input_features
        return np.array([f"{name}{end}" for end in ("", "_tail") for name in names], object)


@standalone
class InPlace(BaseEstimator):  # type: ignore[misc]
    """Replaces some columns of a frame by a transformer's output, under their names.

    `parts` holds (transformer, columns). Outputs beyond one per column go at the end.
    """

    def __init__(self, parts: list[tuple[Any, list[str]]]) -> None:
        self.parts = parts

    def fit(self, X: pd.DataFrame, y: Any = None) -> "InPlace":
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        self.parts_ = [(clone(step), names) for step, names in self.parts]
        with config_context(transform_output="default"):
            outputs = [step.fit_transform(X[names], y) for step, names in self.parts_]
        frame = self._join(X, outputs)
        self.names_out_ = np.array(frame.columns, dtype=object)
        return frame

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        with config_context(transform_output="default"):
            return self._join(X, [step.transform(X[names]) for step, names in self.parts_])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return self.names_out_

    def _join(self, X: pd.DataFrame, outputs: list[Array]) -> pd.DataFrame:
        columns = {name: column.array for name, column in X.items()}
        for (_, names), values in zip(self.parts_, outputs, strict=True):
            more = [f"{names[0]}__{number}" for number in range(len(names), values.shape[1])]
            columns.update(zip([*names, *more], values.T, strict=True))
        return pd.DataFrame(columns, index=X.index)


@standalone
class SplitTargetEncoder(TargetEncoder):  # type: ignore[misc]
    """TargetEncoder with a splitter as `cv`, which it takes only from scikit-learn 1.9."""

    _parameter_constraints: ClassVar = TargetEncoder._parameter_constraints | {
        "cv": "no_validation"
    }

    def fit_transform(self, X: Rows, y: Any) -> Array:
        encoded, y = np.array(self.fit(X, y).transform(X)), np.ravel(y)
        rows: Any = getattr(X, "iloc", X)
        names = pd.Index(self.get_feature_names_out())
        for train, test in check_cv(self.cv).split(X, y):
            part = clone(self).set_params(target_type=self.target_type_).fit(rows[train], y[train])
            encoded[test] = 0  # For a class that these training rows lack.
            places = names.get_indexer(part.get_feature_names_out())
            encoded[np.ix_(test, places)] = part.transform(rows[test])
        return encoded
