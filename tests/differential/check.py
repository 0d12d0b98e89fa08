"""Hold one generated run to plain scikit-learn, to its refits and to its exported code."""

import contextlib
import io
import pickle
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

import kfold_jupyter as kj

from ..helpers import folds_of, plan_of
from .models import make_model, with_seeds
from .tables import make_options, make_table, make_target, pick

THREADS = ThreadpoolController()
CLOSE = {"rtol": 1e-4, "atol": 1e-5}  # Some tables and libraries are in single precision.


@dataclass
class Case:
    model: Any
    X: Any
    y: Any
    options: dict
    classify: bool
    seeded: bool
    kinds: list

    @classmethod
    def of(cls, seed):
        rng = np.random.default_rng(seed)
        X, kinds, signal = make_table(rng)
        classify = rng.random() < 0.55
        y, options = make_target(rng, signal, classify), make_options(rng, len(X))
        if isinstance(y, pd.Categorical) or rng.random() < 0.4:
            y = pd.Series(y, getattr(X, "index", None))
        metrics = ("accuracy", "f1_macro", "neg_log_loss", "average_precision")
        options["metric"] = pick(rng, *metrics) if classify else "neg_mean_absolute_error"
        model = make_model(rng, classify, X)
        seeded = with_seeds(model) if rng.random() < 0.85 else None
        return cls(
            model if seeded is None else seeded, X, y, options, classify, seeded is not None, kinds
        )

    def __str__(self):
        options = {k: v if np.ndim(v) == 0 else "..." for k, v in self.options.items()}
        names = list(getattr(self.X, "columns", []))
        return f"{self.model!r}\n{self.kinds} {names}\ny={np.unique(self.y)[:4]!r} {options}"

    def has(self, *kinds):
        text = repr(self.model) + str(self.model.get_params())
        return any(kind in text for kind in kinds)

    def rows(self, positions):
        return [getattr(part, "iloc", part)[positions] for part in (self.X, self.y)]

    @property
    def splits_inside(self):
        structured = "groups" in self.options or "time" in self.options
        return structured and any(
            name.rpartition("__")[2] == "cv" for name in self.model.get_params()
        )

    def plain_fits(self, splits):
        """scikit-learn's fitted models, or None where it cannot fit these or route the weights."""
        weights, key, final = self.options.get("weights"), "sample_weight", self.model
        while isinstance(final, Pipeline):
            key = key.replace("sample_weight", f"{final.steps[-1][0]}__sample_weight")
            final = final.steps[-1][1]
        fits = []
        for train, test in splits:
            try:
                with config_context(enable_metadata_routing=False):
                    extra = {} if weights is None else {key: weights[train]}
                    fits.append(clone(self.model).fit(*self.rows(train), **extra))
                values = fits[-1].predict(self.rows(test)[0])
            except Exception:
                return None
            if not self.classify and not np.isfinite(values).all():
                return None
        return fits


def check(seed, **backend):
    """Return the comparisons that this case allowed."""
    case = Case.of(seed)
    with warnings.catch_warnings(action="ignore"), THREADS.limit(limits=1):
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                return _check(case, backend)
        except Exception as error:
            error.add_note(f"Seed {seed}: {case}")
            raise


def _check(case, backend):
    splits = kj.evaluate(
        lambda X, y, t: np.ravel(y)[[0] * len(t)], case.X, case.y, **_folding(case)
    ).splits
    expected = None if case.splits_inside else case.plain_fits(splits)
    try:
        result = kj.evaluate(
            {"m": case.model}, case.X, case.y, cache=False, **case.options, **backend
        )
    except Exception:
        if expected:
            raise
        return {"refused"}
    if not result.failures.empty:
        assert not expected, result.failures.traceback[0]
        return {"refused"}
    done = {"refit"}
    _compare(case, result, (_refit(result, train) for train, _ in splits), shuffle_columns=True)
    if expected and case.seeded and _routes_alike(case, result) and not _misreads_names(case):
        _compare(case, result, expected, shuffle_columns=False)
        done.add("scikit-learn")
    if "cannot be written out" not in (code := result.to_code()):
        given = case.options
        scope = {
            "X": case.X,
            "y": case.y,
            "groups": given.get("groups"),
            "times": given.get("time"),
        }
        ours = folds_of(result, "m")
        if np.isfinite(ours).all():
            exec(code, scope := scope | {"weights": given.get("weights")})
            theirs = scope["scores"]["m"]
            # Its scorers refuse a model that has not seen every class.
            if (scored := np.isfinite(theirs)).any():
                assert_allclose(ours[scored], theirs[scored], **CLOSE)
                done.add("code")
    return done


def _folding(case):
    task = "classification" if case.classify else "regression"
    return {k: v for k, v in case.options.items() if k != "metric"} | {"task": task, "n_jobs": 1}


def _routes_alike(case, result):
    """Weights that a model cannot pass to all of its predictors are withheld, and named."""
    return "weights" not in case.options or "takes no weights" not in repr(result)


def _misreads_names(case):
    """LightGBM takes a category column's name for its position, if the name is a number."""
    dtypes = getattr(case.X, "dtypes", {})
    return case.has("LGBM") and any(
        dtype == "category" and isinstance(name, int) and name != place
        for place, (name, dtype) in enumerate(dtypes.items())
    )


def _refit(result, train):
    plan, data = plan_of(result, "m")
    return pickle.loads(pickle.dumps(plan.fit(data, train)))


def _compare(case, result, fits, shuffle_columns):
    table = result.predictions.query("model == 'm'")
    by_fold = [rows.set_index("row") for _, rows in table.groupby(["repeat", "fold"])]
    weights, scores = case.options.get("weights"), folds_of(result, "m")
    for (_, test), fitted, ours, score in zip(result.splits, fits, by_fold, scores, strict=True):
        X, y = case.rows(test)
        X = X.iloc[:, ::-1] if shuffle_columns and hasattr(X, "iloc") else X
        theirs = np.ravel(fitted.predict(X))
        if case.classify:
            assert_array_equal(_as_labels(ours.y_pred[test]), _as_labels(theirs))
        else:
            assert_allclose(ours.y_pred[test], theirs, **CLOSE)
        extra = {} if weights is None else {"sample_weight": weights[test]}
        with contextlib.suppress(ValueError, AttributeError, TypeError):  # It has no such score.
            if np.isfinite(score) and not _depends_on_positive(case, result):
                found = abs(get_scorer(case.options["metric"])(fitted, X, y, **extra))
                assert_allclose(score, found, **CLOSE)


def _depends_on_positive(case, result):
    return case.options["metric"] == "average_precision" and "positive class" in repr(result)


def _as_labels(values):
    return [{"True": "1", "False": "0"}.get(str(v), str(v)).removesuffix(".0") for v in values]
