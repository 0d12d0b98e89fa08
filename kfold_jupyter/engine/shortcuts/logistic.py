"""Logistic regression by scikit-learn's own loss and solver, without the layers around them.

On small tables those layers take two thirds of a fit. The arithmetic is the same, step for step.
"""

import warnings
from collections.abc import Hashable
from functools import cache

import numpy as np
from scipy import optimize, special
from sklearn.exceptions import ConvergenceWarning

from ...common.checks import is_positive, is_whole
from ...common.sklearn_compat import defaults, logistic_loss, logistic_strength
from ...common.types import Array, Estimator
from ...models.introspect import parameters
from ...models.prediction import Prediction, predict
from ..transforming import is_float_matrix
from .protocol import FoldData, is_exactly, step_aside

_FREE = ("C", "alpha", "tol", "max_iter", "random_state")


def key(model: Estimator) -> Hashable:
    if not is_exactly(model, "LogisticRegression"):
        return None
    usual = defaults(type(model))
    others = (repr(v) == repr(usual[n]) for n, v in parameters(model).items() if n not in _FREE)
    valid = (
        is_positive(model.tol) and is_whole(model.max_iter, 1) and logistic_strength(model, 1.0) > 0
    )
    # Nothing is shared, so each model has a key of its own.
    return valid and all(others) and id(model)


def solve(models: list[Estimator], fold: FoldData) -> list[Prediction | None]:
    assert fold.classes is not None
    if not (is_float_matrix(fold.train) and is_float_matrix(fold.test)):
        return step_aside(models, "the data are not a float64 array")
    if not np.bincount(fold.y, minlength=len(fold.classes)).all():
        return step_aside(models, "the fold lacks a class")
    if not _agrees():
        return step_aside(models, "this scikit-learn fits differently")
    return [_fit_and_predict(model, fold) for model in models]


def _fit_and_predict(model: Estimator, fold: FoldData) -> Prediction | None:
    """None if the fit or its decision values are not finite."""
    X, y, weights = np.ascontiguousarray(fold.train), fold.y.astype(float), fold.weights
    n_classes = int(fold.y.max()) + 1
    loss = logistic_loss(n_classes)
    shape = (X.shape[1] + 1,) if n_classes == 2 else (n_classes, X.shape[1] + 1)
    total = len(y) if weights is None else float(weights.sum())
    strength = logistic_strength(model, total)

    def objective(flat: Array) -> tuple[float, Array]:
        both = flat.reshape(shape, order="F")
        slopes = both[..., :-1]
        losses, pull = loss.loss_gradient(y, X @ slopes.T + both[..., -1], weights)
        pull /= total
        gradient = np.empty(shape, order="F")
        gradient[..., :-1] = (X.T @ pull if n_classes == 2 else pull.T @ X) + strength * slopes
        gradient[..., -1] = pull.sum(axis=0)
        size = slopes.ravel(order="K")
        return losses.sum() / total + 0.5 * strength * (size @ size), gradient.ravel(order="F")

    limits = {"maxiter": model.max_iter, "maxls": 50, "gtol": model.tol}
    limits["ftol"] = 64 * np.finfo(float).eps
    found = optimize.minimize(
        objective, np.zeros(shape).ravel(), method="L-BFGS-B", jac=True, options=limits
    )
    both = found.x.reshape(shape, order="F")
    decision = fold.test @ both[..., :-1].T + both[..., -1]
    if not (np.isfinite(found.fun) and np.isfinite(decision).all()):
        return None
    if found.status:
        message = f"lbfgs failed to converge after {found.nit} iterations."
        warnings.warn(message, ConvergenceWarning, stacklevel=1)
    if n_classes > 2:
        return Prediction(decision.argmax(axis=1), special.softmax(decision, axis=1), decision)
    last = special.expit(decision)
    return Prediction((decision > 0) * 1, np.column_stack([1 - last, last]), decision[:, None])


@cache
def _agrees() -> bool:
    """The loss classes are private, so a new scikit-learn is checked before it is trusted."""
    from sklearn.linear_model import LogisticRegression

    X = np.random.default_rng(0).normal(size=(30, 4))
    for n_classes in (2, 3):
        y, weights = np.arange(30) % n_classes, np.linspace(1, 2, 30)
        model, classes = LogisticRegression(), np.arange(n_classes)
        ours = _fit_and_predict(model, FoldData(X, y, weights, X, classes))
        theirs = predict(model.fit(X, y, sample_weight=weights), X, classes)
        if ours is None or not np.allclose(ours.proba, theirs.proba, rtol=1e-13, atol=0):  # type: ignore[arg-type]
            return False
    return True
