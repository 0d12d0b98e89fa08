"""All that is known of estimators by their class or by the names of their parameters."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline

from ..common.sklearn_compat import estimator_type, is_search, scorer_parts
from ..common.standalone import PACKAGE
from ..common.types import Estimator
from .introspect import (
    LIBRARIES,
    active_steps,
    children,
    has_parameters,
    input_tag,
    is_a,
    is_estimator,
    last_step,
    members,
    package_of,
    parameters,
    parts_of,
    walk,
)

# What a model takes.

LIGHTGBM, XGBOOST, CATBOOST, HISTOGRAM = (
    "LGBMModel",
    "XGBModel",
    "CatBoost",
    "BaseHistGradientBoosting",
)
BOOSTERS = (LIGHTGBM, XGBOOST, CATBOOST, HISTOGRAM)
_FORBIDDEN_IN_NAMES = {LIGHTGBM: r'[\[\]{}",:]|[^\S ]|^$', XGBOOST: r"[\[\]<]"}
VECTORIZERS = ("CountVectorizer", "HashingVectorizer")
_IMPUTERS = ("_BaseImputer", "MissingIndicator")
_PREPARERS = (
    *("ColumnTransformer", "FunctionTransformer", "FunctionSampler", "_BaseEncoder"),
    *("DictVectorizer", "FeatureHasher", "DummyClassifier", "DummyRegressor"),
    *_IMPUTERS,
    *VECTORIZERS,
)
_HAND_ON_FRAMES = (
    *("BaseSearchCV", "_BaseVoting", "_BaseStacking", "TransformedTargetRegressor"),
    *("CalibratedClassifierCV", "BaseThresholdClassifier", "OneVsRestClassifier", "FeatureUnion"),
)
_SPARSE_LEARNERS = (
    *("LogisticRegression", "Ridge", "RidgeClassifier", "LinearSVC", "LinearSVR", "SVC"),
    *(
        "SGDClassifier",
        "SGDRegressor",
        "Perceptron",
        "MultinomialNB",
        "ComplementNB",
        "BernoulliNB",
    ),
)
_TREES = ("BaseDecisionTree", "BaseForest", "BaseGradientBoosting", *BOOSTERS)
_SCALE_SENSITIVE = (
    *("KNeighbors", "RadiusNeighbors", "SVC", "SVR", "NuSV", "LinearSV", "MLP", "SGD", "PCA"),
    *("LogisticRegression", "Perceptron", "Ridge", "Lasso", "ElasticNet", "KernelRidge"),
)
_SCALERS = ("Scaler", "Normalizer", "QuantileTransformer", "PowerTransformer")


def is_library(estimator: Any) -> bool:
    return package_of(estimator) in LIBRARIES or package_of(estimator) == PACKAGE


def is_sampler(step: Estimator) -> bool:
    return hasattr(type(step), "fit_resample")


def first_steps(estimator: Estimator) -> list[Estimator]:
    """The estimators that meet the table first, past those that hand it on as it is."""
    if isinstance(estimator, Pipeline):
        *steps, last = active_steps(estimator)
        reading = (s for s in steps if not (is_sampler(s) and input_tag(s, "string")))
        return first_steps(next(reading, last))
    inner = members(estimator) if is_a(estimator, *_HAND_ON_FRAMES) else []
    if getattr(estimator, "passthrough", False) is True and estimator.final_estimator:
        inner.append(estimator.final_estimator)
    return [step for part in inner for step in first_steps(part)] or [estimator]


def prepares_input(step: Estimator) -> bool:
    """Whether a first step is there to deal with a raw table."""
    own = not is_library(step) and not hasattr(step, "predict")
    return own or is_a(step, "FrozenEstimator", *_PREPARERS)


def reads_raw_table(model: Estimator) -> bool:
    return any(map(prepares_input, first_steps(model)))


def own_steps(model: Estimator) -> list[Any]:
    """The user's own code, where it may see the columns of the table."""
    if not is_library(model) or is_a(model, "FrozenEstimator"):
        return [model]
    if is_a(model, "FunctionTransformer", "FunctionSampler"):
        return [] if model.func is None or isinstance(model.func, np.ufunc) else [model]
    if is_a(model, "ColumnTransformer"):
        picks = [
            pick for _, _, pick in model.transformers if callable(pick) and not is_library(pick)
        ]
        return picks + (own_steps(model.remainder) if is_estimator(model.remainder) else [])
    inner = members(model) if is_a(model, "TransformedTargetRegressor") else children(model)
    return [step for child in inner for step in own_steps(child)]


def swaps_steps(model: Estimator) -> bool:
    """Whether a search tries other estimators, so that its own says little of what it takes."""
    return any(children(list(grids(part))) for part in parts_of(model))


