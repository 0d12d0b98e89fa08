"""Seeded models: every estimator of the libraries, bare, in pipelines and wrapped."""

import inspect
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from sklearn import calibration, compose, decomposition, ensemble, impute, linear_model
from sklearn import feature_selection as fs
from sklearn import model_selection as ms
from sklearn import preprocessing as pp
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import all_estimators

from .tables import pick

QUICK = {"n_estimators": 4, "max_iter": 30, "iterations": 4, "Cs": 2, "max_subpopulation": 50}
QUICK |= {
    "n_components": 1,
    "radius": 1e9,
    "min_samples_leaf": 3,
    "min_child_samples": 5,
    "max_trials": 5,
    "n_jobs": 1,
}
NOT_BY_THEMSELVES = ("MultiTask", "MultiOutput", "Chain", "Isotonic", "SelfTraining")


class Own(TransformerMixin, BaseEstimator):
    """Drops the first column, and reads the values of the labels."""

    def fit(self, X, y):
        self.shift_ = float(len(str(np.asarray(y).max()).split(".")[0]))
        return self

    def transform(self, X):
        return np.asarray(X)[:, 1:].astype(float) ** 2 + self.shift_ * np.asarray(X)[:, 1:].astype(
            float
        )


@cache
def plain_kinds(classify):
    kinds = all_estimators("classifier" if classify else "regressor")
    return [
        kind
        for name, kind in kinds
        if not any(word in name for word in NOT_BY_THEMSELVES)
        and all(p.default is not p.empty for p in inspect.signature(kind).parameters.values())
    ]


def quick(model):
    known = model.get_params(deep=False)
    return model.set_params(**{name: value for name, value in QUICK.items() if name in known})


def booster(rng, classify, X):
    suffix = "Classifier" if classify else "Regressor"
    library = pick(rng, *filter(find_spec, ["lightgbm", "xgboost", "catboost", "sklearn"]))
    signs = rng.integers(-1, 2, X.shape[1]) * [getattr(t, "kind", "") == "f" for t in _dtypes(X)]
    monotone = not classify and rng.random() < 0.4
    if library == "lightgbm":
        settings = {"monotone_constraints": signs.tolist()} if monotone else {}
        kind = getattr(import_module(library), f"LGBM{suffix}")
        return quick(kind(verbose=-1, min_data_per_group=3, **settings))
    if library == "xgboost":
        settings = {"monotone_constraints": tuple(signs.tolist())} if monotone else {}
        kind = getattr(import_module(library), f"XGB{suffix}")
        return quick(kind(enable_categorical=pick(rng, True, False), **settings))
    if library == "catboost":
        worded = tuple(place for place, dtype in enumerate(_dtypes(X)) if dtype.kind == "O")
        settings = {"cat_features": worded} if worded and rng.random() < 0.6 else {}
        kind = getattr(import_module(library), f"CatBoost{suffix}")
        return kind(iterations=4, verbose=0, thread_count=1, allow_writing_files=False, **settings)
    kind = getattr(ensemble, f"HistGradientBoosting{suffix}")
    return kind(max_iter=4, min_samples_leaf=4, monotonic_cst=signs.tolist() if monotone else None)


def _dtypes(X):
    return list(X.dtypes) if hasattr(X, "dtypes") else [X.dtype] * X.shape[1]


def column_transformer(rng, X):
    names = list(X.columns) if hasattr(X, "columns") and rng.random() < 0.7 else None
    names = names if names and all(isinstance(n, str) for n in names) else list(range(X.shape[1]))
    pairs = list(zip(names, _dtypes(X), strict=True))
    encoder = pick(
        rng,
        pp.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        pp.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        pp.TargetEncoder(target_type=pick(rng, "auto", "continuous")),
    )
    numbers = pick(rng, "passthrough", make_pipeline(impute.SimpleImputer(), pp.StandardScaler()))
    return compose.make_column_transformer(
        (encoder, [name for name, dtype in pairs if dtype.kind == "O"]),
        (numbers, [name for name, dtype in pairs if dtype.kind in "fiu"][::-1]),
    )


