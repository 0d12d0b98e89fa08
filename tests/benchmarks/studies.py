"""The studies against scikit-learn's equivalents, on the same folds."""

from functools import partial

from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.model_selection import learning_curve, permutation_test_score
from sklearn.utils.parallel import Parallel, delayed

import kfold_jupyter as kj

from . import workloads
from .timing import race, row, span, table


def fold_importance(model, X, y, train, test):
    rows = getattr(X, "iloc", X)
    return permutation_importance(clone(model).fit(rows[train], y[train]), rows[test], y[test])


def importance(model, X, y, cv, n_jobs):
    return Parallel(n_jobs)(delayed(fold_importance)(model, X, y, *pair) for pair in cv)


def main():
    table("Studies", "Study", "Data", "scikit-learn", "Ours", "Ratio")
    cases = {
        "569 rows, scaled logistic": workloads.small_logistic([]),
        "5,000 mixed rows, ColumnTransformer and logistic": workloads.five_models(),
    }
    for title, work in cases.items():
        problem = (work.models[0], work.X, work.y)
        result = kj.evaluate(*problem, cache=False, metric="accuracy")
        kj.evaluate(*problem, cache=False, n_jobs=-1)
        rivals = {
            "learning_curve": (result.learning_curve, partial(learning_curve, shuffle=True)),
            "importance": (result.importance, importance),
            "permutation_test": (
                partial(result.permutation_test, 20),
                partial(permutation_test_score, n_permutations=20),
            ),
        }
        for name, (ours, theirs) in rivals.items():
            rival = {
                n: partial(theirs, *problem, cv=list(result.splits), n_jobs=n) for n in (1, -1)
            }
            times = race({"ours": ours, **rival}, budget=0.5)
            best = min(times[1], times[-1])
            row(f"`{name}`", title, span(best), span(times["ours"]), f"{best / times['ours']:.1f}x")