def hides_input(step: Estimator) -> bool:
    """Whether a first step fits others, on what it may or may not have converted."""
    inner = [first for member in members(step) for first in first_steps(member)]
    return any(
        prepares_input(first) or takes_categories(first) or not is_library(first) for first in inner
    )


def takes_missing(model: Estimator) -> bool:
    if isinstance(model, Pipeline):
        for step in active_steps(model):
            if reads_raw_table(step):
                return True
            if not takes_missing(step):
                return False
        return True
    if prepares_input(model):
        return True
    if (
        is_a(model, "BaseForest", "BaseDecisionTree")
        and getattr(model, "monotonic_cst", None) is not None
    ):
        return False  # Only newer releases do, which a trial fit shows.
    if is_a(model, *_HAND_ON_FRAMES) and members(model):
        return all(map(takes_missing, [*members(model), *first_steps(model)]))
    if is_a(model, "BaseBagging") and members(model):
        return all(map(takes_missing, members(model)))
    return is_a(model, CATBOOST) or input_tag(model, "allow_nan")


def surely_refuses_missing(model: Estimator) -> bool:
    """Elsewhere the tags may be wrong, as they ignore settings such as metric="nan_euclidean"."""
    strict = ("LinearModel", "LinearClassifierMixin", "BaseLibSVM", "_BasePCA")
    passing = ("Pipeline", "BaseSearchCV", "StandardScaler", "MinMaxScaler", "RobustScaler")
    return all(is_a(part, *strict, *passing) for part in parts_of(model))


def takes_categories(step: Estimator) -> bool:
    if is_a(step, XGBOOST):
        return bool(step.booster != "gblinear" and step.tree_method != "exact")
    return is_a(step, *BOOSTERS)


def forbidden_in_names(model: Estimator) -> str:
    """A pattern for what some part refuses in a column's name."""
    parts = parts_of(model)
    return "|".join(
        p for kind, p in _FORBIDDEN_IN_NAMES.items() if any(is_a(x, kind) for x in parts)
    )


def takes_sparse_text(model: Estimator) -> bool:
    alone = not isinstance(model, Pipeline) or len(active_steps(model)) == 1
    return alone and all(
        is_a(step, *_SPARSE_LEARNERS) and getattr(step, "solver", "") not in ("cholesky", "svd")
        for step in first_steps(model)
    )


def needs_non_negative(model: Estimator) -> bool:
    return any(
        getattr(value, "__name__", "") == "chi2"
        or (is_estimator(value) and input_tag(value, "positive_only"))
        for _, value in walk(model)
    )


def final_estimators(model: Estimator) -> list[Estimator]:
    """The predictors at the ends of a pipeline, a search or an ensemble."""
    final = last_step(model)
    inner = [] if is_a(final, *_TREES) else members(final)
    return [each for member in inner for each in final_estimators(member)] or [final]


def is_made_of_trees(model: Estimator) -> bool:
    return all(is_a(final, *_TREES) for final in final_estimators(model))


def scales_input(model: Estimator) -> bool:
    return any(type(part).__name__.endswith(_SCALERS) for part in parts_of(model))


def is_scale_sensitive(step: Estimator) -> bool:
    return type(step).__name__.startswith(_SCALE_SENSITIVE)


def works_in_place(estimator: Estimator) -> bool:
    return any(name.startswith("copy") and value is False for name, value in walk(estimator))


# Settings that refer to columns.

CATEGORY_SETTINGS = (
    *("categorical_features", "categorical_feature", "cat_feature", "categorical_column"),
    *("cat_column", "cat_features", "text_features", "embedding_features"),
)
_COLUMN_SETTINGS = (
    *CATEGORY_SETTINGS,
    *("monotone_constraints", "monotone_constraint", "mc", "monotonic_cst", "interaction_cst"),
    *("interaction_constraints", "feature_weights", "feature_types", "ignored_features"),
    *("max_bin_by_feature", "feature_contri", "cegb_penalty_feature_lazy", "metric_params"),
    *("cegb_penalty_feature_coupled", "first_feature_use_penalties", "length_scale"),
    *("per_object_feature_penalties", "per_float_feature_quantization", "discrete_features"),
    *("min_categories", "n_bins"),
)


def column_settings(model: Estimator) -> list[tuple[str, Any]]:
    """The settings that name columns, give their positions or hold a value for each."""
    found = []
    for name, value in _settings(model):
        if name == "transformers":
            found += [(name, pick) for _, _, pick in value if not callable(pick)]
        elif name in _COLUMN_SETTINGS and _refers_to_columns(value):
            found.append((name, value))
    return found


