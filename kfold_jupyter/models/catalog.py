"""Ready-made models by name."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from ..common.errors import InputError
from ..common.sklearn_compat import l1_penalty
from ..common.types import CLASSIFICATION, Estimator
from ..data.dataset import Dataset

Maker = Callable[[], Estimator]
_LARGE_TABLE = 50_000


def _make(path: str, **settings: Any) -> Maker:
    # Imported on use: together these modules take a third of a second to load.
    module, _, name = path.rpartition(".")
    return lambda: getattr(import_module(f"sklearn.{module}"), name)(**settings)


def _on_scaled_target(make: Maker) -> Maker:
    """For models whose default penalty or tolerance assumes a target of unit size."""
    wrap = "compose.TransformedTargetRegressor"
    return lambda: _make(wrap, regressor=make(), transformer=StandardScaler())()


def _sparse_logistic() -> Any:
    model = _make("linear_model.LogisticRegression", solver="saga", max_iter=1000, tol=1e-3)()
    return model.set_params(**l1_penalty(type(model)))


@dataclass(frozen=True)
class Entry:
    classifier: Maker
    regressor: Maker | None = None
    scaled: bool = True
    takes_sparse: bool = True
    when_small: dict[str, Any] = field(default_factory=dict)
    cost: tuple[float, float] = (1e-7, 1.0)  # A fit takes about a · rows^b · columns seconds.

    def seconds(self, n_rows: int, n_columns: int) -> float:
        return float(self.cost[0] * n_rows ** self.cost[1] * n_columns)


CATALOG = {
    "linear": Entry(
        _make("linear_model.LogisticRegression", max_iter=1000),
        _make("linear_model.LinearRegression"),
    ),
    "ridge": Entry(_make("linear_model.RidgeClassifier"), _make("linear_model.Ridge")),
    "lasso": Entry(
        _sparse_logistic,
        _on_scaled_target(_make("linear_model.Lasso", alpha=0.003, max_iter=5000)),
        cost=(1e-6, 1.0),
    ),
    "knn": Entry(
        _make("neighbors.KNeighborsClassifier"),
        _make("neighbors.KNeighborsRegressor"),
        cost=(1e-11, 2.0),
    ),
    "svm": Entry(_make("svm.SVC"), _on_scaled_target(_make("svm.SVR")), cost=(1e-9, 2.0)),
    "tree": Entry(
        _make("tree.DecisionTreeClassifier"),
        _make("tree.DecisionTreeRegressor"),
        cost=(5e-7, 1.0),
        scaled=False,
    ),
    "forest": Entry(
        _make("ensemble.RandomForestClassifier"),
        _make("ensemble.RandomForestRegressor"),
        cost=(2e-6, 1.2),
        scaled=False,
    ),
    "boosting": Entry(
        _make("ensemble.HistGradientBoostingClassifier"),
        _make("ensemble.HistGradientBoostingRegressor"),
        cost=(5e-7, 1.0),
        scaled=False,
        takes_sparse=False,
        # On small tables these score about as well as the defaults, in under half the time.
        when_small={"max_leaf_nodes": 8, "learning_rate": 0.2, "max_iter": 70},
    ),
    "mlp": Entry(
        _make("neural_network.MLPClassifier", max_iter=500, tol=1e-3),
        _on_scaled_target(_make("neural_network.MLPRegressor", max_iter=500, tol=1e-3)),
        cost=(5e-6, 1.0),
    ),
    "naive_bayes": Entry(_make("naive_bayes.GaussianNB"), takes_sparse=False),
    "lda": Entry(_make("discriminant_analysis.LinearDiscriminantAnalysis"), takes_sparse=False),
}


def catalog_names(task: str, is_sparse: bool) -> list[str]:
    return [
        name
        for name, entry in CATALOG.items()
        if (task == CLASSIFICATION or entry.regressor) and (entry.takes_sparse or not is_sparse)
    ]


def quick_names(is_sparse: bool) -> list[str]:
    return ["linear", "tree"] if is_sparse else ["linear", "tree", "boosting"]


def catalog_model(name: str, data: Dataset) -> Any:
    entry = CATALOG[name]
    make = entry.classifier if data.target.n_classes else entry.regressor
    if make is None:
        raise InputError(f"{name!r} predicts classes, but this is regression. Try 'linear'.")
    if data.is_sparse and not entry.takes_sparse:
        raise InputError(f"{name!r} cannot use a sparse matrix. Try 'linear' or 'forest'.")
    return make().set_params(**(entry.when_small if len(data) < _LARGE_TABLE else {}))


def behind_scaler(model: Estimator, is_sparse: bool) -> Any:
    return make_pipeline(MaxAbsScaler() if is_sparse else StandardScaler(), model)
