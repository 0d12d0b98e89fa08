"""The lines that make `models`."""

from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from ...models.introspect import last_step, package_of, walk, weight_parameter
from ...models.plan import FitPlan
from ...models.wrappers import LABEL_PARAMETERS
from ...preparation.reader import Reader
from .folds import inner_folds
from .script import Script
from .source import UnwritableError, bracketed


@dataclass(frozen=True)
class Models:
    text: str
    weight_keywords: dict[str, list[str]]
    inner_folds: list[str]


def models_section(script: Script) -> Models:
    fronts: dict[str, str] = {}  # Models that are prepared alike share one variable.
    entries, keywords, tuners = [], {}, []
    for plan in script.plans:
        name = plan.name
        try:
            text, folds = _model(script, plan), inner_folds(script, plan)
        except UnwritableError as error:
            script.remarks.append(
                f"# {name!r} is user code that cannot be written out ({str(error)!r}). Add it to "
                "`models` yourself."
            )
            continue
        path = ""
        if steps := _front(script, plan):
            front = script.source.value(Pipeline(steps) if len(steps) > 1 else steps[0][1])
            variable = fronts.setdefault(front, f"prepare_{len(fronts) + 1}")
            parts = [f"('prepare', {variable})", bracketed("(", ["'model'", text], ")")]
            text, path = bracketed(f"{script.source.name(Pipeline)}([", parts, "])"), "model__"
        entries.append(f"{name!r}: {text}")
        keyword = weight_parameter(plan.model)
        keywords[name] = [path + keyword] if keyword else []
        step = plan.model
        while isinstance(step, Pipeline):
            path, step = f"{path}{step.steps[-1][0]}__", step.steps[-1][1]
        tuners += [f"{name!r}: lambda rows: {{{path + 'cv'!r}: {folds}}}"] * bool(folds)
    lines = [f"{variable} = {front}" for front, variable in fronts.items()]
    return Models("\n".join([*lines, f"models = {bracketed('{', entries, '}')}"]), keywords, tuners)


def _model(script: Script, plan: FitPlan) -> str:
    if plan.is_function:
        raise UnwritableError("a function or a cell of training code")
    by_label = (n in LABEL_PARAMETERS and isinstance(v, dict) for n, v in walk(plan.model))
    if script.coded and any(by_label):
        raise UnwritableError("weights by label, where the labels must be coded")
    return script.source.value(plan.model)


def _front(script: Script, plan: FitPlan) -> list[tuple[str, object]]:
    same_columns = script.data.table.named and plan.columns == script.columns
    library = package_of(last_step(plan.model)) == "sklearn"
    takes_frame = plan.form == "frame" or (plan.form == "array" and library)
    takes_features = (
        same_columns and takes_frame and all(isinstance(n, str) for n in script.columns)
    )
    if plan.pairwise or (takes_features and not plan.preparation):
        return []
    return [(name, _plain(script, step)) for name, step in plan.front(script.data)]


def _plain(script: Script, step: Any) -> Any:
    if not isinstance(step, Reader):
        return step
    settings, rename = dict(step.kw_args), script.column_name
    if "recipe" in settings:
        settings["recipe"] = [(rename(name), *rest) for name, *rest in settings["recipe"]]
    else:
        settings["columns"] = [rename(name) for name in settings["columns"]]
    return FunctionTransformer(step.func, kw_args=settings)
