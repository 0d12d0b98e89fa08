"""Every private name of scikit-learn's that is in use, and every difference between versions."""

import copy
import inspect
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from sklearn import model_selection as sk
from sklearn.preprocessing import TargetEncoder

from .checks import is_positive
from .types import Array, Estimator

_ROUTED_METHODS = ("fit", "partial_fit", "predict", "predict_proba", "score", "transform")


def defaults(kind: type) -> dict[str, Any]:
    return _defaults(kind.__init__)  # type: ignore[misc]


@lru_cache(maxsize=256)
def _defaults(initializer: Any) -> dict[str, Any]:
    found = list(inspect.signature(initializer).parameters.values())[1:]
    return {p.name: p.default for p in found if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def is_search(estimator: object) -> bool:
    return hasattr(type(estimator), "_run_search")


def tags_of(estimator: Estimator) -> Any:
    try:
        return estimator.__sklearn_tags__()
    except (AttributeError, TypeError):  # Estimators need not declare tags.
        return None


def estimator_type(estimator: Estimator) -> Any:
    tagged = getattr(tags_of(estimator), "estimator_type", None)
    return tagged or getattr(estimator, "_estimator_type", None)


def clones_plainly(estimator: object) -> bool:
    """Whether a clone holds nothing but parameters, an output format and metadata requests."""
    cloner = getattr(type(estimator), "__sklearn_clone__", None)
    usual = cloner is None or cloner.__qualname__.startswith(
        ("BaseEstimator.", "_BaseComposition.")
    )
    return usual and "_skl_callbacks" not in getattr(estimator, "__dict__", ())


def output_format(estimator: object) -> str | None:
    """What `set_output` asked for."""
    config = getattr(estimator, "__dict__", {}).get("_sklearn_output_config", {})
    return str(config["transform"]) if "transform" in config else None


def requests_of(thing: Any, inherited: bool = False) -> dict[str, dict[str, bool | str]]:
    """The metadata requests by method: those that were set, or with `inherited` the class's too."""
    request = getattr(thing, "__dict__", {}).get("_metadata_request")
    if inherited and hasattr(type(thing), "_get_metadata_request"):
        request = thing._get_metadata_request()
    found = {
        method: {name: alias for name, alias in asked.requests.items() if _is_set(alias)}
        for method in _ROUTED_METHODS
        if (asked := getattr(request, method, None))
    }
    return {method: aliases for method, aliases in found.items() if aliases}


def _is_set(alias: object) -> bool:
    return alias is not None and not str(alias).startswith("$")


class ScorerParts(NamedTuple):
    function: Callable[..., Any]
    keywords: dict[str, Any]
    responses: tuple[str, ...]
    sign: int


def scorer_parts(scorer: Any) -> ScorerParts | None:
    """What `make_scorer` was given, if it made this scorer."""
    kind = type(scorer)
    if kind.__name__ != "_Scorer" or not kind.__module__.startswith("sklearn."):
        return None
    responses = tuple(np.atleast_1d(scorer._response_method).tolist())
    return ScorerParts(scorer._score_func, dict(scorer._kwargs), responses, scorer._sign)


def with_positive_label(scorer: Any, label: Any) -> Any:
    aimed = copy.deepcopy(scorer)
    aimed._kwargs["pos_label"] = label
    return aimed


def positive_label(scorer: Any) -> Any:
    return getattr(scorer, "_kwargs", {}).get("pos_label")


def held_out_rows(splitter: Any, n_rows: int, classes: Array | None) -> list[Array]:
    """The test rows of a KFold or StratifiedKFold, whose `split` builds a mask for each."""
    placeholder = np.empty((n_rows, 0))
    if isinstance(splitter, sk.KFold):
        return [np.sort(test) for test in splitter._iter_test_indices(placeholder)]
    return rows_by_fold(splitter._make_test_folds(placeholder, classes))


def rows_by_fold(fold_of: Array) -> list[Array]:
    return np.split(np.argsort(fold_of, kind="stable"), np.cumsum(np.bincount(fold_of))[:-1])


def searches_by_tree(neighbours: Estimator) -> bool:
    return bool(neighbours._fit_method != "brute")


def logistic_loss(n_classes: int) -> Any:
    from sklearn._loss.loss import HalfBinomialLoss, HalfMultinomialLoss

    return HalfBinomialLoss() if n_classes == 2 else HalfMultinomialLoss(n_classes=n_classes)


def logistic_strength(model: Estimator, total_weight: float) -> float:
    """The factor of the penalty, or 0 if it is invalid. scikit-learn 1.10 has `alpha` for 1 / C."""
    C, alpha = getattr(model, "C", "deprecated"), getattr(model, "alpha", 1.0)
    if isinstance(C, str):
        return float(alpha / total_weight) if C == "deprecated" and is_positive(alpha) else 0.0
    return float(1.0 / (C * total_weight)) if alpha == 1.0 and is_positive(C) else 0.0


def l1_penalty(logistic: type) -> dict[str, Any]:
    """scikit-learn 1.8 replaced `penalty` with `l1_ratio`."""
    return {"penalty": "l1"} if defaults(logistic).get("penalty") == "l2" else {"l1_ratio": 1.0}


def target_encoder_takes_splitter() -> bool:
    """scikit-learn 1.9 replaced its `random_state` with a splitter."""
    return defaults(TargetEncoder).get("random_state", "") is not None


@cache
def tol_drops_directions() -> bool:
    """Older LinearRegression has no `tol`, or applies it to sparse data only."""
    from sklearn.linear_model import LinearRegression

    faint = np.array([[1, 0], [-1, 0], [0, 1e-9], [0, -1e-9]])
    return bool(LinearRegression().fit(faint, np.arange(4.0)).rank_ == 1)


def seed_target_encoder(encoder: Any, seed: int, stratify: bool) -> bool:
    """Seed its shuffle unless the user did, and say whether that was needed."""
    if encoder.random_state is None:
        encoder.random_state = seed
        return True
    unseeded = encoder.random_state == "deprecated" and encoder.shuffle in ("deprecated", True)
    if unseeded := unseeded and isinstance(encoder.cv, int):
        kind = sk.StratifiedKFold if stratify else sk.KFold
        encoder.cv = kind(encoder.cv, shuffle=True, random_state=seed)
    return bool(unseeded)


def first_stages(booster: Estimator, size: int) -> Any:
    """One of scikit-learn's fitted boosters, as if it had stopped after `size` rounds."""
    shorter = copy.copy(booster)
    name = "_predictors" if hasattr(booster, "_predictors") else "estimators_"
    setattr(shorter, name, getattr(booster, name)[:size])
    return shorter


def is_exact_for_any_size(pca: Estimator, shape: tuple[int, ...]) -> bool:
    """Whether `svd_solver` decomposes these rows in full, whatever `n_components` is."""
    is_tall, is_small = shape[1] <= 1000 and shape[0] >= 10 * shape[1], max(shape) <= 500
    is_exact = getattr(pca, "_fit_svd_solver", pca.svd_solver) in (
        "auto",
        "full",
        "covariance_eigh",
    )
    return is_exact and (pca.svd_solver != "auto" or is_tall or is_small)