def _refers_to_columns(value: Any) -> bool:
    if isinstance(value, str):  # The boosters also take lists written as text.
        return any(mark in value for mark in "0123456789:")
    return isinstance(value, list | tuple | dict | set | range | np.ndarray | pd.Index | pd.Series)


def name_patterns(model: Estimator) -> list[str]:
    """The patterns by which `make_column_selector` picks columns."""
    picks = (
        pick for name, value in _settings(model) if name == "transformers" for *_, pick in value
    )
    return [pick.pattern for pick in picks if is_a(pick, "make_column_selector") and pick.pattern]


def named_labels(model: Estimator) -> list[Any]:
    """The labels that the settings mention."""
    found: list[Any] = []
    for name, value in _settings(model):
        if name in LABEL_PARAMETERS and isinstance(value, dict):
            found += value
        elif name in ("constant", "pos_label"):
            found.append(value)
        elif name == "scoring" and (parts := scorer_parts(value)):
            found.append(parts.keywords.get("pos_label"))
    return found


def has_one_per_column(setting: str, values: list[Any]) -> bool:
    """As against a list of positions."""
    picks = setting in (*CATEGORY_SETTINGS, "transformers", "ignored_features", "discrete_features")
    is_mask = all(isinstance(value, bool) for value in values)
    return is_mask or not (picks or setting.startswith("interaction"))


def uses_names(steps: list[Estimator]) -> bool:
    """Whether library steps could tell a frame of numbers from its array."""
    # A sampler gives its new rows each column's dtype.
    readers = ("ColumnTransformer", "FunctionTransformer", "SamplerMixin")
    return any(is_a(part, *readers) for step in steps for part in parts_of(step)) or any(
        column_settings(step) or swaps_steps(step) for step in steps
    )


def _settings(model: Estimator) -> Iterator[tuple[str, Any]]:
    """Each part's parameters, with those of its kernels and functions and those it will try."""
    for part in filter(has_parameters, parts_of(model)):
        for name, value in parameters(part).items():
            yield name, value
            if isinstance(value, partial):
                yield from value.keywords.items()
            elif has_parameters(value) and not is_estimator(value):
                yield from walk(value)
        for grid in grids(part):
            for key, tried in grid.items():
                values = tried if isinstance(tried, list | tuple) else [tried]
                yield from ((key.rpartition("__")[2], value) for value in values)


def grids(part: Estimator) -> Iterator[dict[str, Any]]:
    for name in ("param_grid", "param_distributions") if is_search(part) else ():
        found = getattr(part, name, [])
        yield from [found] if isinstance(found, dict) else found


# What a model makes of the target.

LABEL_PARAMETERS = ("class_weight", "class_weights", "sampling_strategy")
_IGNORE_TARGET = (
    *("Scaler", "Imputer", "OneHotEncoder", "OrdinalEncoder", "PolynomialFeatures", "PCA", "SVD"),
    *("Vectorizer", "TfidfTransformer", "ColumnTransformer", "Pipeline", "FeatureUnion"),
    *("SplineTransformer", "QuantileTransformer", "PowerTransformer", "Normalizer"),
    *("FunctionTransformer", "HashedWords", "SparseTfidf", "WithTails", "InPlace"),
)
_SEE_ONLY_CLASSES = ("RFE", "SelectFromModel", "_BaseFilter", "TargetEncoder", "BaseSampler")
_CLASS_SCORES = ("f_classif", "chi2", "mutual_info_classif")
_CODE_THEIR_LABELS = (
    *("_BaseVoting", "_BaseStacking", "BaseBagging", "OneVsRestClassifier", "OneVsOneClassifier"),
    "OutputCodeClassifier",
)
SEMI_SUPERVISED = ("SelfTrainingClassifier", "BaseLabelPropagation")


def uses_target(estimator: Estimator) -> bool:
    return not all(map(_ignores_target, parts_of(estimator)))


def _ignores_target(part: Estimator) -> bool:
    return is_library(part) and type(part).__name__.endswith(_IGNORE_TARGET)


def sees_only_classes(estimator: Estimator) -> bool:
    """Whether library parts fit alike on any labels that sort in the same order."""
    for part in parts_of(estimator):
        classifies = estimator_type(part) == "classifier" and not is_a(part, *SEMI_SUPERVISED)
        if not (classifies or _ignores_target(part) or is_a(part, *_SEE_ONLY_CLASSES)):
            return False
        if is_a(part, CATBOOST) or getattr(part, "target_type", "") == "continuous":
            return False
    return not any(_names_labels(name, value) for name, value in _settings(estimator))


def _names_labels(name: str, value: Any) -> bool:
    if name == "score_func":
        return getattr(getattr(value, "func", value), "__name__", "") not in _CLASS_SCORES
    if name == "scoring":
        return not (value is None or (isinstance(value, str) and not scores_label_one(value)))
    if name in LABEL_PARAMETERS:
        return isinstance(value, dict)
    return name in ("constant", "pos_label") and value is not None


