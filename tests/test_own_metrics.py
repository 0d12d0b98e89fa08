"""The user's own metrics rank the right way, get the right input and keep their values."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as m
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge

import kfold_jupyter as kj

from .helpers import codes_of, finding, folds_of, predicted, score_of


def wape(y, p):
    return np.abs(y - p).sum() / np.abs(y).sum()


ERRORS = [
    m.mean_pinball_loss,
    partial(m.mean_pinball_loss, alpha=0.3),
    partial(m.mean_tweedie_deviance, power=1.5),
    wape,
    lambda y, p: abs(np.mean(p - y)),
    lambda y, p: np.maximum(p - y, 0).mean(),
    lambda y, p: np.mean(np.log(p / y) ** 2),
]
GAINS = [
    partial(m.d2_pinball_score, alpha=0.4),
    lambda y, p: np.mean(abs(y - p) < 50),
    lambda y, p: -10 * np.log10(np.mean((y - p) ** 2)),
    lambda y, p: np.minimum(y, p).sum() - 0.5 * p.sum(),
]


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("function", ERRORS + GAINS)
def test_the_good_model_leads_whichever_way_a_function_points(diabetes, function, flip):
    models = {"bad": DummyRegressor(strategy="constant", constant=900), "good": Ridge(0.1)}
    metric = (lambda y, p: -function(y, p)) if flip else function
    result = kj.evaluate(models, *diabetes, k=3, metric=metric)
    assert result.best == "good"
    assert score_of(result) == pytest.approx(metric(diabetes[1], predicted(result)))
    assert f"{'lower' if (function in ERRORS) != flip else 'higher'} is better" in repr(result)


@pytest.mark.parametrize("labels", [(0, 1), ("stay", "churn")])
@pytest.mark.parametrize(
    "metric",
    [
        m.zero_one_loss,
        m.hamming_loss,
        m.hinge_loss,
        partial(m.fbeta_score, beta=2),
        partial(m.roc_auc_score, max_fpr=0.3),
        m.make_scorer(m.zero_one_loss),
        lambda y, p: {"cost": np.mean(y != p), "rows": len(y)},
    ],
)
def test_the_good_classifier_leads(binary, metric, labels):
    models = {"bad": DummyClassifier(strategy="uniform"), "good": LogisticRegression()}
    assert kj.evaluate(models, binary[0], np.take(labels, binary[1]), metric=metric).best == "good"


@pytest.mark.parametrize("function", [lambda y, p: np.mean(p - y), lambda y, p: len(y)])
def test_an_unclear_direction_is_refused_and_both_remedies_work(diabetes, function):
    with pytest.raises(kj.InputError, match="make_scorer"):
        kj.evaluate("ridge", *diabetes, metric=function)
    stated = kj.evaluate("ridge", *diabetes, metric=m.make_scorer(function))
    second = kj.evaluate("ridge", *diabetes, metric=["r2", function])
    assert score_of(second, metric="custom") == score_of(stated)


def test_a_stated_direction_that_the_values_contradict_is_named(diabetes):
    def error(model, X, y):
        return m.mean_absolute_error(y, model.predict(X))

    for wrong, right in [
        (m.make_scorer(wape), m.make_scorer(wape, greater_is_better=False)),
        (error, lambda model, X, y: -error(model, X, y)),
    ]:
        assert "metric_direction" in codes_of(kj.evaluate("ridge", *diabetes, metric=wrong))
        assert "metric_direction" not in codes_of(kj.evaluate("ridge", *diabetes, metric=right))


@pytest.mark.parametrize("labels", [(0, 1), ("stay", "churn"), (2, 1), (False, True)])
@pytest.mark.parametrize("name", ["y_score", "proba", "y_pred_proba", "probs", "logits"])
def test_a_parameter_named_for_scores_gets_them(binary, name, labels):
    X, y = binary[0], np.take(labels, binary[1])
    for truth in ("y", f"y == {labels[1]!r}" if labels[0] == "stay" else "y * 1"):
        gini = eval(f"lambda y, {name}: 2 * m.roc_auc_score({truth}, {name}) - 1")
        result = kj.evaluate(LogisticRegression(), X, y, k=3, metric=gini)
        auc = ms.cross_val_score(LogisticRegression(), X, y, cv=result.splits, scoring="roc_auc")
        assert score_of(result) == pytest.approx(2 * auc.mean() - 1)


@pytest.mark.parametrize(
    ("labels", "function"),
    [
        (("stay", "churn"), lambda y, y_prob: np.mean(((y == "churn") - y_prob) ** 2)),
        (("stay", "churn"), lambda y, y_prob: np.mean(((y == "stay") - y_prob) ** 2)),
        ((1, 2), lambda y, y_prob: np.mean(((y == 2) - y_prob) ** 2)),
        ((1, 2), lambda y, y_prob: np.mean((y - y_prob) ** 2)),
        ((-1, 1), lambda y, y_prob: np.mean(((y + 1) / 2 - y_prob) ** 2)),
        ((0, 1), lambda proba, y_true: m.brier_score_loss(y_true, proba)),
        ((0, 1), lambda y, proba, sample_weight: np.average((y - proba) ** 2, 0, sample_weight)),
    ],
)
def test_a_function_gets_the_labels_that_it_is_written_for(binary, labels, function):
    result = kj.evaluate(
        "linear", binary[0], np.take(labels, binary[1]), metric=[function, "brier"]
    )
    assert score_of(result) == pytest.approx(score_of(result, metric="brier"))
    assert score_of(result.with_metric(["brier", "custom"]), metric="custom") == score_of(result)


def test_a_search_for_the_highest_error_is_named(diabetes):
    search = ms.GridSearchCV(
        Ridge(), {"alpha": [1, 9]}, scoring=m.make_scorer(m.mean_absolute_error)
    )
    assert "metric_direction" in codes_of(kj.evaluate(search, *diabetes, k=2, metric="mae"))


def test_a_function_of_scores_that_gets_labels_is_named(binary):
    def run(metric):
        return kj.evaluate(LogisticRegression(), *binary, k=3, metric=metric)

    assert (
        finding(run(m.make_scorer(m.roc_auc_score)), "labels_for_scores").fix == "--metric roc_auc"
    )
    for function in (lambda y, p: m.roc_auc_score(y, p), lambda y, p: -m.log_loss(y, p)):
        assert "labels_for_scores" in codes_of(run(function))
        mended = run(m.make_scorer(function, response_method="predict_proba"))
        assert "labels_for_scores" not in codes_of(mended)
        assert score_of(mended) > score_of(run(function))
    for plain in (lambda y, p: np.mean(y == p), lambda y, p: np.mean(abs(y - p)), m.f1_score):
        assert "labels_for_scores" not in codes_of(run(plain))


def test_a_metric_is_scored_as_it_was_given(diabetes):
    models, settings = kj.grid(Ridge(), {"alpha": [0.01, 0.1, 1, 3, 9]}), {}
    kept, expected = [], []
    for width in (10, 40, 90):
        settings["width"] = width
        fixed = kj.evaluate(
            models, *diabetes, k=3, metric=lambda y, p, w=width: np.mean(abs(y - p) < w)
        )
        bound = kj.evaluate(models, *diabetes, k=3, metric=lambda y, p: np.mean(abs(y - p) < width))  # noqa: B023
        mutated = fixed.with_metric(lambda y, p: np.mean(abs(y - p) < settings["width"]))
        kept.append((bound, mutated))
        expected.append(fixed)
    for (bound, mutated), fixed in zip(kept, expected, strict=True):
        assert bound.summary.equals(fixed.summary)
        assert mutated.summary.equals(fixed.summary)
        assert mutated.corrected_score == fixed.corrected_score
        assert bound.importance(1).table.equals(fixed.importance(1).table)


def test_a_result_with_a_named_function_pickles(diabetes):
    result = kj.evaluate("ridge", *diabetes, metric=wape)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_the_notebooks_own_metric_comes_before_ours(shell):
    shell.run("def wape(y, p): return np.abs(y - p).max()\nmae = 3")
    result = shell.kfold("cars target --metric wape mae --model ridge")
    errors = abs(shell.names["cars"].target - predicted(result))
    assert (score_of(result), score_of(result, metric="mae")) == pytest.approx(
        (errors.max(), errors.mean())
    )


def rest(function):
    return lambda y, p, **w: np.mean([function(y != c, p != c, **w) for c in np.unique(y)])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_named_metrics_against_their_definitions_and_the_export(diabetes, rng, n_classes, weighted):
    X, y = diabetes
    model, order = Ridge(), ["none", "mild", "bad", "worst"][:n_classes]
    scorers = {
        "rmsle": m.make_scorer(m.root_mean_squared_log_error),
        "wape": m.make_scorer(
            lambda y, p, sample_weight: abs(y - p) @ sample_weight / (y @ sample_weight)
        ),
        "bias": m.make_scorer(lambda y, p, sample_weight: np.average(p - y, weights=sample_weight)),
    }
    if n_classes:
        model, y = LogisticRegression(C=99), pd.Series(pd.qcut(y, n_classes, order))
        one = {"pos_label": "none"} if n_classes == 2 else {"average": "macro", "pos_label": None}
        other = (
            partial(m.precision_score, pos_label="mild")
            if n_classes == 2
            else rest(m.precision_score)
        )
        auc = m.get_scorer("roc_auc_ovr")
        scorers = {
            "sensitivity": m.make_scorer(m.recall_score, **one),
            "ppv": m.make_scorer(m.precision_score, **one),
            "npv": m.make_scorer(lambda y, p, **w: other(y, p, **w)),
            "kappa": m.make_scorer(m.cohen_kappa_score),
            "quadratic_kappa": m.make_scorer(
                m.cohen_kappa_score, labels=order, weights="quadratic"
            ),
            "gini": lambda *parts, **w: 2 * auc(*parts, **w) - 1,
        }
    w = rng.uniform(0.5, 2, len(X)) if weighted else np.ones(len(X))
    for name, scorer in scorers.items():
        options = {
            "positive": "none" if n_classes == 2 else None,
            "weights": w if weighted else None,
        }
        result = kj.evaluate({"m": model}, X, y, k=3, metric=name, **options)
        expected = [
            scorer(model.fit(X[a], y[a], sample_weight=w[a]), X[b], y[b], sample_weight=w[b])
            for a, b in result.splits
        ]
        assert_allclose(folds_of(result), expected, err_msg=name)
        exec(result.to_code(), scope := {"X": X, "y": y, "weights": w})
        assert_allclose(scope["scores"]["m"], expected, err_msg=name)
        first = result.summary.iloc[0]
        assert first.low < first.score < first.high


def test_quadratic_kappa_needs_an_order(iris):
    y = np.take(["low", "mid", "high"], iris[1])
    with pytest.raises(kj.InputError, match="ordered=True"):
        kj.evaluate("lda", iris[0], y, metric="qwk")
    ordered = pd.Categorical(y, ["low", "mid", "high"], ordered=True)
    assert score_of(kj.evaluate("lda", iris[0], ordered, metric="qwk")) == pytest.approx(
        score_of(kj.evaluate("lda", *iris, metric="qwk"))
    )


def test_the_bias_nearest_to_zero_leads(diabetes):
    def off_by(shift):
        return lambda X, y, test: Ridge(0.1).fit(X, y).predict(test) + shift

    result = kj.evaluate({str(s): off_by(s) for s in (-40, 30, -5)}, *diabetes, metric="bias")
    assert list(dict.fromkeys(result.summary.model)) == ["-5", "30", "-40", "baseline"]
    assert_allclose(result.comparison.gap, [25, 35], atol=1)
    assert "nearest to zero" in repr(result)


def suggestion(name):
    with pytest.raises(kj.InputError) as error:
        kj.evaluate("tree", np.eye(4), [0, 1, 0, 1], metric=name)
    return str(error.value).partition("Did you mean ")[2].strip("'?")


def test_a_suggestion_mends_a_slip_and_never_changes_the_quantity():
    assert [suggestion(n) for n in ("acuracy", "rsme", "precison")] == [
        "accuracy",
        "rmse",
        "precision",
    ]
    others = "smape mase f2 nrmse rmspe rmsse mdape fpr fnr adjusted_r2 weighted_accuracy pr_auc"
    assert not any(map(suggestion, [*others.split(), "median_squared_error", "linear_kappa"]))


@pytest.mark.parametrize("metric", ["roc_auc", "f1", "gini", "sensitivity", "log_loss"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_search_that_tunes_for_something_else_is_named(iris, metric, n_classes):
    X, y = iris[0], np.minimum(iris[1], n_classes - 1)
    search = ms.GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2)
    fix = finding(kj.evaluate(search, X, y, k=2, metric=metric), "search_metric").fix
    search.scoring = fix.split("'")[1]
    result = kj.evaluate(search, X, y, k=2, metric=metric)
    assert "search_metric" not in codes_of(result)
    assert result.tuning.search_score.notna().all()
