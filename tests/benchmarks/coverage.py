"""How often the interval holds the truth, and how often equal models are called different.

The truth is the score of the model refitted on all the rows, on 20,000 new rows.
"""

import numpy as np
from joblib import Parallel, delayed
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import kfold_jupyter as kj

from .timing import row, table

TRIALS = 400
SCORERS = {
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "log_loss": "neg_log_loss",
}
# Title, rows, classes, rows per group, model, metric, settings of `draw` or `evaluate`.
SETTINGS = [
    ("Two classes", 50, 2, 1, "linear", "accuracy", {}),
    ("Two classes", 200, 2, 1, "linear", "roc_auc", {}),
    ("Two classes", 200, 2, 1, "linear", "log_loss", {}),
    ("Two classes, a tree", 1000, 2, 1, "tree", "accuracy", {}),
    ("Two classes, 5 repeats", 200, 2, 1, "linear", "accuracy", {"repeats": 5}),
    ("Two classes, 15% positive", 200, 2, 1, "linear", "f1", {"shift": -2.5}),
    ("Four classes", 100, 4, 1, "linear", "accuracy", {}),
    ("Four classes", 400, 4, 1, "linear", "f1", {}),
    ("Two classes, 40 groups", 200, 2, 5, "linear", "accuracy", {}),
    ("Regression", 50, 0, 1, "linear", "r2", {}),
    ("Regression", 3000, 0, 1, "linear", "rmse", {}),
    ("Regression, 40 groups", 200, 0, 5, "linear", "rmse", {}),
    ("Regression, 10 groups", 100, 0, 10, "linear", "rmse", {}),
    ("Regression, heavy tails", 200, 0, 1, "linear", "rmse", {"tails": 3}),
    ("Regression, heavy tails", 200, 0, 1, "linear", "mae", {"tails": 3}),
    ("Two classes, nearly separable", 100, 2, 1, "linear", "log_loss", {"strength": 30}),
]


def draw(rng, rows, classes, each, shift=0.0, tails=1000, strength=1.0):
    """Two halves of four columns, which carry equal signal. Groups share features and noise."""
    groups = np.arange(rows) // each

    def varied(width):
        own = rng.standard_t(tails if width == 1 else 1000, size=(rows, width))
        return own if each == 1 else (own + rng.normal(size=(rows, width))[groups]) / np.sqrt(2)

    X = varied(8)
    if classes > 2:
        y = (X[:, :4] + X[:, 4:] + varied(4)).argmax(axis=1)
    else:
        y = strength * X.sum(axis=1) / 2 + shift + 1.5 * varied(1)[:, 0]
        y = (y > 0) * 1 if classes else y
    return X, y, groups if each > 1 else None


def trial(seed, rows, classes, each, kind, metric, settings):
    rng, settings = np.random.default_rng(seed), dict(settings)
    repeats = settings.pop("repeats", 1)
    X, y, groups = draw(rng, rows, classes, each, **settings)
    model = LogisticRegression() if classes else Ridge()
    model = DecisionTreeClassifier(max_depth=4) if kind == "tree" else model
    options = {"metric": metric, "groups": groups, "repeats": repeats, "n_jobs": 1, "cache": False}

    result = kj.evaluate(model, X, y, **options)
    name = "f1_macro" if (metric, classes) == ("f1", 4) else SCORERS.get(metric, metric)
    truth = get_scorer(name)(result.refit(), *draw(rng, 20_000, classes, each, **settings)[:2])
    truth, found = -truth if name.startswith("neg_") else truth, result.summary.iloc[0]

    halves = {"a": [0, 1, 2, 3], "b": [4, 5, 6, 7]}
    rivals = {
        n: make_pipeline(make_column_transformer(("passthrough", c)), model)
        for n, c in halves.items()
    }
    duel = kj.evaluate(rivals, X, y, **options)
    scores = duel.scores.query("metric == @metric")
    a, b = (scores.score[scores.model == n].to_numpy() for n in halves)
    return (
        found.low <= truth <= found.high,
        abs(found["mean"] - truth) <= 1.96 * found["std"] / np.sqrt(found.folds),
        duel.comparison.verdict[0] == "worse",
        stats.ttest_rel(a, b, nan_policy="omit").pvalue < 0.05,
    )


def main():
    headers = ["Our interval covers", "mean ± 1.96·sd/√k", 'Our false "worse"', "Paired t test"]
    table(f"Coverage, {TRIALS} trials each", "Setting", "Rows", "Metric", *headers)
    for number, (title, *setting) in enumerate(SETTINGS):
        shares = np.mean(
            Parallel(-1)(delayed(trial)([number, i], *setting) for i in range(TRIALS)), 0
        )
        row(title, f"{setting[0]:,}", setting[4], *(f"{share:.1%}" for share in shares))
