"""A model gets the table, the labels and the weights that scikit-learn would give it."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    BaggingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    RandomTreesEmbedding,
    VotingClassifier,
)
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_selection import RFE, SelectKBest, r_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, get_scorer, make_scorer, r2_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier
from xgboost import XGBClassifier, XGBRegressor

import kfold_jupyter as kj

from .helpers import codes_of, finding, folds_of, predicted, scaled, score_of

pytestmark = pytest.mark.filterwarnings("ignore")


def booster(library, **settings):
    if library == "lightgbm":
        return LGBMRegressor(
            n_estimators=20, min_data_per_group=5, verbose=-1, random_state=0, **settings
        )
    if library == "xgboost":
        return XGBRegressor(n_estimators=8, max_depth=2, random_state=0, **settings)
    if library == "catboost":
        quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
        return pytest.importorskip(library).CatBoostRegressor(
            15, random_state=0, **quiet, **settings
        )
    return HistGradientBoostingRegressor(max_iter=20, max_depth=2, **settings)


@pytest.fixture
def shops(rng):
    shop, (price, ads) = rng.integers(25, size=300), rng.normal(size=(2, 300))
    X = pd.DataFrame({"shop": [f"s{number:02}" for number in shop], "price": price, "ads": ads})
    return X, 3 * rng.normal(size=25)[shop] - 2 * price + 2 * ads + rng.normal(size=300)


def assert_as_sklearn(result, model, X, y, **options):
    expected = cross_val_predict(model, X, y, cv=result.splits, **options)
    (assert_allclose if expected.dtype.kind == "f" else assert_array_equal)(
        predicted(result), expected
    )


@pytest.mark.parametrize("dtype", ["category", object])
@pytest.mark.parametrize(
    ("library", "settings", "told"),
    [
        ("lightgbm", {}, {}),
        ("lightgbm", {"monotone_constraints": [0, -1, 1]}, {}),
        ("xgboost", {}, {"enable_categorical": True}),
        ("xgboost", {"monotone_constraints": {"price": -1}}, {"enable_categorical": True}),
        ("sklearn", {}, {}),
        ("sklearn", {"categorical_features": [0], "monotonic_cst": {"ads": 1}}, {}),
        ("catboost", {}, {"cat_features": ("shop",)}),
        ("catboost", {"cat_features": ["shop"]}, {"cat_features": ("shop",)}),
        ("catboost", {"cat_features": [0]}, {"cat_features": (0,)}),
    ],
)
def test_boosters_get_categories_in_place(shops, library, settings, told, dtype):
    X, y = shops
    result = kj.evaluate(booster(library, **settings), X.astype({"shop": dtype}), y, k=3)
    assert_as_sklearn(
        result, booster(library, **settings | told), X.astype({"shop": "category"}), y
    )
    assert list(result.refit().get_feature_names_out()) == list(X)


def test_a_search_over_catboost_with_a_list(shops):
    models = kj.grid(booster("catboost", cat_features=["shop"]), {"depth": [2]})
    search = GridSearchCV(booster("catboost", cat_features=["shop"]), {"depth": [2]}, cv=2)
    result = kj.evaluate({**models, "search": search}, *shops, k=2)
    assert_allclose(folds_of(result, "search"), folds_of(result, "depth=2"))


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "sklearn", "catboost"])
def test_boosters_take_an_untidy_table(shops, rng, library):
    X, y = shops
    X = X.assign(
        shop=X.shop.mask(X.index % 30 == 0),
        price=X.price.map("${:.3f}".format),
        day=pd.date_range("2020", periods=300).astype(str),
        note=[f"note number {n}" for n in range(300)],
        zip=[f"z{n % 280}" for n in range(300)],
        band=pd.cut(X.ads, 3),
        empty=None,
    )
    result = kj.evaluate(booster(library), X, y, k=3)
    clean = kj.evaluate(booster(library), *shops, k=3)
    assert score_of(result) > 0.6 * score_of(clean) > 0.2
    assert list(result.refit().get_feature_names_out()[: X.shape[1]]) == list(X)
    assert np.isfinite(result.refit().predict(X.head(3).assign(shop="new"))).all()


def test_constraints_stay_on_their_columns_through_imputing_and_numbering(shops):
    X, y = shops
    forest = RandomForestRegressor(5, monotonic_cst=[0, 0, -1], random_state=0)
    model = kj.evaluate(forest, X.assign(price=X.price.mask(X.index < 9)), y, k=2).refit()
    along_ads = model.predict(X.iloc[[20] * 50].assign(ads=np.linspace(-3, 3, 50)))
    assert (np.diff(along_ads) <= 0).all()
    assert np.ptp(model.predict(X.iloc[[20] * 50].assign(price=np.linspace(-3, 3, 50)))) > 1


def test_settings_that_cannot_stay_on_their_columns_are_refused(shops):
    X, y = shops
    notes = X.assign(shop=[f"a long note {n}" for n in range(300)])
    with pytest.raises(kj.InputError, match=r"'shop' is free text.*monotone_constraints"):
        kj.evaluate(booster("lightgbm", monotone_constraints=[0, -1, 1]), notes, y)


def test_smotenc_keeps_its_positions(shops):
    pipeline = pytest.importorskip("imblearn.pipeline")
    from imblearn.over_sampling import SMOTENC

    X, y = shops[0], shops[1] > 3
    model = pipeline.make_pipeline(
        SMOTENC([0], random_state=0), LGBMClassifier(n_estimators=5, verbose=-1)
    )
    assert_as_sklearn(kj.evaluate(model, X, y, k=3), model, X.astype({"shop": "category"}), y)
    with pytest.raises(kj.InputError, match="'shop' holds categories"):
        kj.evaluate(pipeline.make_pipeline(SMOTENC([0]), LogisticRegression()), X, y)


def test_a_sampler_sees_each_columns_dtype(binary):
    pipeline = pytest.importorskip("imblearn.pipeline")
    from imblearn.over_sampling import SMOTE

    X = pd.DataFrame({"a": binary[0][:, 0], "b": (binary[0][:, 1] > 0).astype("uint8")})
    model = pipeline.make_pipeline(SMOTE(random_state=0), LogisticRegression())
    result = kj.evaluate(model, X, binary[1], k=3)
    expected = cross_val_predict(model, X, binary[1], cv=result.splits, method="predict_proba")
    assert_allclose(predicted(result, column="proba_1"), expected[:, 1])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_foreign_frames_keep_names_and_categories(shops, convert):
    X, y = shops[0].astype({"shop": "category"}), shops[1]
    result = kj.evaluate(booster("sklearn"), convert(X.assign(y=y)), "y", k=3)
    assert_as_sklearn(result, booster("sklearn"), X, y)
    assert_allclose(result.refit().predict(convert(X)), result.refit().predict(X))


class ByShop(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.means_ = pd.Series(np.asarray(y)).groupby(X["shop"].to_numpy()).mean()
        return self

    def predict(self, X):
        return X["shop"].map(self.means_).fillna(0).to_numpy()


class MyRidge(Ridge):
    pass


def test_an_estimator_of_the_users_own_is_prepared_only_if_it_must_be(shops):
    assert_as_sklearn(kj.evaluate(ByShop(), *shops, k=3), ByShop(), *shops)
    result = kj.evaluate({"mine": MyRidge(), "plain": Ridge()}, *shops, k=3)
    assert_allclose(folds_of(result, "mine"), folds_of(result, "plain"))


class Without(TransformerMixin, BaseEstimator):
    def __init__(self, names=()):
        self.names = names

    def fit(self, X, y):
        return self

    def transform(self, X):
        return X.drop(columns=list(self.names))


@pytest.mark.parametrize("ids", [np.arange(300), [f"r{n}" for n in range(300)]])
def test_own_code_sees_row_ids_and_library_models_do_not(shops, ids):
    X, y = shops[0].drop(columns="shop"), shops[1]
    models = {
        "plain": Ridge(),
        "sliced": make_pipeline(FunctionTransformer(lambda rows: rows.iloc[:, 1:]), Ridge()),
        "dropped": make_pipeline(Without(["id"]), Ridge()),
        "picked": make_pipeline(make_column_transformer(("passthrough", slice(1, 3))), Ridge()),
        "function": lambda X, y, t: Ridge().fit(X.iloc[:, 1:], y).predict(t.iloc[:, 1:]),
    }
    result = kj.evaluate(models, X.assign(id=ids)[["id", *X]], y, k=3)
    for name in models:
        assert_allclose(folds_of(result, name), cross_val_score(Ridge(), X, y, cv=result.splits))
    assert "kept for sliced, dropped, picked and function" in finding(result, "id_column").message
    assert "target_leak" not in codes_of(result)


def test_a_value_for_each_column_decides_whether_an_id_stays(shops):
    X, y = shops[0].drop(columns="shop"), shops[1]
    with_id = X.assign(id=range(300))[["id", *X]]
    for signs, seen in (([0, -1, 1], with_id), ([-1, 1], X)):
        model = booster("lightgbm", monotone_constraints=signs)
        assert_as_sklearn(kj.evaluate(model, with_id, y, k=3), model, seen, y)


def test_an_id_that_predicts_the_target_is_a_leak(rng):
    frame = pd.DataFrame(
        {"id": range(120), "noise": rng.normal(size=120), "y": np.arange(120) // 60}
    )

    def model(X, y, test):
        return LogisticRegression().fit(X, y).predict(test)

    leaky = kj.evaluate(model, frame, "y")
    assert (score_of(leaky) > 0.9, finding(leaky, "target_leak").fix) == (True, "--drop id")
    mended = kj.evaluate(model, frame, "y", drop="id")
    assert (score_of(mended) < 0.65, "target_leak" in codes_of(mended)) == (True, False)


@pytest.mark.parametrize("labels", [(-1, 1), (7, 2), (0, 1, 30)])
def test_steps_that_read_the_labels_get_their_values(rng, labels):
    X = rng.normal(size=(150, 6))
    y = np.array(labels)[np.argmax(X[:, : len(labels)], axis=1)]
    model = make_pipeline(SelectKBest(r_regression, k=1), LogisticRegression())
    assert_as_sklearn(kj.evaluate(model, X, y, k=3), model, X, y)


@pytest.mark.parametrize("model", [SelfTrainingClassifier(LogisticRegression()), LabelSpreading()])
def test_minus_one_stays_unlabelled(binary, rng, model):
    y = np.where(rng.random(240) < 0.5, -1, binary[1])
    assert_as_sklearn(kj.evaluate(model, binary[0], y, k=3), model, binary[0], y)
    with pytest.raises(kj.InputError, match="takes the number -1"):
        kj.evaluate(model, binary[0], np.array(["a", "b", -1], dtype=object)[y])


@pytest.mark.parametrize(
    "y",
    [
        np.linspace(0, 1, 30, dtype="float32")[:, None],
        np.arange(30, dtype="int16"),
        pd.DataFrame({"y": np.linspace(0, 1, 30)}),
        pd.Series(np.arange(30) % 2, dtype="float32"),
        pd.Series(
            pd.Categorical(["low", "high", "mid"] * 10, ["low", "mid", "high"], ordered=True)
        ),
    ],
)
def test_own_code_gets_the_targets_type_shape_and_dtype(y):
    seen = []

    class Look(BaseEstimator):
        def fit(self, X, y):
            seen.append(y)
            return self

        def predict(self, X):
            return np.ravel(y)[[0] * len(X)]

    X = pd.DataFrame({"x": np.arange(30.0)})
    result = kj.evaluate(Look(), X, y, k=2, n_jobs=1)
    result.refit().predict(X)
    for got, rows in zip(seen, [*(train for train, _ in result.splits), range(30)], strict=True):
        expected = getattr(y, "iloc", y)[list(rows)]
        assert type(got) is type(y)
        pd.testing.assert_frame_equal(pd.DataFrame(got), pd.DataFrame(expected))


@pytest.fixture
def churn(binary):
    return binary[0], binary[1], np.where(binary[1], "churn", "stay")


def test_coded_labels_make_the_positive_class_one(churn):
    X, codes, words = churn
    boosted = XGBClassifier(n_estimators=5, max_depth=1, scale_pos_weight=8)
    tuned = GridSearchCV(LogisticRegression(), {"C": [1e-5, 1]}, scoring="f1", cv=2)
    for model in (boosted, scaled(boosted), tuned):
        result = kj.evaluate(model, X, words, k=3, metric="recall", positive="churn")
        expected = cross_val_predict(model, X, codes, cv=result.splits, method="predict_proba")
        assert_allclose(predicted(result, column="proba_churn"), expected[:, 1], rtol=1e-5)
        assert "positive_class" not in codes_of(result)
    assert_allclose(result.tuning.held_out_score, folds_of(result, metric="f1"))


def test_settings_that_name_labels_follow_their_codes(churn):
    X, codes, words = churn

    def search(label):
        scoring = make_scorer(f1_score, pos_label=label)
        return GridSearchCV(
            XGBClassifier(n_estimators=3), {"scale_pos_weight": [0.01, 1]}, scoring=scoring, cv=2
        )

    result = kj.evaluate(search("churn"), X, words, k=3)
    expected = cross_val_predict(search(1), X, codes, cv=result.splits)
    assert_array_equal(predicted(result) == "churn", expected)


@pytest.mark.parametrize(
    ("model", "labels"),
    [
        (LGBMClassifier(n_estimators=3, scale_pos_weight=8, verbose=-1), ("stay", "churn")),
        (
            VotingClassifier([("x", XGBClassifier(n_estimators=3, scale_pos_weight=8))]),
            ("stay", "churn"),
        ),
        (XGBClassifier(n_estimators=3, scale_pos_weight=8), (1, 0)),
        (GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="recall", cv=2), (1, 2)),
    ],
)
def test_a_library_that_favours_the_other_class_is_named(binary, model, labels):
    X, y = binary[0], np.array(labels)[binary[1]]
    result = kj.evaluate(model, X, y, k=3, positive=labels[1])
    assert_as_sklearn(result, model, X, y)
    assert (
        f"takes {labels[0]!r} for the positive class" in finding(result, "positive_class").message
    )
    for mended in ({"y": y == labels[1]}, {"y": y, "positive": labels[0]}):
        assert "positive_class" not in codes_of(kj.evaluate(model, X, k=3, **mended))


@pytest.mark.parametrize("scaler_request", [True, False, "scaler_weight"])
def test_metadata_requests_are_honoured(diabetes, rng, scaler_request):
    weights = rng.exponential(size=442) ** 3
    with sklearn.config_context(enable_metadata_routing=True):
        model = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=scaler_request),
            Ridge(500).set_fit_request(sample_weight=True),
        )
        result = kj.evaluate({"m": model}, *diabetes, k=3, weights=weights)
        names = {"sample_weight", scaler_request} - {True, False}
        assert_as_sklearn(result, model, *diabetes, params=dict.fromkeys(names, weights))
    exec(result.to_code(), scope := {"X": diabetes[0], "y": diabetes[1], "weights": weights})
    assert_allclose(scope["scores"]["m"], folds_of(result))


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_a_search_over_a_pipeline_tunes_on_weighted_scores(diabetes, rng, scoring):
    (X, y), weights = diabetes, rng.exponential(size=442) ** 3
    grid = {"ridge__alpha": [0.1, 100, 1000]}
    result = kj.evaluate(
        GridSearchCV(scaled(Ridge()), grid, scoring=scoring, cv=3), X, y, k=3, weights=weights
    )
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(
            StandardScaler().set_fit_request(sample_weight=False),
            Ridge().set_fit_request(sample_weight=True),
        )
        scorer = get_scorer(scoring or "r2").set_score_request(sample_weight=True)
        search = GridSearchCV(routed, grid, scoring=scorer, cv=3)
        claimed = [
            search.fit(X[a], y[a], sample_weight=weights[a]).best_score_ for a, _ in result.splits
        ]
    assert_allclose(abs(result.tuning.search_score), np.abs(claimed))


@pytest.fixture
def leavers(rng):
    X = pd.DataFrame(rng.normal(size=(240, 3)), columns=list("abc"))
    amount = X.a + X.b + rng.normal(size=240)
    return X, amount, pd.Series(np.where(amount > 1, "churn", "stay"))


@pytest.mark.parametrize(
    "model",
    [
        GaussianNB(priors=[0.1, 0.9]),
        HistGradientBoostingClassifier(max_iter=10, monotonic_cst=[-1, -1, 0]),
    ],
)
def test_an_inner_f1_leaves_the_order_of_the_classes_alone(leavers, model):
    X, _, y = leavers
    result = kj.evaluate(GridSearchCV(model, {}, scoring="f1", cv=2), X, y, k=3)
    assert_as_sklearn(result, model, X, y)


@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(5, random_state=0, monotonic_cst=[1, 0, 0]),
        make_pipeline(RandomTreesEmbedding(3, random_state=0), Ridge()),
        make_pipeline(
            KNeighborsTransformer(metric="nan_euclidean"), KNeighborsRegressor(metric="precomputed")
        ),
    ],
)
def test_a_model_that_takes_missing_values_despite_its_tags_gets_them(leavers, model):
    X, y, _ = leavers
    X = X.assign(c=X.c.where(y < 1))
    try:
        clone(model).fit(X, y).predict(X)
    except ValueError:
        pytest.skip("This release of scikit-learn refuses them.")
    assert_as_sklearn(kj.evaluate(model, X, y, k=3), model, X, y)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(
            make_column_transformer((StandardScaler(), make_column_selector("row_id|a"))), Ridge()
        ),
        make_pipeline(KBinsDiscretizer([2, 5, 5, 5], strategy="uniform"), Ridge()),
        KNeighborsRegressor(metric_params={"w": np.array([0, 1, 1, 1.0])}),
    ],
)
def test_any_setting_that_counts_on_an_id_keeps_it(leavers, model):
    X, y, _ = leavers
    X = X.reset_index(names="row_id")
    assert_as_sklearn(kj.evaluate(model, X, y, k=3), model, X, y)


def test_weights_reach_a_wrapped_predictor(leavers, rng):
    X, y, labels = leavers
    weights = rng.uniform(0.1, 4, len(X))
    models = [RFE(Ridge(50), n_features_to_select=2)]
    if not sklearn.__version__.startswith(("1.6", "1.7")):  # Their bagging refuses this.
        models.append(BaggingRegressor(GridSearchCV(scaled(Ridge()), {}, cv=2), 2, random_state=0))
    for model in models:
        result = kj.evaluate(model, X, y, k=3, weights=weights)
        assert_as_sklearn(result, model, X, y, params={"sample_weight": weights})
    result = kj.evaluate(
        FixedThresholdClassifier(LogisticRegression()), X, labels, k=3, weights=weights
    )
    assert_as_sklearn(result, LogisticRegression(), X, labels, params={"sample_weight": weights})


def test_a_scorer_may_refuse_the_weights(leavers, rng):
    X, y, _ = leavers
    weights = rng.uniform(0.1, 4, len(X))
    with sklearn.config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True)
        scorer = make_scorer(r2_score).set_score_request(sample_weight=False)
        result = kj.evaluate(model, X, y, k=3, weights=weights, metric=scorer)
        expected = cross_val_score(
            model, X, y, cv=result.splits, scoring=scorer, params={"sample_weight": weights}
        )
    assert_allclose(folds_of(result), expected)


def test_settings_follow_labels_that_are_trimmed_or_coded(leavers):
    X, _, y = leavers
    model = LogisticRegression(class_weight={" churn": 3, " stay": 1})
    result = kj.evaluate(model, X, " " + y, k=3, metric="accuracy")
    assert_allclose(folds_of(result), cross_val_score(model, X, " " + y, cv=result.splits))
    trees = XGBClassifier(n_estimators=3, random_state=0)
    eager = FixedThresholdClassifier(trees, threshold=0.2, pos_label="churn")
    result = kj.evaluate(eager, X, y, k=3)
    chance = cross_val_predict(trees, X, y == "churn", cv=result.splits, method="predict_proba")
    assert_array_equal(predicted(result) == "churn", chance[:, 1] >= 0.2)


def test_a_dict_vectorizer_gets_dicts(leavers):
    X, y, labels = leavers
    model, rows = make_pipeline(DictVectorizer(), Ridge()), X.assign(t=labels).to_dict("records")
    assert_as_sklearn(kj.evaluate(model, rows, y, k=3), model, rows, y)


@pytest.mark.parametrize("names", [["a [m]", "b", "c"], ["a b", "a:b", "c"]])
def test_boosters_take_any_names_and_settings_follow(leavers, names):
    X, y, _ = leavers
    odd = X.set_axis(names, axis=1)
    assert_as_sklearn(kj.evaluate(booster("lightgbm"), odd, y, k=3), booster("lightgbm"), X, y)
    result = kj.evaluate(booster("xgboost", monotone_constraints={names[0]: -1}), odd, y, k=3)
    assert_as_sklearn(result, booster("xgboost", monotone_constraints={"a": -1}), X, y)


def test_lightgbm_finds_a_category_whose_name_is_a_number(shops):
    X, y = shops
    X = X.astype({"shop": "category"})
    result = kj.evaluate(booster("lightgbm"), X.set_axis([2, 1, 0], axis=1), y, k=3)
    assert_as_sklearn(result, booster("lightgbm"), X, y)
