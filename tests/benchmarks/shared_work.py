"""Forests, boosters, text, kernels and searches against scikit-learn at its best.

The first table holds the shapes that the shortcuts were tuned on, and the second real tables.
"""

from functools import partial

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import stats
from sklearn import datasets, ensemble
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from xgboost import XGBClassifier

from ..data import rdata
from ..shell import fresh_shell
from .timing import race, row, span, table
from .workloads import Workload, classes, encoder, mixed, numbers, scaled

ACCURACY, R2 = ["accuracy"], ["r2"]
ROUNDS = [50, 100, 150, 200, 250, 300]
KERNELS = {"C": [0.1, 1, 10, 100], "gamma": [0.01, 0.03, 0.1]}


def one(model, data, **grid):
    is_number = np.asarray(data[1]).dtype.kind == "f"
    prefix = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
    grid = {name if "__" in name else prefix + name: list(values) for name, values in grid.items()}
    return Workload([model], *data, R2 if is_number else ACCURACY, grid)


def texts(n_texts=4000):
    """About 120 words each, from a vocabulary of 30,000 with Zipf's frequencies."""
    rng = np.random.default_rng(0)
    shares, y = 1 / np.arange(1, 30_001), rng.integers(2, size=n_texts)
    drawn = rng.choice(30_000, (n_texts, 200), p=shares / shares.sum())
    drawn[:, :4] += 50 * y[:, None]
    lengths = rng.integers(40, 200, n_texts)
    return [
        " ".join(f"word{n}" for n in ids[:size]) for ids, size in zip(drawn, lengths, strict=True)
    ], y


def real(package, name, target, rows=None):
    """A table's complete rows, with its columns of numbers as the features."""
    frame = rdata(package, name)
    X = frame.drop(columns=["rownames", target], errors="ignore").select_dtypes("number")
    X = X.dropna().head(rows).astype(float)
    y = frame[target][X.index]
    return X, y.to_numpy(float) if y.dtype.kind in "if" else y.factorize()[0]


def spectra():
    frame = rdata("modeldata", "meats")
    return frame.filter(like="x_"), frame["fat"].to_numpy()


def titles():
    frame = rdata("modeldata", "tate_text").dropna()
    words = make_column_transformer(
        (TfidfVectorizer(ngram_range=(1, 2)), "title"), (CountVectorizer(), "medium")
    )
    return one(
        make_pipeline(words, LogisticRegression()),
        (frame[["title", "medium"]], (frame.year > 2000).to_numpy() * 1),
    )


def forest(kind="RandomForestClassifier"):
    return getattr(ensemble, kind)(random_state=0)


def search(model, **grid):
    return GridSearchCV(
        scaled(model), {f"{type(model).__name__.lower()}__{n}": list(v) for n, v in grid.items()}
    )


def ridge_search():
    space = {"ridge__alpha": stats.loguniform(0.01, 1000)}
    return one(
        RandomizedSearchCV(make_pipeline(encoder(), Ridge()), space, n_iter=12, random_state=0),
        mixed(3000),
    )


def lightgbm(kind=LGBMClassifier):
    return kind(random_state=0, verbose=-1)


ALPHAS = np.logspace(-2, 1.5, 20)
CELLS = partial(real, "modeldata", "cells", "class")
CREDIT = partial(real, "modeldata", "credit_data", "Status")
AMES = partial(real, "modeldata", "ames", "Sale_Price")
CONCRETE = partial(real, "modeldata", "concrete", "compressive_strength")
DIGITS = partial(datasets.load_digits, return_X_y=True)

