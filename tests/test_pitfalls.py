"""Ways in which cross-validation commonly goes wrong, each with its right answer."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC
from xgboost import XGBClassifier

import kfold_jupyter as kj

from .data import rdata
from .helpers import codes_of, finding, folds_of, plain_loop, predicted, row_of, scaled, score_of

x = np.arange(20.0)[:, None]


def test_sorted_rows_are_shuffled_and_stratified(iris):
    assert score_of(kj.evaluate(LogisticRegression(max_iter=500), *iris, k=3)) > 0.94


@pytest.mark.parametrize("role", ["y", "groups", "weights"])
def test_a_reordered_index_is_refused(penguins, role):
    shuffled = penguins.sample(frac=1, random_state=0)
    arguments = {"y": "species", role: penguins.year}
    with pytest.raises(kj.InputError, match=rf"{role}.loc\[X.index\].*{role}.to_numpy"):
        kj.evaluate("tree", shuffled, **arguments)


@pytest.mark.parametrize("take", [lambda s: s, np.log1p, lambda s: s.to_numpy(), list])
def test_the_targets_own_column_is_no_feature(rng, take):
    frame = pd.DataFrame({"noise": rng.normal(size=100), "price": rng.uniform(1, 9, 100)})
    result = kj.evaluate("linear", frame, take(frame["price"]))
    assert score_of(result) < 0.1
    assert "'price' is the source of the target" in repr(result)


def test_a_forgotten_log(diabetes):
    def on_log(X, y, test):
        return Ridge().fit(X, np.log(y)).predict(test)

    assert "wrong_scale" in codes_of(kj.evaluate(on_log, *diabetes))
    assert "wrong_scale" not in codes_of(kj.evaluate(lambda *a: np.exp(on_log(*a)), *diabetes))


@pytest.mark.parametrize("labels", [("bad", "good"), (1, 2), (True, False)])
def test_a_lone_probability_belongs_to_the_last_class(binary, labels):
    def model(X, y, test):
        return LogisticRegression().fit(X, y).predict_proba(test)[:, 1]

    y = np.where(binary[1], *labels)
    result = kj.evaluate({"f": model, "m": LogisticRegression()}, binary[0], y, metric="roc_auc")
    assert score_of(result, "f") == pytest.approx(score_of(result, "m"))
    assert score_of(result, "f") > 0.8


def test_rows_without_a_target_are_left_out_and_counted(penguins):
    holed = pd.concat([penguins, penguins.head(2).assign(species=[None, " "])], ignore_index=True)
    result = kj.evaluate("linear", holed.reindex(range(349)), "species")
    assert "5 rows of 349" in finding(result, "missing_target").message
    assert_allclose(folds_of(result), folds_of(kj.evaluate("linear", penguins, "species")))


@pytest.mark.parametrize(
    ("labels", "options", "positive"),
    [
        (("no", "yes"), {}, "yes"),
        ((2, 1), {}, 2),
        ((1, 2), {}, 1),
        ((-1, 1), {}, 1),
        ((1, 2), {"positive": 2}, 2),
    ],
)
def test_one_positive_class(binary, labels, options, positive):
    y = np.where(binary[1], *labels)
    result = kj.evaluate("linear", binary[0], y, metric="recall", **options)
    assert score_of(result) == pytest.approx(recall_score(y, predicted(result), pos_label=positive))
    assert f"positive class {positive!r}" in repr(result)


def test_spaces_never_make_a_class_and_case_is_ambiguous():
    result = kj.evaluate("tree", x, ["yes", "no", "yes ", " no"] * 5)
    assert set(result.predictions.y_true) == {"yes", "no"}
    cased = ["yes", "no", "Yes", "no"] * 5
    with pytest.raises(kj.InputError, match="'Yes' and 'yes'"):
        kj.evaluate("tree", x, cased)
    assert kj.evaluate("tree", x, pd.Categorical(cased)).predictions.y_true.nunique() == 3


@pytest.mark.parametrize("y", [np.repeat([0.5, 1.5], 10), np.repeat([3, 7], 10).astype(object)])
def test_odd_labels_are_classes_to_a_classifier(y):
    result = kj.evaluate(LogisticRegression(), x, y)
    assert score_of(result) >= 0.9
    assert list(result.refit().predict(x[[0, -1]])) == [y[0], y[-1]]


def test_a_whole_numbered_quantity_is_regression(diabetes):
    assert kj.evaluate("linear", diabetes[0], diabetes[1].astype(int)).summary.metric[0] == "r2"


@pytest.mark.parametrize("labels", [(1, 2), ("a", "b"), (0.5, 1.5)])
def test_class_weights_keep_their_meaning(binary, labels):
    X, codes = binary
    y = np.array(labels)[codes]
    result = kj.evaluate(LogisticRegression(class_weight={labels[0]: 5}), X, y)
    expected = plain_loop(LogisticRegression(class_weight={0: 5}), X, codes, result.splits)
    assert_array_equal(predicted(result), np.array(labels)[expected])


def test_boosting_libraries_take_text_labels_and_odd_names(penguins):
    frame = penguins.rename(columns={"year": "year [utc], <a>"})
    models = [XGBClassifier(n_estimators=10), LGBMClassifier(n_estimators=10, verbose=-1)]
    for table in (frame, frame.drop(columns=["island", "sex"])):
        result = kj.evaluate(models, table, "species", k=3)
        assert result.failures.empty
        assert score_of(result, "XGB(n_estimators=10)") > 0.9
    assert result.refit("XGB(n_estimators=10)").predict(table.head(1))[0] == "Adelie"


@pytest.mark.parametrize("model", [LogisticRegression(), XGBClassifier(n_estimators=3)])
def test_probabilities_stay_aligned_when_a_fold_lacks_a_class(model):
    result = kj.evaluate(model, x, ["a"] * 10 + ["b"] + ["c"] * 9, metric="log_loss")
    assert np.isfinite(folds_of(result)).all()
    assert predicted(result, column="proba_b")[10] == 0
    assert predicted(result, column="proba_c")[-1] > 0.5
    assert "'b'" in finding(result, "rare_class").message


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "recall"])
def test_folds_without_positives_are_undefined(metric):
    result = kj.evaluate(LogisticRegression(), x, [0] * 18 + [1] * 2, k=5, metric=metric)
    assert np.isnan(folds_of(result)).sum() == 3
    assert row_of(result).folds == 2
    assert "2 of 5 folds" in repr(result)


def test_a_model_without_probabilities_costs_only_its_own_cell(binary):
    result = kj.evaluate({"r": RidgeClassifier(), "l": "linear"}, *binary, metric="log_loss")
    assert result.best == "l"
    assert np.isnan(score_of(result, "r"))
    assert score_of(result, "r", "roc_auc") > 0.8
    assert "needs probabilities" in repr(result)


def test_a_model_with_a_failed_fold_never_leads():
    def flaky(X, y, test):
        if 0 in test:
            raise ZeroDivisionError("no luck")
        return test[:, 0]

    result = kj.evaluate({"flaky": flaky, "knn": "knn"}, x, x[:, 0], k=4)
    assert (result.best, result.complete, len(result.failures)) == ("knn", True, 1)
    assert "in flaky" in result.failures.traceback[0]
    assert "no luck" in repr(result)
    assert "no luck" in result._repr_html_()
    assert kj.evaluate(flaky, x, x[:, 0], k=4).best is None


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_when_every_fit_fails_the_original_error_is_raised(n_jobs):
    with pytest.raises(ZeroDivisionError):
        kj.evaluate(lambda X, y, test: 1 / 0, x, x[:, 0], n_jobs=n_jobs)
    with pytest.raises(ValueError, match="'alpha' parameter"):
        kj.evaluate(Ridge(alpha=-1), x, x[:, 0], n_jobs=n_jobs)


def test_mape_with_zero_targets_is_undefined():
    result = kj.evaluate("linear", x, x[:, 0] // 3, metric="mape")
    assert np.isnan(score_of(result))
    assert "zero in 3 rows" in repr(result)


def test_leave_one_out_is_pooled(diabetes, iris):
    X, y = diabetes
    result = kj.evaluate(LinearRegression(), X, y, k="loo")
    errors = y - ms.cross_val_predict(LinearRegression(), X, y, cv=ms.LeaveOneOut())
    assert score_of(result) == pytest.approx(1 - np.mean(errors**2) / y.var())
    assert score_of(result, metric="rmse") == pytest.approx(np.sqrt(np.mean(errors**2)))
    flowers = kj.evaluate("lda", *iris, k="loo")
    assert score_of(flowers, "baseline") == pytest.approx(1 / 3)
    assert score_of(flowers, metric="roc_auc") > 0.99
    assert np.isnan(row_of(flowers, metric="roc_auc").low)


def test_weights_reach_the_fit_and_the_score():
    models = {
        "bare": DummyClassifier(),
        "piped": scaled(DummyClassifier()),
        "tuned": ms.GridSearchCV(scaled(DummyClassifier()), {}, cv=2),
        "unweighted": KNeighborsClassifier(),
    }
    result = kj.evaluate(models, x, [0, 1] * 10, weights=[1, 9] * 10, k=5)
    assert [score_of(result, n) for n in ("bare", "piped", "tuned")] == pytest.approx([0.9] * 3)
    assert "unweighted takes no weights" in repr(result)


def test_groups_choose_the_splitter(rng):
    groups = np.repeat(np.arange(100), 4)
    X, y = rng.normal(size=(100, 3))[groups], rng.integers(2, size=100)[groups]
    assert score_of(kj.evaluate(KNeighborsClassifier(1), X, y, groups=groups, cv=5)) < 0.65
    with pytest.raises(kj.InputError, match="splits a group"):
        kj.evaluate("knn", X, y, groups=groups, cv=ms.KFold(5, shuffle=True))


@pytest.mark.parametrize(
    ("role", "cv"), [("groups", 3), ("groups", ms.GroupKFold(3)), ("time", None)]
)
def test_inner_folds_respect_groups_and_time(role, cv):
    units, seen = np.tile(np.arange(24.0), 4), []

    class Spy(KNeighborsRegressor):
        def predict(self, X):
            seen.append((set(self._fit_X[:, 0]), set(X[:, 0])))
            return super().predict(X)

    search = ms.GridSearchCV(Spy(), {"n_neighbors": [1, 2]}, cv=cv)
    kj.evaluate(search, units[:, None], units % 5 + 0.5, k=3, n_jobs=1, **{role: units}).refit()
    assert len(seen) > 20
    for train, test in seen:
        assert max(train) < min(test) if role == "time" else not train & test


def test_time_folds_keep_predictions_and_a_baseline_that_knows_only_the_past():
    days = np.tile(np.arange(10), 3)
    result = kj.evaluate("linear", np.arange(30.0)[:, None], days * 1.5, time=days)
    assert all(days[train].max() < days[test].min() for train, test in result.splits)
    assert len(predicted(result)) == 15
    assert score_of(result, "baseline") == pytest.approx(1.5)


def test_an_unseeded_splitter_splits_once(diabetes):
    result = kj.evaluate({"a": Ridge(), "b": Ridge()}, *diabetes, cv=ms.KFold(shuffle=True))
    assert_array_equal(folds_of(result, "a"), folds_of(result, "b"))


def test_unseen_missing_and_mixed_categories():
    frame = pd.DataFrame(
        {
            "once": pd.array(["a", "b"] * 9 + ["only", pd.NA], dtype="string"),
            "mixed": [1, "x", 2.5, None] * 5,
        }
    )
    result = kj.evaluate(LogisticRegression(), frame, [0, 1] * 10)
    assert result.failures.empty
    assert score_of(result) >= 0.9


def test_sparse_input_is_never_made_dense(monkeypatch, rng):
    places = (np.arange(300), rng.integers(10**6, size=300))
    X, y = sparse.coo_matrix((np.ones(300), places), (300, 10**6)), np.arange(300) % 2
    densify = sparse.csr_matrix.toarray

    def only_labels(matrix, **settings):
        assert matrix.shape[1] <= 2
        return densify(matrix, **settings)

    monkeypatch.setattr(sparse.csr_matrix, "toarray", only_labels)
    result = kj.evaluate({"c": "ridge", "m": RidgeClassifier()}, X, y, k=2, n_jobs=1)
    assert_allclose(
        folds_of(result, "m"), ms.cross_val_score(RidgeClassifier(), X, y, cv=result.splits)
    )


def test_a_precomputed_kernel_is_sliced_both_ways(binary):
    X, y = binary[0], binary[1].astype(float)
    y[:3] = np.nan
    result = kj.evaluate(SVC(kernel="precomputed"), X @ X.T, y, k=4)
    assert_allclose(folds_of(result), folds_of(kj.evaluate(SVC(kernel="linear"), X, y, k=4)))


def test_wild_scales(gapminder):
    X, y = gapminder[["year", "pop", "gdpPercap"]], gapminder.lifeExp
    result = kj.evaluate({"catalog": "linear", "own": LinearRegression()}, X, y)
    assert score_of(result, "catalog") == pytest.approx(0.41, abs=0.02)
    assert_allclose(
        folds_of(result, "own"), ms.cross_val_score(LinearRegression(), X, y, cv=result.splits)
    )


def test_oversampling_before_the_split(rng):
    pytest.importorskip("imblearn")
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.pipeline import make_pipeline as resampling_pipeline

    X, y = rng.normal(size=(300, 5)), (np.arange(300) < 40) * 1
    forest = RandomForestClassifier(20)
    leaky = RandomOverSampler(random_state=0).fit_resample(X, y)
    before = kj.evaluate(forest, *leaky, k=5, metric="roc_auc")
    assert score_of(before) > 0.9
    assert finding(before, "duplicate_rows").fix == "--groups duplicates"
    mended = kj.evaluate(forest, *leaky, k=5, metric="roc_auc", groups="duplicates")
    inside = kj.evaluate(resampling_pipeline(RandomOverSampler(), forest), X, y, k=5)
    for honest in (mended, inside):
        assert score_of(honest) < 0.65
        assert "duplicate_rows" not in codes_of(honest)


@pytest.mark.parametrize(
    ("table", "target", "code", "option", "column"),
    [
        (("lme4", "sleepstudy"), "Reaction", "repeated_groups", "groups", "Subject"),
        (("gapminder", "gapminder"), "lifeExp", "repeated_groups", "groups", "country"),
        (("ggplot2", "economics"), "unemploy", "time_order", "time", "date"),
    ],
)
def test_invalid_splits_are_named_with_their_fix(table, target, code, option, column):
    leaky = kj.evaluate("boosting", rdata(*table), target, k=5)
    found = finding(leaky, code)
    assert (found.column, found.fix) == (column, f"--{option} {column}")
    honest = kj.evaluate("boosting", rdata(*table), target, k=5, metric="r2", **{option: column})
    assert code not in codes_of(honest)
    assert score_of(honest) < score_of(leaky) - 0.1


@pytest.mark.parametrize("name", ["id", "Unnamed: 0", "row", "rownames", "PassengerId", "index"])
def test_a_row_counter_is_left_out(rng, name):
    frame = pd.DataFrame({name: np.arange(100), "noise": rng.normal(size=100)})
    result = kj.evaluate("tree", frame, np.arange(100) // 50)
    assert score_of(result) < 0.7
    assert finding(result, "id_column").column == name


def test_a_column_derived_from_the_target(penguins, gapminder):
    coded = penguins.assign(code=penguins.species.str[:2])
    assert finding(kj.evaluate("tree", coded, "species"), "target_leak").fix == "--drop code"
    logged = gapminder.assign(**{"log life": np.log(gapminder.lifeExp)})
    assert (
        finding(kj.evaluate("ridge", logged, "lifeExp"), "target_leak").fix == "--drop 'log life'"
    )