def gets_labels_as_codes_only(model: Estimator) -> bool:
    """XGBoost takes 0, 1, 2... and nothing else."""
    if is_a(model, XGBOOST):
        return bool(estimator_type(model) == "classifier")
    inner = [] if is_a(model, *_CODE_THEIR_LABELS) else children(model)
    return is_library(model) and any(map(gets_labels_as_codes_only, inner))


def label_one_scorers(model: Estimator, coded: bool = False) -> list[tuple[Estimator, bool]]:
    """The parts whose `scoring` takes the label 1 for positive, and whether it sees class codes."""
    if not is_library(model) and not is_search(model):
        return []
    scoring = vars(model).get("scoring")
    found = [
        child
        for each in children(model)
        for child in label_one_scorers(each, coded or is_a(model, *_CODE_THEIR_LABELS))
    ]
    if any(scores_label_one(each) for _, each in walk(scoring)):
        found.append((model, coded or is_a(model, "LogisticRegressionCV", "RidgeClassifierCV")))
    return found


def scores_label_one(scoring: Any) -> bool:
    known = isinstance(scoring, str) and scoring in get_scorer_names()
    parts = scorer_parts(get_scorer(scoring) if known else scoring)
    if parts is None or parts.keywords.get("average", "binary") != "binary":
        return False
    label = inspect.signature(parts.function).parameters.get("pos_label")
    return label is not None and "pos_label" not in parts.keywords


def boosts_last_class(model: Estimator) -> bool:
    return any(
        name == "scale_pos_weight" and value not in (None, 1) for name, value in _settings(model)
    )


# What a model does with its rows.


def has_inner_folds(part: Estimator) -> bool:
    """Whether it takes a splitter as `cv`, and splits its training rows with it."""
    cv = getattr(part, "__dict__", {}).get("cv", "prefit")
    known = is_a(
        part, "BaseSearchCV", "_BaseStacking", "TargetEncoder", "SequentialFeatureSelector"
    )
    names = (base.__name__ for base in type(part).__mro__)
    return not isinstance(cv, str) and (known or any(name.endswith("CV") for name in names))


def splits_in_its_own_way(model: Estimator) -> bool:
    """Whether some part holds out training rows, and takes no splitter for that."""
    for part in filter(has_parameters, parts_of(model)):
        settings = parameters(part)
        if is_a(part, "BaseGradientBoosting") and settings["n_iter_no_change"]:
            return True
        if not (is_library(part) or has_inner_folds(part)) and settings.get("cv") not in (
            None,
            "prefit",
        ):
            return True
    return any(
        (name in ("early_stopping", "probability") and value is True)
        or (name == "eval_fraction" and value)
        for name, value in _settings(model)
    )


def needs_partition(part: Estimator) -> bool:
    """Whether its inner folds must test every row exactly once."""
    if is_a(part, "CalibratedClassifierCV"):
        return part.ensemble is False or is_a(part.estimator, "FrozenEstimator")
    return is_a(part, "_BaseStacking", "TargetEncoder")


def draws_by_target(step: Estimator) -> bool:
    """Whether a sampler picks its rows by their target and its seed alone."""
    return type(step).__name__ in ("RandomUnderSampler", "RandomOverSampler")


def ignores_seed(part: Estimator) -> bool:
    """Whether it is a linear model whose solver draws nothing."""
    if not is_library(part):
        return False
    if is_a(part, "_BaseRidge", "LogisticRegression"):
        return part.solver not in ("sag", "saga", "liblinear")
    return is_a(part, "ElasticNet") and part.selection == "cyclic"


def draws_in_c(model: Estimator) -> bool:
    """Whether it draws from liblinear's or libsvm's generator, which all threads share."""
    return any(is_a(part, "LinearSVC", "LinearSVR") for part in parts_of(model)) or any(
        (name == "solver" and value == "liblinear") or (name == "probability" and value is True)
        for name, value in _settings(model)
    )


def uses_gpu(model: Estimator) -> bool:
    """Several such fits at once would fight over the card's memory."""
    return any(
        name in ("device", "device_type", "task_type", "tree_method")
        and str(value).lower().startswith(("cuda", "gpu", "mps"))
        for name, value in _settings(model)
    )


def draws_rows(part: Estimator) -> bool:
    """Whether it fits its parts on rows of its own choosing."""
    drawers = ("BaseBagging", "AdaBoostRegressor", "RUSBoostClassifier", "RANSACRegressor")
    others = ("OneVsOneClassifier", "SelfTrainingClassifier", "BaseSuccessiveHalving")
    return is_a(part, *drawers, *others)
