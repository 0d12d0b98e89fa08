"""The `%%kfold` cell that reproduces a panel's settings."""

import shlex
from typing import Any

from ...common.words import flag_words
from ...data.dataset import dropped_columns
from ...data.roles import listed
from ...data.table import is_name
from ...problem.options import DEFAULTS
from ...scoring.score_table import ScoreTable
from ...views.code.source import Source, UnwritableError, bracketed
from ..magic.flags import READS, flag
from ..settings import Settings


def cell_text(settings: Settings, board: ScoreTable) -> str:
    target = str(settings.target) if settings.target_is_column else settings.names.target
    words = [settings.names.data, target]
    for name, value in _values(settings, board).items():
        words += _flag_words(name, settings.spoken.get(name, value))
    menu = settings.menu
    from_flag = {name for name in menu if menu[name].model == name}
    if settings.body:  # Those that the body itself names stay its own.
        from_flag -= {spec.name for spec in settings.own} - set(settings.spoken["model"])
    own = [name for name in menu if name not in from_flag]
    body = settings.body.rstrip() or _written_models(settings, own)
    if not set(own) & set(settings.ticked):
        body = ""
    elif settings.body:
        words += _flag_words("skip", [name for name in own if name not in settings.ticked])
        words += _flag_words("allow", settings.spoken["allow"])
    words += _flag_words("model", [n for n in menu if n in from_flag and n in settings.ticked])
    return f"%%kfold {shlex.join(words)}\n{body}".rstrip()


def _values(settings: Settings, board: ScoreTable) -> dict[str, Any]:
    """The options that differ from their defaults, as words. Objects go by the option's name."""
    options, table = settings.options, board.data.given
    found = {}
    for name, reads in READS.items():
        value = getattr(options, name)
        if value is DEFAULTS[name] or (isinstance(value, int | str) and value == DEFAULTS[name]):
            continue
        if reads == "columns":
            value = dropped_columns(table, value)
        elif reads == "column list":
            value = [each if is_name(each, table) else name for each in listed(value, table)]
        elif reads == "variable" or (reads == "column" and not is_name(value, table)):
            value = name
        found[name] = value
    found["metric"] = [metric.name for metric in board.asked]
    if options.cv is None:
        found = {"k": options.k or board.splits.k} | found
    if settings.implied_task and not any(settings.menu[name].task for name in settings.ticked):
        found["task"] = settings.implied_task
    return found


def _flag_words(name: str, value: Any) -> list[str]:
    if (isinstance(value, bool) and name != "positive") or (
        name == "prepare" and value in ("true", "false")
    ):
        return [flag(name) if value in (True, "true") else f"--no-{name}"]
    if isinstance(value, list):
        return flag_words(flag(name), value) if value else []
    return flag_words(flag(name), [value])


def _written_models(settings: Settings, names: list[str]) -> str:
    source, entries, remarks = Source(), [], []
    for name in names:
        try:
            if name in settings.ticked:
                entries.append(f"{name!r}: {source.value(settings.menu[name].model)}")
        except UnwritableError:
            remarks.append(f"# {name!r} is your own code: add it here.")
    models = bracketed("{", entries, "}")
    if source.sets_requests:  # Only a top-level expression gives models.
        models = source.allowing_requests(f"models = {models}") + "\nmodels"
    source.modules = {"numpy as np"} if "np." in models else set()
    return "\n".join([*source.imports(), *remarks, models])
