"""Grid and random searches, run on our engine so that their candidates share work."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.model_selection import GridSearchCV, ParameterGrid, ParameterSampler

from ...common.checks import is_whole
from ...common.types import Array, Estimator
from ...metrics.base import Sample
from ...metrics.choice import read_metrics
from ...models.fingerprint import digest
from ...models.inner_folds import splits_inside
from ...models.introspect import unrolled
from ...models.prediction import Prediction, predict
from ...models.tuning import tuning_from
from .protocol import FoldData, Tuned, decline, is_exactly, step_aside

# Our metrics of these names are scikit-learn's scorers wherever they are defined.
_SCORINGS = (
    *("accuracy", "balanced_accuracy", "f1_macro", "neg_log_loss", "r2"),
    *("neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"),
)
_OF_TWO_CLASSES = ("roc_auc", "average_precision", "f1", "precision", "recall")
_OWN_SCORES = {ClassifierMixin.score: "accuracy", RegressorMixin.score: "r2"}
_NEAR = 1e-10


def key(search: Estimator) -> Hashable:
    if not is_exactly(search, "GridSearchCV", "RandomizedSearchCV") or search.refit is not True:
        return None
    known = search.scoring is None or search.scoring in (*_SCORINGS, *_OF_TWO_CLASSES)
    is_seeded = is_whole(getattr(search, "random_state", 0))
    return known and is_seeded and not splits_inside(search.estimator) and id(search)


def solve(searches: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    if fold.weights is not None:
        return step_aside(searches, "the rows have weights")
    return [_search(search, fold) for search in searches]


def _search(search: Estimator, fold: FoldData) -> Prediction | None:
    assert fold.inner
    settings, target, splits = _settings(search), fold.inner.target, fold.inner.splits(search)

    def candidate(its: dict[str, Any]) -> Any:
        return clone(search.estimator).set_params(**clone(its, safe=False))

    scoring = search.scoring or _own_scoring(search, settings)
    if not scoring or (scoring in _OF_TWO_CLASSES and target.n_classes != 2):
        return decline(search, "its score is not one of ours")
    truths = [fold.y[splits.test(number)] for number in range(len(splits))]
    # Where a class is missing, scikit-learn's scorers have rules of their own.
    trained = (fold.y[splits.train(number)] for number in range(len(splits)))
    needs_all = target.n_classes and scoring != "accuracy"
    if needs_all and any(len(np.unique(y)) < target.n_classes for y in (*truths, *trained)):
        return decline(search, "an inner fold lacks a class")
    found = fold.inner.predict(search, lambda: list(map(candidate, settings)), splits)
    if found is None:
        return decline(search, "it is quicker by itself, or a candidate failed")
    (metric,) = read_metrics(scoring)

    def score(truth: Array, prediction: Prediction) -> float:
        sample = Sample(target, truth, prediction)
        return np.nan if metric.obstacle(sample) else metric.sign * metric.score(sample)

    means = np.array([list(map(score, truths, each)) for each in found]).mean(axis=1)
    if metric.task != target.task or not np.isfinite(means).all():
        return decline(search, "an inner score is undefined")
    best, labels = int(means.argmax()), target.as_array(np.arange(len(fold.y)))
    close = [best] if scoring == "accuracy" else _too_close_to_call(means, found)
    if len(close) == 1:
        chosen, claimed = settings[close[0]], means[close[0]]
        model = candidate(chosen).fit(fold.train, labels)
    else:
        grids = [{name: [value] for name, value in settings[n].items()} for n in close]
        folds = [(splits.train(n), splits.test(n)) for n in range(len(splits))]
        final = GridSearchCV(search.estimator, grids, scoring=search.scoring, cv=folds)
        model = final.fit(fold.train, labels).best_estimator_
        chosen, claimed = settings[close[final.best_index_]], final.best_score_
    return Tuned(
        **vars(predict(model, fold.test, fold.classes)), tuning=tuning_from(chosen, claimed)
    )


def _settings(search: Estimator) -> list[dict[str, Any]]:
    if hasattr(search, "param_grid"):
        return list(ParameterGrid(search.param_grid))
    space, seed = search.param_distributions, search.random_state
    return list(ParameterSampler(space, search.n_iter, random_state=seed))


def _own_scoring(search: Estimator, settings: list[dict[str, Any]]) -> str | None:
    """What the candidates' `score` method computes."""
    if any(hasattr(value, "predict") for each in settings for value in each.values()):
        return None
    final = unrolled(search.estimator)[-1]
    if is_exactly(final, "KNeighborsClassifier"):  # Its own method only passes the call on.
        return "accuracy"
    return _OWN_SCORES.get(getattr(type(final), "score", None))


def _too_close_to_call(means: Array, found: list[list[Prediction]]) -> list[int]:
    """Those between which rounding may decide. Of any that predict alike, the first would win."""
    distinct: dict[Any, int] = {}
    for number in np.flatnonzero(means >= means.max() - _NEAR * abs(means.max())).tolist():
        parts = (
            part for each in found[number] for part in (each.values, each.proba, each.decision)
        )
        distinct.setdefault(digest(*parts), number)
    return list(distinct.values())
