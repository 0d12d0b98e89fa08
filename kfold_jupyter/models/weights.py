"""How row weights reach a model."""

import inspect
from functools import partial
from typing import Any

from sklearn import config_context, get_config
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ..common.sklearn_compat import is_search, requests_of, scorer_parts
from ..common.types import Estimator
from .introspect import (
    active_steps,
    children,
    is_a,
    last_step,
    map_scorers,
    members,
    parts_of,
    walk,
)
from .traits import SEMI_SUPERVISED, final_estimators, is_library, is_sampler
from .wrappers import CodedLabels

WEIGHT = "sample_weight"


def weight_keyword(estimator: Estimator, any_keyword: bool = False) -> str | None:
    """The keyword of `fit` that carries weights to the predictor without metadata routing.

    With `any_keyword`, the user's own `fit(X, y, **keywords)` counts as taking them.
    """
    if isinstance(estimator, CodedLabels):
        return weight_keyword(estimator.estimator, any_keyword)
    if isinstance(estimator, Pipeline):
        if any(map(is_sampler, active_steps(estimator))):
            return None  # Resampled rows no longer match their weights.
        name, step = estimator.steps[-1]
        inner = weight_keyword(step, any_keyword)
        return inner and f"{name}__{inner}"
    found = {weight_keyword(part, any_keyword) for part in members(estimator)}
    if found and (is_search(estimator) or is_a(estimator, "TransformedTargetRegressor")):
        return found.pop()
    if is_a(estimator, "_BaseVoting", "_BaseStacking"):
        return WEIGHT if found == {WEIGHT} else None
    kinds = {each.kind for each in inspect.signature(estimator.fit).parameters.values()}
    is_open = any_keyword and inspect.Parameter.VAR_KEYWORD in kinds and not is_library(estimator)
    return WEIGHT if is_open or has_fit_parameter(estimator, WEIGHT) else None


def _needs_routing(model: Estimator) -> bool:
    """Whether only routing can weight a search's scores, or reach a wrapped predictor."""
    parts = parts_of(model)
    if weight_keyword(model):
        # Bagging draws rows by their weights, so a search inside it needs none.
        drawn = {id(p) for part in parts if is_a(part, "BaseBagging") for p in parts_of(part)}
        searches = (part for part in parts if is_search(part) and id(part) not in drawn)
        return any(weight_keyword(search) != WEIGHT for search in searches)
    routable = not any(is_sampler(p) or is_a(p, *SEMI_SUPERVISED, "FrozenEstimator") for p in parts)
    inside = (
        part.estimator if isinstance(part, CodedLabels) else part
        for part in final_estimators(model)
    )
    finals = [final for part in inside for final in final_estimators(part)]
    return routable and all(map(is_library, parts)) and all(map(weight_keyword, finals))


def route_weights(model: Estimator) -> tuple[str, ...]:
    """Complete a model's metadata requests where it needs them, and return the names requested.

    It needs them if the user set any, or if plain keywords would not do.
    """
    inherited = get_config()["enable_metadata_routing"]
    asked = any(WEIGHT in requests_of(p, inherited).get("fit", {}) for p in parts_of(model))
    if not (asked or _needs_routing(model)):
        return ()
    with config_context(enable_metadata_routing=True):
        try:
            get_routing_for_object(model)
        except NotImplementedError:  # AdaBoost has no routing.
            return ()
        request_weights(model, wanted=True)
        aliases = {
            methods[WEIGHT]
            for _, part in walk(model)
            for methods in requests_of(part, inherited=True).values()
            if methods.get(WEIGHT)
        }
        names = {WEIGHT if alias is True else str(alias) for alias in aliases}
        return tuple(sorted(get_routing_for_object(model).consumes("fit", names)))


def withholds_weights(model: Estimator) -> bool:
    """Whether the user's requests keep weights from the predictor."""
    finals = (p for p in parts_of(model) if hasattr(type(p), "predict"))
    return any(requests_of(part).get("fit", {}).get(WEIGHT) is False for part in finals)


def request_weights(part: Any, wanted: bool) -> None:
    """Where the user has not said: predictors and their scores get weights, and steps do not."""
    known = requests_of(part, inherited=True)
    for method in ("fit", "score"):
        if WEIGHT not in known.get(method, {}) and _takes_weights(part, method):
            getattr(part, f"set_{method}_request")(sample_weight=wanted)
    if vars(part).get("scoring") is not None:
        part.scoring = map_scorers(partial(_requesting, wanted=wanted), part.scoring)
    for child in children(part):
        is_step = isinstance(part, Pipeline) and child is not part.steps[-1][1]
        predicts = hasattr(type(last_step(child)), "predict")
        request_weights(child, wanted and predicts and not is_step)


def _takes_weights(part: Any, method: str) -> bool:
    setter = getattr(type(part), f"set_{method}_request", None)
    return setter is not None and WEIGHT in str(setter.__doc__)


def _requesting(scoring: Any, wanted: bool) -> Any:
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        return scoring  # Such as a booster's own "loss".
    scorer = get_scorer(scoring)
    if scorer_parts(scorer) and WEIGHT not in requests_of(scorer).get("score", {}):
        scorer.set_score_request(sample_weight=wanted)
    return scorer
