"""Bad input gets its own message before any fit."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kfold_jupyter as kj

FRAME = pd.DataFrame(
    {
        "size": np.arange(30.0),
        "kind": list("abc") * 10,
        "place": ["far off", "near by"] * 15,
        "price": np.arange(30.0) ** 1.5,
    }
)
ROWS = np.arange(30)


def never(X_train, y_train, X_test):
    pytest.fail("a model was fitted")


CASES = [
    ({"y": "pirce"}, "'pirce' is not a column.*Did you mean 'price'"),
    ({"y": "zzz"}, "The columns are 'size', 'kind', 'place' and 'price'"),
    ({"metric": "rsme"}, "no metric 'rsme'.*Did you mean 'rmse'"),
    ({"models": "forrest"}, "no catalog model 'forrest'.*Did you mean 'forest'"),
    ({"groups": "kidn"}, "groups='kidn'.*Did you mean 'kind'"),
    ({"drop": ["sise"]}, "drop='sise'.*Did you mean 'size'"),
    ({"X": FRAME.head(0)}, "X is empty"),
    ({"X": FRAME.head(1)}, "only one row"),
    ({"y": ["a"] * 30}, "only one class, 'a'"),
    ({"y": [2.5] * 30}, r"constant \(2.5\)"),
    ({"y": [np.nan] * 30}, "a value in 0 of 30 rows"),
    ({"y": np.append(np.inf, ROWS[1:])}, "target is infinite in 1"),
    ({"X": FRAME.assign(size=np.inf), "models": "ridge"}, "'size' is infinite in 30 rows"),
    ({"y": ROWS[:29]}, "X has 30 rows but y has 29 values"),
    ({"y": FRAME[["size", "price"]]}, "several outputs"),
    ({"y": ["size", "price"]}, "several outputs"),
    ({"y": None}, "y is None"),
    ({"y": pd.date_range("2020", periods=30)}, "neither classes nor real numbers"),
    ({"k": 31}, "k=31 is more than the 30 rows"),
    ({"k": 4, "groups": "kind"}, "k=4 is more than the 3 groups"),
    ({"k": 16, "time": "size"}, "15 distinct times in the later half"),
    ({"k": 1}, "k=1 is not valid. Use 2 or more, or 'loo'"),
    ({"k": 2.5}, "k=2.5 is not valid"),
    ({"repeats": 0}, "repeats=0 is not valid"),
    ({"seed": -1}, "seed=-1 is not valid"),
    ({"n_jobs": 0}, "n_jobs=0 is not valid"),
    ({"executor": "dask"}, "a Dask Client"),
    ({"task": "classify"}, "'classification' or 'regression'"),
    ({"k": 3, "cv": KFold()}, "Pass only one"),
    ({"repeats": 2, "shuffle": False}, "same folds again"),
    ({"gap": 1}, "applies only to folds made from time"),
    ({"time": "size", "gap": 15}, "nothing to train on"),
    ({"time": "size", "groups": [0] * 30}, "past of the groups that it does not test"),
    ({"groups": [np.arange(30) // 2, (np.arange(30) + 1) // 2]}, "link every row"),
    ({"time": "kind"}, "no order in time could be found"),
    ({"time": ["01/02/2020", "03/04/2020", "05/06/2020"] * 10}, "day first or month first"),
    ({"groups": [None, *ROWS[1:]]}, "missing or unreadable in 1 row, first at index 0"),
    ({"groups": "price"}, "is the target itself"),
    ({"weights": -ROWS}, "none negative"),
    ({"weights": "kind"}, "Weights must be numbers"),
    ({"weights": ROWS, "metric": lambda a, b: 0}, "takes no sample_weight"),
    ({"cv": GroupKFold(2)}, "groups that it needs"),
    ({"cv": [(ROWS, ROWS[:3])]}, "tests on rows that it trains on"),
    ({"cv": [(ROWS[:3], [99])]}, "not row positions"),
    ({"cv": iter([])}, "gives no folds"),
    ({"cv": KFold(3), "time": "size"}, "not before its test times"),
    ({"models": Ridge}, r"a class, not an instance.*Ridge\(\)"),
    ({"models": []}, "models is empty"),
    ({"models": 42}, "42 is not a model"),
    ({"models": FRAME}, r"order is evaluate\(models, X, y\)"),
    ({"models": StandardScaler()}, "no predict method"),
    ({"models": KMeans()}, "clusterer"),
    ({"models": {"baseline": "ridge"}}, "another name"),
    ({"models": [Ridge(), SVC()]}, "SVC is a classifier and Ridge a regressor"),
    ({"models": Ridge(), "y": "kind"}, "regression needs numbers"),
    ({"models": SVC()}, "30 classes in 30 rows"),
    ({"models": SVC(kernel="precomputed"), "y": "kind"}, "must be square"),
    ({"models": make_pipeline(TfidfVectorizer(), Ridge())}, "2 text columns"),
    ({"models": "boosting", "X": sparse.eye(30), "y": ROWS}, "cannot use a sparse matrix"),
    ({"metric": "f1"}, "is for classification, but this is regression"),
    ({"y": "kind", "positive": "a"}, "needs two classes"),
    ({"y": "place", "positive": "far"}, "not a class.*Did you mean 'far off'"),
    ({"X": FRAME.to_numpy()}, "array without column names"),
    ({"X": "prices.csv"}, "pd.read_csv"),
    ({"X": None}, "not a table"),
    ({"X": FRAME[["size", "size", "price"]]}, "more than one column named 'size'"),
    ({"X": FRAME[["price"]]}, "No feature is left"),
    (
        {"X": FRAME[["price"]].assign(id=ROWS), "models": "ridge"},
        r"No feature is left.*'id' \(row ID\)",
    ),
    ({"X": FRAME.assign(size=1j), "models": "ridge"}, "complex numbers"),
    ({"X": np.ones((30, 2, 2)), "y": ROWS, "models": "ridge"}, "3 dimensions"),
    ({"X": np.ones((3003, 1)), "y": np.arange(3003) % 1001, "models": SVC()}, "limit is 1,000"),
    ({"k": 30, "repeats": 4000}, "120,000 fits.*limit for one call is 100,000"),
]


@pytest.mark.parametrize(("change", "message"), CASES, ids=[message for _, message in CASES])
def test_message(change, message):
    with pytest.raises(kj.InputError, match=message) as caught:
        kj.evaluate(**{"models": never, "X": FRAME, "y": "price", **change})
    assert isinstance(caught.value, ValueError)
    assert "\n" not in str(caught.value)


def test_a_broken_metric_function_fails_before_the_fits():
    with pytest.raises(ZeroDivisionError):
        kj.evaluate(never, FRAME, "price", metric=lambda truth, guess: 1 / 0)


def test_other_entry_points():
    result = kj.evaluate(LogisticRegression(), FRAME, "kind")
    for call, message in [
        (lambda: kj.load_example("pengiuns"), "Did you mean 'penguins'"),
        (lambda: kj.grid(Ridge(), {"alhpa": [1]}), "Did you mean 'alpha'"),
        (lambda: kj.grid(Ridge(), {"alpha": 1}), "is not a grid"),
        (lambda: kj.panel("ridge", FRAME, "price", fold=3), "no option 'fold'"),
        (lambda: result.plot("confusoin"), "Did you mean 'confusion'"),
        (lambda: result.plot("residuals"), "is for regression"),
        (lambda: result.plot("grid"), r"made by grid\(\)"),
        (lambda: result.refit("Logistic Regression"), "Did you mean 'LogisticRegression'"),
        (lambda: result.with_metric("r2"), "is for regression"),
        (lambda: result.worst_rows(0), "n=0 is not valid"),
        (lambda: result.choose_k([1]), "k=1 is not valid"),
        (lambda: result.learning_curve([10, 20]), "Pass shares"),
    ]:
        with pytest.raises(kj.InputError, match=message):
            call()


UNDER_A_CAP = """
import resource, numpy as np, pandas as pd, kfold_jupyter as kj
from kfold_jupyter import evaluate
import psutil
cap = psutil.Process().memory_info().vms + 2 * 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
rng, n = np.random.default_rng(0), 200_000
X, y = rng.normal(size=(n, 3)), rng.normal(size=n)
wide = pd.DataFrame({i: pd.Categorical(rng.integers(40, size=n)) for i in range(60)})
for call in (
    lambda: evaluate("forest", X, y, k="loo"),
    lambda: evaluate("ridge", wide, y),
    lambda: evaluate("linear", X, np.arange(n) % 1000, task="classification"),
):
    try:
        call()
    except kj.InputError as error:
        print(error)
print(evaluate("linear", X, y, k="loo").complete)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_limits_hold_under_a_cap_on_memory_and_time():
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True)
    fits, encoding, predictions, closed_form = done.stdout.splitlines()
    assert "200,000 fits" in fits
    assert "dense encoding of 200,000 rows and 2,400 columns" in encoding
    assert "held-out predictions" in predictions
    assert closed_form == "True"
