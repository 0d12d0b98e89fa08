"""Seeded families of models that can share work, each on data chosen to break that."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse, stats
from sklearn import ensemble, svm
from sklearn import feature_selection as fs
from sklearn import model_selection as ms
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import kfold_jupyter as kj

from .tables import pick

N_ROWS = 90


def some(rng, **choices):
    """A few of these settings, each at one of its values."""
    return {name: pick(rng, *values) for name, values in choices.items() if rng.random() < 0.3}


def numbers(rng, classify, width=6):
    X = rng.normal(size=(N_ROWS, width))
    signal = X[:, :3].sum(axis=1) + rng.normal(size=N_ROWS)
    quirk = pick(rng, *[""] * 4, "ties", "scales", "offset", "twins", "constant", "collinear")
    if quirk == "ties":
        X = X.round()
    elif quirk == "scales":
        X *= 10.0 ** rng.integers(-3, 4, width)
    elif quirk == "offset":
        X += 10.0 ** rng.integers(1, 9)
    elif quirk == "twins":
        X[45:] = X[:45]
    elif quirk:
        X[:, 4] = 3.0 if quirk == "constant" else X[:, 0] - X[:, 1]
    return X, target(rng, signal, classify)


def target(rng, signal, classify):
    if not classify:
        return pick(rng, signal, signal * 1e5 + 1e7, (signal * 10).round().astype(int))
    n_classes = pick(rng, 2, 2, 3)
    codes = signal.argsort().argsort() * n_classes // len(signal)
    return pick(rng, codes, codes * 2 + 1, np.array(["no", "yes", "maybe"], dtype=object)[codes])


def forests(rng, classify):
    X, y = numbers(rng, classify)
    form = pick(rng, "plain", "plain", "missing", "sparse", "frame")
    if form == "missing":
        X[rng.random(X.shape) < 0.1] = np.nan
    X = sparse.csr_matrix(X * (X > 0)) if form == "sparse" else X
    name = pick(rng, "RandomForest", "ExtraTrees") + ("Classifier" if classify else "Regressor")
    settings = some(
        rng,
        max_depth=[2, 5],
        max_features=[1, 0.5, None, "log2"],
        min_samples_leaf=[3, 3, 0.05],
        min_samples_split=[7, 7, 0.1],
        min_impurity_decrease=[0.01],
        criterion=["entropy" if classify else "absolute_error"],
        bootstrap=[True, False],
        n_jobs=[2],
    )
    if rng.random() < 0.2:
        settings |= some(rng, max_leaf_nodes=[5], ccp_alpha=[0.01], min_weight_fraction_leaf=[0.1])
    settings |= {"max_samples": pick(rng, 0.6, 40)} if settings.get("bootstrap") else {}
    if classify:
        settings |= some(rng, class_weight=["balanced", "balanced_subsample", {y[0]: 3}])
        if isinstance(settings.get("class_weight"), dict):
            settings["class_weight"] = dict.fromkeys(y.tolist(), 1) | settings["class_weight"]
    model = getattr(ensemble, name)(random_state=3, **settings)
    X = pd.DataFrame(X).add_prefix("x") if form == "frame" else X
    return kj.grid(model, {"n_estimators": pick(rng, [6], [1, 4, 9])}), X, y


def boosters(rng, classify):
    X, y = numbers(rng, classify)
    library, size = pick(rng, "lightgbm", "xgboost", "", "Hist"), "n_estimators"
    if library == "lightgbm":
        settings = some(
            rng, boosting_type=["dart", "goss"], colsample_bytree=[0.5], num_iterations=[3]
        )
        kind = LGBMClassifier if classify else LGBMRegressor
        model = kind(verbose=-1, min_child_samples=4, n_jobs=1, **settings)
    elif library == "xgboost":
        settings = some(
            rng, subsample=[0.7], booster=["dart", "gbtree"], num_parallel_tree=[2], rate_drop=[0.5]
        )
        model = (XGBClassifier if classify else XGBRegressor)(n_jobs=1, **settings)
    else:
        kind = getattr(
            ensemble, f"{library}GradientBoosting{'Classifier' if classify else 'Regressor'}"
        )
        settings = some(rng, n_iter_no_change=[1], max_features=[0.5], learning_rate=[0.9])
        settings |= some(rng, early_stopping=[True]) if library else some(rng, subsample=[0.7])
        model, size = kind(min_samples_leaf=4, **settings), "max_iter" if library else size
    return kj.grid(model.set_params(random_state=3), {size: [1, 4, 9]}), X, y


def kernels(rng, classify):
    settings = some(rng, shrinking=[False], tol=[0.1])
    settings |= some(rng, class_weight=["balanced"], break_ties=[True]) if classify else {}
    model = (svm.SVC if classify else svm.SVR)(**settings)
    space = {"C": [0.1, 30], "gamma": ["scale", pick(rng, "auto", 0.01, 50.0)]}
    return kj.grid(model, space), *numbers(rng, classify)


def lassos(rng, classify):
    settings = some(rng, positive=[True], max_iter=[2], tol=[1e-2, 1e-8], precompute=[True])
    settings |= some(rng, selection=["cyclic", "random"], fit_intercept=[True, False])
    model = pick(
        rng, Lasso(random_state=0, **settings), ElasticNet(l1_ratio=0.3, random_state=0, **settings)
    )
    return kj.grid(model, {"alpha": [1e-3, 0.1, 100.0]}), *numbers(rng, False)


def least_squares(rng, classify):
    X, y = numbers(rng, False, pick(rng, 6, 150))
    return (
        kj.grid(
            PLSRegression(**some(rng, scale=[False])), {"n_components": [1, 3, pick(rng, 5, 6)]}
        ),
        X,
        y,
    )


def reducers(rng, classify):
    X, y = numbers(rng, classify, pick(rng, 6, 30, 600))
    pca = PCA(random_state=0, **some(rng, whiten=[True], svd_solver=["full", "randomized"]))
    best = fs.SelectKBest(fs.f_classif if classify else fs.f_regression)
    step, size = pick(rng, (pca, "n_components"), (best, "k"))
    front = [StandardScaler()] * pick(rng, 0, 1)
    model = make_pipeline(*front, step, GaussianNB() if classify else Ridge())
    return kj.grid(model, {size: [1, 2, 4]}), X, y


def documents(rng, n_rows=N_ROWS):
    words = np.array([*(f"w{n}x" for n in range(150)), "The", "and", "Élan", "a", "É"])
    shares = rng.permutation(1 / np.arange(1, len(words) + 1))
    texts = [
        " ".join(rng.choice(words, rng.integers(25), p=shares / shares.sum()))
        for _ in range(n_rows)
    ]
    return pd.Series(texts, dtype=object), np.array(
        [text.count("1") for text in texts]
    ) + rng.normal(size=n_rows)


def vectorizer(rng):
    settings = some(
        rng,
        ngram_range=[(1, 2)],
        min_df=[2, 0.05],
        max_df=[0.5, 20],
        max_features=[7, 40],
        binary=[True],
        lowercase=[False],
        strip_accents=["unicode"],
        dtype=[np.float32],
    )
    settings |= pick(rng, {}, {}, {"stop_words": "english"}, {"analyzer": "char_wb", "max_df": 1.0})
    weighting = some(
        rng, norm=["l1", None], use_idf=[False], smooth_idf=[False], sublinear_tf=[True]
    )
    return pick(rng, CountVectorizer(**settings), TfidfVectorizer(**settings, **weighting))


def texts(rng, classify):
    X, signal = documents(rng)
    steps = [vectorizer(rng), *[TfidfTransformer()] * pick(rng, 0, 0, 1)]
    final = pick(rng, MultinomialNB(), LogisticRegression()) if classify else Ridge()
    if rng.random() < 0.4:
        X = pd.DataFrame(
            {"text": X, "kind": rng.choice(["p", "q"], N_ROWS), "x": rng.random(N_ROWS)}
        )
        hot = OneHotEncoder(handle_unknown="ignore")
        parts = (make_pipeline(*steps), "text"), (hot, ["kind"])
        steps = [make_column_transformer(*parts, remainder="passthrough")]
    return {"m": make_pipeline(*steps, final)}, X, target(rng, signal, classify)


def searches(rng, classify):
    X, y = numbers(rng, classify)
    near = (KNeighborsClassifier if classify else KNeighborsRegressor)()
    choices = [(near, {"n_neighbors": [1, 3, 4, 7], "weights": ["uniform", "distance"]})]
    if classify:
        choices += [(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3, 30, 40]})]
        choices += [(LogisticRegression(), {"C": [1e-3, 1, 1.0001]})]
        scoring = pick(rng, None, None, "balanced_accuracy", "f1_macro", "neg_log_loss")
        if set(y.tolist()) == {0, 1}:
            scoring = pick(rng, "f1", "precision", "recall", "roc_auc", "average_precision")
    else:
        choices += [
            (Ridge(), {"alpha": [1e-9, 1e-8, 1, 100]}),
            (Lasso(), {"alpha": stats.loguniform(0.01, 1e6)}),
        ]
        scoring = pick(rng, None, "neg_mean_absolute_error", "neg_root_mean_squared_error")
    model, space = pick(rng, *choices)
    if rng.random() < 0.5:
        model = make_pipeline(StandardScaler(), clone(model))
        space = {f"{model.steps[-1][0]}__{name}": values for name, values in space.items()}
    cv = pick(
        rng,
        3,
        ms.KFold(3, shuffle=True, random_state=1),
        ms.ShuffleSplit(2, random_state=1),
        ms.TimeSeriesSplit(2),
    )
    search = ms.RandomizedSearchCV(model, space, n_iter=3, random_state=2, scoring=scoring, cv=cv)
    if all(isinstance(values, list) for values in space.values()) and rng.random() < 0.7:
        search = ms.GridSearchCV(model, space, scoring=scoring, cv=cv)
    return {"m": search}, X, y


# Each maker, and the shortcuts that most of its cases must take.
FAMILIES = {
    forests: {"each tree grown once"},
    boosters: {"the longest booster fitted once"},
    kernels: {"one distance matrix per fold"},
    lassos: {"the lasso solver on one Gram matrix"},
    least_squares: {"the largest PLS fitted once"},
    reducers: {"one decomposition per fold", "the features scored once"},
    texts: {"the texts tokenised once"},
    searches: {"the inner search with shared work"},
}