# Title, goal, maker.
TUNED = [
    ("One random forest, 300 x 10", "5x", lambda: one(forest(), classes(300, 10))),
    ("One random forest, 750 x 10", "3x", lambda: one(forest(), classes(750, 10))),
    ("One random forest, 2,000 x 20", "1.4x", lambda: one(forest(), classes(2000, 20))),
    (
        "One extra-trees regressor, 300 x 10",
        "5x",
        lambda: one(forest("ExtraTreesRegressor"), numbers(300, 10)),
    ),
    (
        "Forests of four sizes, 500 x 10",
        "5x",
        lambda: one(forest(), classes(500, 10), n_estimators=ROUNDS[:4]),
    ),
    (
        "TF-IDF and logistic regression, 4,000 texts",
        "4x",
        lambda: one(make_pipeline(TfidfVectorizer(), LogisticRegression()), texts()),
    ),
    (
        "Counts and naive Bayes, 4,000 texts",
        "4x",
        lambda: one(make_pipeline(CountVectorizer(), MultinomialNB()), texts()),
    ),
    (
        "LightGBM, six values of `n_estimators`, 2,000 x 20",
        "2.5x",
        lambda: one(lightgbm(), classes(2000, 20), n_estimators=ROUNDS),
    ),
    (
        "The same for XGBoost",
        "2.5x",
        lambda: one(XGBClassifier(random_state=0), classes(2000, 20), n_estimators=ROUNDS),
    ),
    (
        "The same for histogram boosting, 1,000 x 10",
        "2.5x",
        lambda: one(forest("HistGradientBoostingClassifier"), classes(1000, 10), max_iter=ROUNDS),
    ),
    (
        "SVC, 4 C by 3 gamma, 1,000 x 20",
        "2.5x",
        lambda: one(scaled(SVC()), classes(1000, 20), **KERNELS),
    ),
    ("The same for SVR", "2.5x", lambda: one(scaled(SVR()), numbers(1000, 20), **KERNELS)),
    (
        "20 lasso alphas, 10,000 x 60",
        "10x",
        lambda: one(scaled(Lasso()), numbers(10_000, 60), alpha=ALPHAS),
    ),
    (
        "PLS with 1 to 20 components, 300 x 500",
        "8x",
        lambda: one(PLSRegression(), numbers(300, 500), n_components=range(1, 21)),
    ),
    (
        "Six values of PCA's `n_components`, 5,000 x 200",
        "3x",
        lambda: one(
            make_pipeline(StandardScaler(), PCA(), GaussianNB()),
            classes(5000, 200),
            pca__n_components=[2, 5, 10, 20, 30, 50],
        ),
    ),
    (
        "Six values of `SelectKBest`'s `k`, 5,000 x 200",
        "3x",
        lambda: one(
            make_pipeline(SelectKBest(), GaussianNB()),
            classes(5000, 200),
            selectkbest__k=[2, 5, 10, 20, 30, 50],
        ),
    ),
    (
        "`GridSearchCV` of 12 ridge alphas, 2,000 x 20",
        "6x",
        lambda: one(search(Ridge(), alpha=np.logspace(-2, 3, 12)), numbers(2000, 20)),
    ),
    (
        "`GridSearchCV` of 15 `n_neighbors`, 2,000 x 10",
        "6x",
        lambda: one(search(KNeighborsClassifier(), n_neighbors=range(1, 31, 2)), classes(2000, 10)),
    ),
]
UNTUNED = [
    (
        "One random forest on breast_cancer",
        "",
        lambda: one(forest(), datasets.load_breast_cancer(return_X_y=True)),
    ),
    (
        "One random forest regressor on concrete",
        "",
        lambda: one(forest("RandomForestRegressor"), CONCRETE()),
    ),
    ("One random forest on credit_data", "", lambda: one(forest(), CREDIT())),
    ("Two vectorizers in a ColumnTransformer on tate_text", "", titles),
    (
        "LightGBM, six values of `n_estimators`, on ames",
        "",
        lambda: one(lightgbm(LGBMRegressor), AMES(), n_estimators=ROUNDS),
    ),
    ("SVC, 4 C by 3 gamma, on cells", "", lambda: one(scaled(SVC()), CELLS(), **KERNELS)),
    ("20 elastic-net alphas on ames", "", lambda: one(scaled(ElasticNet()), AMES(), alpha=ALPHAS)),
    (
        "PLS with 1 to 20 components on meats",
        "",
        lambda: one(PLSRegression(), spectra(), n_components=range(1, 21)),
    ),
    (
        "Six PCA sizes before logistic regression on digits",
        "",
        lambda: one(
            make_pipeline(StandardScaler(), PCA(), LogisticRegression()),
            DIGITS(),
            pca__n_components=[2, 5, 10, 20, 30, 50],
        ),
    ),
    ("`RandomizedSearchCV` of ridge behind a ColumnTransformer, 3,000 rows", "", ridge_search),
    (
        "`GridSearchCV` of 15 `n_neighbors` on cells",
        "",
        lambda: one(search(KNeighborsClassifier(), n_neighbors=range(1, 31, 2)), CELLS()),
    ),
]


def main(only=()):
    with fresh_shell("%load_ext kfold_jupyter") as shell:
        table(
            "Shared work", "Workload", "scikit-learn", "Ours", "Ratio", "Goal", "Magic", "Its ratio"
        )
        for number, (title, goal, make) in enumerate(TUNED + UNTUNED):
            if only and str(number) not in only:
                continue
            work = make()
            np.testing.assert_allclose(work.ours(n_jobs=-1), work.theirs(-1), rtol=1e-6)
            shell.names.update(X=work.X, y=work.y, models=work.candidates)
            cell = f"%%kfold X y --no-cache --metric {work.metrics[0]}\nmodels"
            contestants = {jobs: partial(work.theirs, jobs) for jobs in (1, -1)}
            times = race(contestants | {"ours": work.ours, "magic": partial(shell.run, cell)}, 1.0)
            theirs = min(times[1], times[-1])
            ours, magic = ((span(times[n]), f"{theirs / times[n]:.1f}x") for n in ("ours", "magic"))
            row(title, span(theirs), *ours, goal, *magic)