def steps(rng, classify, X):
    score = pick(rng, fs.f_regression, fs.f_classif if classify else fs.r_regression)
    tree = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(max_depth=2)
    choices = [
        [pp.StandardScaler()],
        [pp.MinMaxScaler(), decomposition.PCA(2)],
        [impute.SimpleImputer(strategy="median"), pp.StandardScaler()],
        [pp.RobustScaler(), impute.KNNImputer()],
        [fs.SelectKBest(score, k=2)],
        [fs.SelectKBest(fs.mutual_info_classif if classify else fs.mutual_info_regression, k=2)],
        [fs.SelectFromModel(linear_model.Ridge(), threshold="median")],
        [fs.RFECV(tree, cv=2)],
        [make_union(pp.StandardScaler(), decomposition.PCA(1))],
        [pp.FunctionTransformer(np.tanh)],
        [Own()],
        [column_transformer(rng, X)],
        [column_transformer(rng, X)],
    ]
    return pick(rng, *choices)


def resampled(rng, model, X):
    from imblearn import over_sampling, pipeline, under_sampling

    worded = [place for place, dtype in enumerate(_dtypes(X)) if dtype.kind == "O"]
    sampler = pick(
        rng,
        under_sampling.RandomUnderSampler(),
        under_sampling.TomekLinks(),
        over_sampling.RandomOverSampler(),
        over_sampling.SMOTENC(worded, k_neighbors=2)
        if worded
        else over_sampling.SMOTE(k_neighbors=2),
    )
    return pipeline.make_pipeline(sampler, model)


def searched(rng, model, classify):
    tunable = ("alpha", "C", "max_depth", "n_neighbors", "learning_rate")
    keys = [key for key in model.get_params() if key.rpartition("__")[2] in tunable]
    keys = [key for key in keys if not isinstance(model.get_params()[key], str)]
    whole = keys and keys[-1].endswith(("max_depth", "n_neighbors"))
    grid = {keys[-1]: [1, 3] if whole else [0.1, 0.9]} if keys else {}
    scoring = pick(rng, None, "f1_macro" if classify else "neg_mean_absolute_error")
    return ms.GridSearchCV(model, grid, cv=pick(rng, 2, ms.KFold(2)), scoring=scoring)


def wrapped(rng, model, classify):
    tree = (DecisionTreeClassifier if classify else DecisionTreeRegressor)(max_depth=2)
    members, suffix = [("a", model), ("b", tree)], "Classifier" if classify else "Regressor"
    choices = [
        searched(rng, model, classify),
        searched(rng, model, classify),
        getattr(ensemble, f"Voting{suffix}")(members),
        getattr(ensemble, f"Stacking{suffix}")(members, cv=2),
        getattr(ensemble, f"Bagging{suffix}")(model, n_estimators=2),
    ]
    if classify:
        ensembled = pick(rng, True, False)
        choices += [calibration.CalibratedClassifierCV(model, cv=2, ensemble=ensembled)]
        return pick(rng, *choices, OneVsRestClassifier(model))
    return pick(
        rng, *choices, compose.TransformedTargetRegressor(model, transformer=pp.StandardScaler())
    )


def make_model(rng, classify, X):
    if rng.random() < 0.35:
        model = booster(rng, classify, X)
    else:
        common = linear_model.LogisticRegression if classify else linear_model.Ridge
        model = quick(pick(rng, common, *[pick(rng, *plain_kinds(classify))] * 5)())
    for _ in range(pick(rng, 0, 0, 1, 1, 2, 3)):
        layer = pick(rng, "steps", "steps", "wrapper", "wrapper", "sampler")
        if layer == "steps":
            model = make_pipeline(*steps(rng, classify, X), model)
        elif layer == "wrapper":
            model = wrapped(rng, model, classify)
        elif classify and find_spec("imblearn"):
            model = resampled(rng, model, X)
    return model


def with_seeds(model):
    """A copy with every seed given, or None if some part has no way to take one."""
    model = clone(model)
    parts = [model, *model.get_params().values()]
    for part in (each for each in parts if hasattr(each, "fit")):
        name = type(part).__name__
        if name == "TargetEncoder" or "mutual" in repr(getattr(part, "score_func", "")):
            return None
        if name.startswith("CatBoost") or "random_state" in part.get_params(deep=False):
            part.set_params(random_state=5)
    return model
