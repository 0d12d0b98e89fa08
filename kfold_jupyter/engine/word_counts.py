"""Texts tokenised once for all folds. Each fold's vocabulary comes from its training rows alone."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config

from ..common.checks import is_whole
from ..common.isolation import capture_output
from ..common.log import log
from ..common.types import Array, Estimator, Rows
from ..models.fingerprint import fingerprint
from ..models.introspect import parameters
from .shortcuts.protocol import altered, is_exactly

NAME = "the texts tokenised once"
_WEIGHTING = ("norm", "use_idf", "smooth_idf", "sublinear_tf")
_AFTER_TOKENS = ("min_df", "max_df", "max_features", "binary", "dtype", *_WEIGHTING)
_TRIAL_TEXTS = 20


@dataclass(frozen=True)
class WordCounts:
    """Words are numbered in sorted order. A row lists them as they first stand in its text."""

    all_texts: pd.Series
    rows: Array
    counts: sparse.csr_matrix

    @property
    def texts(self) -> pd.Series:
        return self.all_texts.iloc[self.rows]

    @property
    def size(self) -> int:
        return 4 * int(self.counts.nnz)

    def take(self, rows: Array, axis: int = 0) -> "WordCounts":
        return WordCounts(self.all_texts, self.rows[rows], self.counts[rows])


def tokens_key(step: Estimator) -> Hashable:
    """Equal for vectorizers that cut a text alike. None for any other step."""
    if not is_exactly(step, "CountVectorizer", "TfidfVectorizer") or step.vocabulary is not None:
        return None
    limits = (step.min_df, step.max_df)
    is_valid = all(is_whole(x, 1) or (isinstance(x, float) and 0 <= x <= 1) for x in limits)
    is_valid &= step.max_features is None or is_whole(step.max_features, 1)
    is_valid &= isinstance(step.binary, bool) and step.dtype in (np.float64, np.float32, np.int64)
    if not is_valid or (hasattr(step, "norm") and step.dtype is np.int64):
        return None
    return fingerprint({n: v for n, v in parameters(step).items() if n not in _AFTER_TOKENS}).key


def tokenised(step: Estimator, texts: Rows) -> Rows:
    """The texts as they are, if the vectorizer has anything to say about them or its settings."""
    if not (isinstance(texts, pd.Series) and all(type(text) is str for text in texts.tolist())):
        return texts
    try:
        with capture_output() as heard:
            agrees = _agrees(step, texts.iloc[:_TRIAL_TEXTS])
        if agrees and not heard.warnings:
            return _counted(step, texts)
        log.debug("Texts are tokenised in each fold: a trial warned or differed.")
    except Exception as error:  # The plain fit will raise it.
        log.debug("Texts are tokenised in each fold: %r", error)
    return texts


def _counted(step: Estimator, texts: pd.Series) -> WordCounts:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    number, analyze = numbers.__getitem__, step.build_analyzer()
    numbered = [np.fromiter(map(number, analyze(text)), np.int32) for text in texts.tolist()]
    n_words = max(len(numbers), 1)
    place = np.empty(n_words, np.int32)
    place[list(map(number, sorted(numbers)))] = np.arange(len(numbers))
    starts = np.repeat(np.arange(len(texts)) * n_words, list(map(len, numbered)))
    entries, cells = pd.factorize(starts + np.concatenate(numbered))
    rows, words = np.divmod(cells, n_words)
    bounds = np.searchsorted(rows, np.arange(len(texts) + 1))
    parts = np.bincount(entries).astype(np.int32), place[words], bounds
    return WordCounts(texts, np.arange(len(texts)), sparse.csr_matrix(parts, (len(texts), n_words)))


def _agrees(step: Estimator, texts: pd.Series) -> bool:
    """The order of a row's entries decides how sums round, and is no promise of the library's."""
    trial = altered(step, min_df=1, max_df=1.0, max_features=None)
    counted = _counted(trial, texts)
    found, expected = vectorize(trial, counted, counted), trial.fit_transform(texts)
    return found is not None and all(
        np.array_equal(getattr(found[0], name), getattr(expected, name))
        for name in ("indptr", "indices", "data")
    )


def vectorize(step: Estimator, train: WordCounts, test: WordCounts) -> tuple[Rows, Rows] | None:
    """What the vectorizer would give, or None where it would raise an error."""
    from sklearn.feature_extraction.text import TfidfTransformer

    if not len(kept := _vocabulary(step, train.counts)):
        return None
    place = np.full(train.counts.shape[1], -1, np.int32)
    place[kept] = np.arange(len(kept))
    # The vectorizer leaves a training row's words in the order in which it first met them.
    met = pd.unique(train.counts.indices)
    met = met[place[met] >= 0]
    rank = np.full_like(place, -1)
    rank[met] = np.arange(len(met))
    seen, unseen = _renumbered(step, train.counts, rank), _renumbered(step, test.counts, place)
    seen.indices, seen.has_sorted_indices = place[met][seen.indices], False
    if not hasattr(step, "norm"):
        return seen, unseen
    weighting = TfidfTransformer(**{name: getattr(step, name) for name in _WEIGHTING}).fit(seen)
    return weighting.transform(seen, copy=False), weighting.transform(unseen, copy=False)


def _vocabulary(step: Estimator, counts: sparse.csr_matrix) -> Array:
    n_texts, n_words = counts.shape
    least, most = (x if is_whole(x) else x * n_texts for x in (step.min_df, step.max_df))
    in_texts = np.bincount(counts.indices, minlength=n_words)
    kept = np.flatnonzero((in_texts >= max(least, 1)) & (in_texts <= most))
    if step.max_features is None or len(kept) <= step.max_features:
        return kept
    totals = in_texts if step.binary else np.bincount(counts.indices, counts.data, n_words)
    # The same unstable sort on the same type breaks ties as the vectorizer does.
    return np.sort(kept[(-totals[kept].astype(step.dtype)).argsort()[: step.max_features]])


def _renumbered(step: Estimator, counts: sparse.csr_matrix, numbers: Array) -> Rows:
    """Only the words that have a number, sorted by it."""
    words = numbers[counts.indices]
    known = words >= 0
    bounds = np.append(0, np.cumsum(known))[counts.indptr].astype(np.int32)
    values = (np.minimum(counts.data, 1) if step.binary else counts.data)[known].astype(step.dtype)
    as_array = get_config().get("sparse_interface", "spmatrix") != "spmatrix"
    kind = sparse.csr_array if as_array else sparse.csr_matrix
    found = kind((values, words[known], bounds), (counts.shape[0], numbers.max() + 1))
    return found.tocsc().tocsr()  # Twice as quick as sorting each row.
