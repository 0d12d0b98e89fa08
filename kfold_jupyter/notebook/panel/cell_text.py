"""The `%%kfold` cell that reproduces a panel's settings."""

import shlex
from collections.abc import Callable
from typing import Any

from ...common.words import flag_words, one_line
from ...data.dataset import dropped_columns
from ...data.roles import listed
from ...data.table import is_name
from ...metrics.base import Metric
from ...problem.options import DEFAULTS
from ...scoring.score_table import ScoreTable
from ...views.code.program import Program
from ...views.code.source import Source, UnwritableError, bracketed
from ..magic.flags import READS, flag
from ..settings import Settings


def magic_cell(settings: Settings, board: ScoreTable) -> Program:
    names, spoken, menu = settings.names, settings.spoken, settings.menu
    unknown: list[str] = []

    def variable(known: str, otherwise: str) -> str:
        unknown.extend([] if known else [otherwise])
        return known or otherwise

    words = [variable(names.data, "X")]
    words += [
        one_line(settings.target) if settings.target_is_column else variable(names.target, "y")
    ]
    for name, value in _values(settings, board, variable).items():
        words += _flag_words(name, value)
    from_flag = {name for name in menu if menu[name].model == name}
    if settings.body:  # Those that the body itself names stay its own.
        from_flag -= {spec.name for spec in settings.own} - set(spoken["model"])
    own = [name for name in menu if name not in from_flag]
    body, caveats = settings.body.rstrip(), list[str]()
    if body:
        words += _flag_words("skip", [name for name in own if name not in settings.ticked])
        words += _flag_words("allow", spoken["allow"])
    elif ticked := [name for name in own if name in settings.ticked]:
        body, caveats = _written_models(settings, ticked)
    words += _flag_words("model", [n for n in menu if n in from_flag and n in settings.ticked])
    words += ["-o", spoken["output"]] if "output" in spoken else []
    return Program(f"%%kfold {shlex.join(words)}\n{body}".rstrip(), unknown, caveats)


def _values(
    settings: Settings, board: ScoreTable, variable: Callable[[str, str], str]
) -> dict[str, Any]:
    """The options that were typed or differ from their defaults, as words."""
    options, table = settings.options.unchecked(task=settings.stated_task), board.data.given

    def word(value: Any, option: str) -> Any:
        is_object = READS[option] == "variable" or not is_name(value, table)
        return variable(settings.names.of(value), option) if is_object else value

    found: dict[str, Any] = {"k": options.k or board.splits.k} if options.cv is None else {}
    for name, reads in READS.items():
        value = getattr(options, name)
        if name in settings.spoken:
            found[name] = settings.spoken[name]
        elif name == "metric":
            found[name] = list(dict.fromkeys(_metric(m, settings, variable) for m in board.asked))
        elif value is DEFAULTS[name] or (isinstance(value, int | str) and value == DEFAULTS[name]):
            continue
        elif reads == "columns":
            found[name] = dropped_columns(table, value)
        elif reads == "column list":
            found[name] = [word(each, name) for each in listed(value, table)]
        else:
            found[name] = word(value, name) if reads in ("variable", "column") else value
    return found


def _metric(metric: Metric, settings: Settings, variable: Callable[[str, str], str]) -> str:
    name = metric.part[0] if metric.part else metric.name
    return variable(dict(settings.names.metrics).get(name, ""), name) if metric.is_own else name


def _flag_words(name: str, value: Any) -> list[str]:
    if (isinstance(value, bool) and name != "positive") or (
        READS.get(name) == "mode" and value in ("true", "false")
    ):
        return [flag(name) if value in (True, "true") else f"--no-{name}"]
    if isinstance(value, list):
        return flag_words(flag(name), value) if value else []
    return flag_words(flag(name), [value])


def _written_models(settings: Settings, names: list[str]) -> tuple[str, list[str]]:
    """The body, and what it lacks."""
    source, entries, lacking = Source(), [], []
    for name in names:
        try:
            entries.append(f"{name!r}: {source.value(settings.menu[name].model)}")
        except UnwritableError:
            lacking.append(f"{name!r} is your own code: add it to the models.")
    models = bracketed("{", entries, "}")
    if source.sets_requests:  # Only a top-level expression gives models.
        models = source.allowing_requests(f"models = {models}") + "\nmodels"
    source.modules = {"numpy as np"} if "np." in models else set()
    return "\n".join([*source.imports(), models]), lacking
