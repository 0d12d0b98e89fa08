"""Lasso and elastic nets: one Gram matrix per fold, and scikit-learn's solver from a cold start."""

from collections.abc import Hashable, Iterator

import numpy as np
from sklearn import config_context

from ...common.checks import is_positive, is_whole
from ...common.types import Estimator
from ...models.prediction import Prediction
from . import linear
from .moments import moments_of
from .protocol import FoldData, is_exactly, step_aside

_FAINTEST_RESIDUAL = 1e-9  # Below this tolerance, rounding in the Gram matrix decides when to stop.


def key(model: Estimator) -> Hashable:
    if not is_exactly(model, "Lasso", "ElasticNet"):
        return None
    numbers = (model.alpha, model.l1_ratio, model.tol)
    if not (all(map(is_positive, numbers)) and model.l1_ratio <= 1):
        return None
    is_plain = model.fit_intercept is True and model.selection == "cyclic"
    has_flags = isinstance(model.precompute, bool) and isinstance(model.positive, bool)
    return (
        is_plain and has_flags and is_whole(model.max_iter, 1) and model.tol >= _FAINTEST_RESIDUAL
    )


def solve(models: list[Estimator], fold: FoldData) -> Iterator[Prediction | None]:
    from sklearn.linear_model import enet_path

    train, test = linear.as_arrays(fold)
    n_rows = len(fold.y)
    if not linear.suits(train, n_rows):
        return iter(step_aside(models, "the data are too wide, or not float64"))
    moments = moments_of(train, fold.y, fold.weights)
    if linear.varying_columns(moments) is None or not np.isfinite(test).all():
        return iter(step_aside(models, "the data are too extreme"))
    scatter = moments.scatter * (n_rows / moments.weight)
    gram, moment = scatter[:-1, :-1].copy(), scatter[:-1, -1].copy()
    # Given the Gram matrix, the solver reads only the shape of X and the length of y.
    rows, targets = np.broadcast_to(0.0, train.shape), np.zeros(n_rows)
    targets[0] = np.sqrt(scatter[-1, -1])
    centred = test - moments.mean[:-1]

    def fit(model: Estimator) -> Prediction:
        settings = {
            name: getattr(model, name) for name in ("l1_ratio", "positive", "tol", "max_iter")
        }
        with config_context(skip_parameter_validation=True):
            slopes = enet_path(
                rows,
                targets,
                alphas=[model.alpha],
                precompute=gram,
                Xy=moment,
                check_input=False,
                **settings,
            )[1]
        return Prediction(centred @ slopes[:, 0] + moments.mean[-1])

    return map(fit, models)
