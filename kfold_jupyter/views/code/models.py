"""The lines that make each model of a plan, and the features that it gets."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sklearn.pipeline import Pipeline

from ...data.readers import as_array, as_records, read_columns
from ...models.introspect import walk
from ...models.plan import FitPlan
from ...models.traits import LABEL_PARAMETERS
from ...preparation.plan import Treatment
from ...preparation.reader import READERS, ColumnReader
from .script import Script
from .source import UnwritableError, Verbatim, bracketed

FEATURES = "features"


@dataclass
class Models:
    text: str = ""
    written: list[FitPlan] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)  # For models that do not get FEATURES.


def features_section(script: Script, models: Models) -> str:
    """Models that read the table alike share one variable."""
    variables: dict[str, str] = {}
    for plan in script.plans:
        text = _features(script, plan.preparation.reader)
        variable = variables.setdefault(
            text, f"{FEATURES}_{len(variables) + 1}" if variables else FEATURES
        )
        if variable != FEATURES:
            models.inputs[plan.name] = variable
    lines = [f"{variable} = {text}" for text, variable in variables.items()]
    if models.inputs:
        entries = (f"{name!r}: {variable}" for name, variable in models.inputs.items())
        lines.append(f"inputs = {bracketed('{', entries, '}')}")
    return "\n".join(lines)


def _features(script: Script, reader: ColumnReader) -> str:
    source, text = script.source, "table" if script.data.table.named else "pd.DataFrame(table)"
    if reader.form == "matrix":
        whole = len(reader.columns) == reader.width
        return "table" if whole else f"table[:, {source.value(reader.places)}]"
    if all(type(name) is str for name in reader.columns):
        text += f"[{source.value(reader.columns)}]"
    else:
        text += f".iloc[:, {source.value(reader.places)}]"
    if reader.labels != reader.columns:
        text += f".set_axis({source.value(reader.labels)}, axis=1)"
    if reader.conversions:
        readers = {label: _reader(*how) for label, how in reader.conversions.items()}
        text = source.call(read_columns, Verbatim(text), readers)
    if reader.form in ("array", "records"):
        return source.call(as_array if reader.form == "array" else as_records, Verbatim(text))
    return f"{text}.iloc[:, 0]" if reader.form == "series" else text


def _reader(name: str, settings: dict[str, Any]) -> Any:
    # On the training table, a column's levels are those that it holds.
    settings = {key: value for key, value in settings.items() if key != "levels"}
    return partial(READERS[name], **settings) if settings else READERS[name]


def models_section(script: Script) -> Models:
    """Models that cannot be written out are named in a remark instead."""
    source, models = script.source, Models()
    encoders: dict[str, str] = {}  # Models that are prepared alike share one variable.
    entries = []
    for plan in script.plans:
        try:
            _require_writable(script, plan)
            model = plan.estimator(reads=False)
            if plan.preparation.encoder is None:
                text = source.value(model)
            else:
                (name, encoder), *rest = model.steps
                steps = [(step_name, Verbatim(source.value(step))) for step_name, step in rest]
                variable = encoders.setdefault(
                    source.value(encoder), f"prepare_{len(encoders) + 1}"
                )
                text = source.call(Pipeline, [(name, Verbatim(variable)), *steps])
        except UnwritableError as error:
            script.caveats.append(
                f"{plan.name!r} is user code that cannot be written out ({str(error)!r}). Add it "
                "to `models` yourself."
            )
        else:
            entries.append(f"{plan.name!r}: {text}")
            models.written.append(plan)
    lines = [f"{variable} = {encoder}" for encoder, variable in encoders.items()]
    lines.append(f"models = {bracketed('{', entries, '}')}")
    models.text = source.allowing_requests("\n".join(lines))
    return models


def _require_writable(script: Script, plan: FitPlan) -> None:
    if plan.is_function:
        raise UnwritableError("a function or a cell of training code")
    by_label = (n in LABEL_PARAMETERS and isinstance(v, dict) for n, v in walk(plan.model))
    if script.coded and any(by_label):
        raise UnwritableError("weights by label, where the labels must be coded")
    if script.coded and Treatment.TARGET_MEANS in plan.preparation.actions.values():
        raise UnwritableError("target encoding, where the labels must be coded")
