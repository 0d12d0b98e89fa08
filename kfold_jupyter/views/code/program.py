"""Put the sections together, with the loop that runs them."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_validate

from ...models.introspect import is_a, package_of, walk
from ...models.plan import FitPlan
from ...scoring.score_table import ScoreTable
from ..names import Names
from .data import data_section
from .folds import inner_folds_lines, splits_section
from .models import FEATURES, Models, features_section, models_section
from .scoring import scoring_section
from .script import Script
from .source import Verbatim


@dataclass(frozen=True)
class Program:
    text: str
    unknown: list[str]  # Variables that the user has to set first.
    caveats: list[str]


def sklearn_code(board: ScoreTable, names: Names) -> Program:
    script = Script(board, names)
    if board.dropped:
        script.caveats.append("There is no race here, so the dropped models get every fold too.")
    data, models = data_section(script), models_section(script)
    sections = [data, features_section(script, models), splits_section(script), models.text]
    sections += [scoring_section(script), _run(script, models)]
    needed = ", ".join(script.expects | script.source.own_names)
    remarks = [f"Needs these as they were evaluated: {needed}."] * bool(needed) + script.caveats
    header = "".join(f"# {' '.join(remark.split())}\n" for remark in remarks)
    body = "\n\n".join(filter(None, sections))
    text = f"{header}{script.source.text()}\n\n\n{body}\n"
    return Program(text, list(script.unknown), script.caveats)


def _run(script: Script, models: Models) -> str:
    features = f"inputs.get(name, {FEATURES})" if models.inputs else FEATURES
    tuned = [plan for plan in models.written if plan.training.has_inner_folds]
    if tuned or script.data.weights is not None or _may_draw(models):
        lines = _loop(script, models, features, tuned)
    else:
        arguments = f"model, {features}, target, cv=splits, scoring=scoring"
        call = f"{script.source.name(cross_validate)}({arguments})"
        lines = ["results = {", f"    name: {call}", "    for name, model in models.items()", "}"]
    metric = script.board.metric
    values = f"np.array(found[{f'test_{metric.name}'!r}])"
    if metric.sign < 0:
        lines.append("# scikit-learn reports errors as negative numbers.")
        values = f"-{values}"
    lines.append(f"scores = {{name: {values} for name, found in results.items()}}")
    return "\n".join([*lines, "print(pd.DataFrame(scores))"])


def _loop(script: Script, models: Models, features: str, tuned: list[FitPlan]) -> list[str]:
    """`cross_validate` cannot weight the scores, nor set a model's folds or seed for each fit."""
    source, weighted = script.source, script.data.weights is not None
    before, fit = (
        _weighted_fit(script, models) if weighted else ([], ["fitted.fit(X_train, target[train])"])
    )
    fold = [f"fitted, X_train, X_test = {source.name(clone)}(model), rows[train], rows[test]"]
    if _may_draw(models):
        fold.append(f"np.random.seed({script.options.seed})")
    if kernels := [plan.name for plan in models.written if plan.is_pairwise]:
        fold += [
            f"if name in {kernels!r}:",
            "    X_train, X_test = X_train[:, train], X_test[:, train]",
        ]
    if tuned:
        setup, each_fold = inner_folds_lines(script, tuned)
        before, fold = before + setup, fold + each_fold
    weights = ", sample_weight=row_weights[test]" if weighted else ""
    fold += [
        *fit,
        "for metric, scorer in scoring.items():",
        f"    score = {source.name(get_scorer)}(scorer)(fitted, X_test, target[test]{weights})",
        '    results[name][f"test_{metric}"].append(score)',
    ]
    return [
        *before,
        'results = {name: {f"test_{metric}": [] for metric in scoring} for name in models}',
        "for name, model in models.items():",
        f'    rows = getattr({features}, "iloc", {features})',
        "    for train, test in splits:",
        *(f"        {line}" for text in fold for line in text.split("\n")),
    ]


def _may_draw(models: Models) -> bool:
    """The user's code in a step may use numpy's global generator, which each fit gets seeded."""
    values = (value for plan in models.written for _, value in walk(plan.model))
    return any(
        package_of(value) == "__main__"
        or (is_a(value, "FunctionTransformer") and not isinstance(value.func, np.ufunc | None))
        for value in values
    )


def _weighted_fit(script: Script, models: Models) -> tuple[list[str], list[str]]:
    source = script.source
    keywords = {
        plan.name: list(plan.training.weight_keywords(plan.estimator(reads=False)))
        for plan in models.written
    }
    routed = [plan.name for plan in models.written if plan.training.routed]
    routing = Verbatim(f"name in {routed!r}") if routed else False
    return [f"weight_keywords = {source.value(keywords)}"], [
        "fit_weights = dict.fromkeys(weight_keywords.get(name, []), row_weights[train])",
        f"with {source.call(config_context, enable_metadata_routing=routing)}:",
        "    fitted.fit(X_train, target[train], **fit_weights)",
    ]
