"""Fold scores against cross_validate, and pooled scores against sklearn.metrics."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn import metrics as m
from sklearn import model_selection as ms
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kfold_jupyter as kj

from .helpers import folds_of, plain_loop, row_of, scaled, score_of

BINARY = {
    **{n: n for n in ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "roc_auc")},
    "average_precision": "average_precision",
    "specificity": m.make_scorer(m.recall_score, pos_label=0),
    "mcc": "matthews_corrcoef",
    "log_loss": "neg_log_loss",
    "brier": "neg_brier_score",
}
REGRESSION = {
    "r2": "r2",
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "mape": "neg_mean_absolute_percentage_error",
}
SPLITS = {
    "default": {},
    "unstratified": {"stratify": False, "k": 4},
    "unshuffled": {"shuffle": False, "k": 3},
    "repeated": {"k": 3, "repeats": 2},
    "grouped": {"k": 4, "groups": np.arange(240) % 24},
    "time": {"k": 3, "time": np.arange(240) % 20, "gap": 1},
    "shuffle split": {"cv": ms.ShuffleSplit(4, test_size=0.3, random_state=1)},
    "forward": {"cv": ms.TimeSeriesSplit(3)},
}


def assert_like_sklearn(model, X, y, scorers, **options):
    result = kj.evaluate({"m": model}, X, y, metric=list(scorers), **options)
    expected = ms.cross_validate(model, X, y, cv=result.splits, scoring=scorers)
    for name, scorer in scorers.items():
        sign = -1 if str(scorer).startswith("neg_") else 1
        assert_allclose(folds_of(result, "m", name), sign * expected[f"test_{name}"], atol=1e-12)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(
    "model", [scaled(LogisticRegression()), DecisionTreeClassifier(max_depth=3, random_state=0)]
)
def test_binary_fold_scores(binary, model, split):
    assert_like_sklearn(model, *binary, BINARY, **SPLITS[split])


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("model", [Ridge(0.1), DecisionTreeRegressor(random_state=0)])
def test_regression_fold_scores(diabetes, model, split):
    assert_like_sklearn(model, diabetes[0][:240], diabetes[1][:240], REGRESSION, **SPLITS[split])


def test_multiclass_fold_scores(iris):
    scorers = {name: f"{name}_macro" for name in ("precision", "recall", "f1")}
    scorers |= {n: BINARY[n] for n in ("accuracy", "balanced_accuracy", "mcc", "log_loss")}
    scorers |= {"roc_auc": "roc_auc_ovr"} | {n: n for n in ("f1_weighted", "precision_micro")}
    scorers["average_precision"] = "average_precision"
    if not sklearn.__version__.startswith("1.6"):
        scorers["brier"] = "neg_brier_score"
    assert_like_sklearn(LogisticRegression(), iris[0][:, :2], iris[1], scorers, k=5)


def test_multiclass_specificity(iris):
    result = kj.evaluate("linear", iris[0][:, :2], iris[1], metric="specificity")
    rows = result.predictions.query("model == 'linear'")
    tables = m.multilabel_confusion_matrix(rows.y_true, rows.y_pred)
    assert score_of(result) == pytest.approx(np.mean(tables[:, 0, 0] / tables[:, 0].sum(axis=1)))


@pytest.mark.parametrize("name", [n for n in m.get_scorer_names() if not n.endswith("_samples")])
def test_every_scorer_name(name, binary, diabetes, iris):
    function = m.get_scorer(name)._score_func
    model, (X, y) = LogisticRegression(), binary
    if function.__module__.endswith("_regression"):
        model, (X, y) = Ridge(), diabetes
    elif name == "top_k_accuracy":
        model, X, y = LogisticRegression(), iris[0][:, 1:2], iris[1]
    result = kj.evaluate(model, X, y, k=3, metric=name)
    expected = ms.cross_val_score(model, X, y, cv=result.splits, scoring=name)
    lower_is_better = m.get_scorer(name)._sign < 0
    assert not result.summary.metric[0].startswith("neg_")
    assert_allclose(folds_of(result), -expected if lower_is_better else expected, atol=1e-12)


def test_scores_are_pooled_except_for_ranking(binary):
    X, y = binary
    result = kj.evaluate(LogisticRegression(), X, y, metric=["f1", "mcc", "roc_auc"])
    pooled = plain_loop(LogisticRegression(), X, y, result.splits)
    assert score_of(result, metric="f1") == pytest.approx(m.f1_score(y, pooled))
    assert score_of(result, metric="mcc") == pytest.approx(m.matthews_corrcoef(y, pooled))
    assert score_of(result, metric="roc_auc") == row_of(result, metric="roc_auc")["mean"]


def test_weighted_metrics(binary, rng):
    X, y = binary
    weights = rng.uniform(0, 3, len(y))
    result = kj.evaluate(LogisticRegression(), X, y, k=3, weights=weights, metric=list(BINARY))
    for fold, (train, test) in enumerate(result.splits):
        model = LogisticRegression().fit(X[train], y[train], sample_weight=weights[train])
        for name, scorer in BINARY.items():
            expected = m.get_scorer(scorer)(model, X[test], y[test], sample_weight=weights[test])
            assert folds_of(result, metric=name)[fold] == pytest.approx(abs(expected))


def test_the_positive_class_reaches_every_metric(binary):
    X, y = binary
    names = [*BINARY, "jaccard", m.make_scorer(m.fbeta_score, beta=2)]
    words = np.where(y, "bad", "good")
    by_word = kj.evaluate(LogisticRegression(), X, words, metric=names, stratify=False)
    by_code = kj.evaluate(LogisticRegression(), X, y, metric=names, stratify=False)
    assert_allclose(by_word.summary.score, by_code.summary.score, atol=1e-9)
    assert "positive class 'bad'" in repr(by_word)


def test_functions_and_scorers(diabetes):
    def worst(y_true, y_pred):
        return -np.abs(y_true - y_pred).max()

    def size(model, X, y):
        return np.abs(model.coef_).sum()

    X, y = diabetes
    result = kj.evaluate(Ridge(), X, y, k=4, metric=[worst, size])
    expected = ms.cross_validate(
        Ridge(), X, y, cv=result.splits, scoring={"worst": m.make_scorer(worst), "size": size}
    )
    assert_allclose(folds_of(result, metric="worst"), expected["test_worst"])
    assert_allclose(folds_of(result, metric="size"), expected["test_size"])
    later = kj.evaluate(Ridge(), X, y, k=4).with_metric(size)
    assert score_of(later) == pytest.approx(expected["test_size"].mean())


@pytest.mark.parametrize(
    "metric",
    [m.mean_squared_error, "neg_mean_squared_error", m.get_scorer("neg_mean_squared_error"), "MSE"],
)
def test_errors_rank_lowest_first_however_they_are_given(diabetes, metric):
    result = kj.evaluate({"poor": Ridge(100), "good": Ridge(0.01)}, *diabetes, metric=metric)
    assert (result.best, result.summary.metric[0]) == ("good", "mse")
    assert score_of(result) > 0


def test_one_fit_per_fold_serves_every_metric(binary):
    fits = []

    class Counted(LogisticRegression):
        def fit(self, X, y):
            fits.append(len(y))
            return super().fit(X, y)

    result = kj.evaluate(Counted(), *binary, k=4, n_jobs=1)
    other = result.with_metric(["brier", "f1_weighted"])
    other.to_html()
    assert len(fits) == 4
    assert (result.summary.metric[0], other.summary.metric[0]) == ("accuracy", "brier")


def test_default_metrics(rng):
    X = rng.normal(size=(200, 2))
    rare = (np.arange(200) < 20) * 1

    def default(model, y, **options):
        return kj.evaluate(model, X, y, **options).summary.metric[0]

    assert default("linear", np.arange(200) % 2) == "accuracy"
    assert default(RidgeClassifier(), rare) == "roc_auc"
    assert (
        default(["linear", lambda X, y, test: np.zeros(len(test), int)], rare)
        == "balanced_accuracy"
    )
    assert default("linear", rare + (np.arange(200) < 110)) == "balanced_accuracy"
    assert default("linear", X[:, 0] + rare) == "r2"
    assert default("linear", X[:, 0] + rare, time=np.arange(200)) == "mae"


def two_scores(model, X, y):
    return {"fit": model.score(X, y), "slope": model.coef_[2]}


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_scorer_that_returns_a_dict_gives_several_metrics(diabetes, n_jobs):
    frame = pd.DataFrame(diabetes[0]).add_prefix("x")
    result = kj.evaluate({"m": Ridge()}, frame, diabetes[1], k=3, metric=two_scores, n_jobs=n_jobs)
    expected = ms.cross_validate(Ridge(), frame, diabetes[1], cv=result.splits, scoring=two_scores)
    assert list(result.summary.metric[:2]) == ["fit", "slope"]
    for name in ("fit", "slope"):
        assert_allclose(folds_of(result, "m", name), expected[f"test_{name}"])
    assert "m has fit" in repr(result)
    assert "single split" in result.versus_holdout(2).sentence


def test_a_scorer_of_any_signature_gets_the_model(binary):
    model = LogisticRegression()
    result = kj.evaluate(model, *binary, metric=m.check_scoring(model, ["f1", "recall"]))
    assert_allclose(
        folds_of(result), ms.cross_val_score(model, *binary, cv=result.splits, scoring="f1")
    )


def test_a_function_that_returns_a_dict_gives_several_metrics(diabetes):
    def both(y_true, y_pred):
        return {"explained": m.r2_score(y_true, y_pred), "top": y_pred.max()}

    result = kj.evaluate({"m": Ridge()}, *diabetes, k=3, metric=both)
    assert_allclose(folds_of(result, "m", "explained"), folds_of(result, "m", "r2"))
    assert score_of(result, "m", "top") == result.predictions.y_pred.max()


class Unnormalised(LogisticRegression):
    def predict_proba(self, X):
        return 3 * super().predict_proba(X)


class NoProbabilities(LogisticRegression):
    def predict_proba(self, X):
        raise NotImplementedError("only labels")


@pytest.mark.parametrize("kind", [Unnormalised, NoProbabilities])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_bad_probabilities_cost_only_the_metrics_that_need_them(iris, kind, n_classes):
    X, y = iris[0][:, :2], iris[1] % n_classes
    metrics = ["accuracy", "average_precision", "log_loss"]
    result = kj.evaluate({"odd": kind(), "plain": LogisticRegression()}, X, y, k=3, metric=metrics)
    for name in metrics[:2]:
        assert_allclose(folds_of(result, "odd", name), folds_of(result, "plain", name))
    assert np.isnan(score_of(result, "odd", "log_loss"))


@pytest.mark.parametrize("scoring", ["absent", "mine", None])
def test_any_estimator_with_best_params_prints(diabetes, scoring):
    class Tuned(Ridge):
        def fit(self, X, y):
            self.best_params_ = {"alpha": 1}
            return super().fit(X, y)

    if scoring != "absent":
        Tuned.scoring = scoring
    result = kj.evaluate({"m": Tuned()}, *diabetes, k=3)
    assert "m chose alpha=1 in 3 folds." in repr(result)
    assert list(result.tuning.chosen) == ["alpha=1"] * 3
