"""Turn the words on the magic's line into the notebook's objects."""

import argparse
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ...common.errors import InputError, suggest
from ...common.sklearn_compat import scorer_parts
from ...data.roles import listed
from ...data.table import Table, is_name
from ...examples import TARGETS, load_example
from ...problem.options import Options
from ...scoring.metrics.choice import read_metrics
from .flags import READS, commas, flag

Namespace = Mapping[str, Any]
_MODES = {"true": True, "false": False}
_ABSENT = object()


def frames_in(namespace: Namespace) -> list[str]:
    return [
        name
        for name, value in list(namespace.items())
        if not name.startswith("_") and type(value).__name__.endswith("DataFrame")
    ]


def variable(name: str, namespace: Namespace, default: Any = _ABSENT) -> Any:
    """A variable, or an attribute of one such as iris.data."""
    first, *attributes = name.split(".")
    found = namespace.get(first, _ABSENT)
    for attribute in attributes:
        found = getattr(found, attribute, _ABSENT)
    if found is _ABSENT and default is _ABSENT:
        close = suggest(name, [each for each in namespace if not each.startswith("_")], "names")
        advice = close if close.startswith("Did") else "Define it in an earlier cell."
        raise InputError(f"There is no variable {name!r}. {advice}")
    return default if found is _ABSENT else found


def read_data(name: str, namespace: Namespace) -> Table:
    if name in TARGETS and name not in namespace:
        return Table.snapshot(load_example(name))
    return Table.snapshot(variable(name, namespace))


def column_or_variable(word: str, table: Table, namespace: Namespace) -> Any:
    """A column comes first. A word that is neither is left for `Table.find` to explain."""
    if found := table.matches(word):
        return found[0]
    if word in table.index_levels:
        return word
    value = variable(word, namespace, None)
    if hasattr(value, "__len__") and not isinstance(value, type):
        return value
    return int(word) if not table.named and word.isdecimal() else word


def read_options(
    arguments: argparse.Namespace, table: Table | None, namespace: Namespace
) -> Options:
    given = {name: getattr(arguments, name) for name in READS}
    return Options(
        **{
            name: _read(name, text, table, namespace)
            for name, text in given.items()
            if text is not None
        }
    )


def _read(name: str, text: Any, table: Table | None, namespace: Namespace) -> Any:
    reads = READS[name]
    if reads in ("value", "variable"):
        with suppress(ValueError):
            return int(text)
        if text.lower() == "none" and reads == "variable":
            return None
        if text.lower() in ("loo", "auto"):
            return text.lower()
        return variable(text, namespace, text if reads == "value" else _ABSENT)
    if reads == "mode":
        return _MODES.get(text.lower(), text)
    if reads == "metrics":
        found = [_metric(word, namespace) for word in commas(text)]
        return found[0] if len(found) == 1 else found
    if reads not in ("column", "columns", "column list"):
        return text
    if table is None:
        raise InputError(f"{flag(name)} needs a table. Put DATA and TARGET first.")
    if reads == "column":
        return column_or_variable(text, table, namespace)
    words = [part for word in text for part in ([word] if table.matches(word) else commas([word]))]
    found = [column_or_variable(word, table, namespace) for word in words]
    if reads == "column list":
        parts = [part for each in found for part in listed(each, table)]
        return parts[0] if len(parts) == 1 else parts
    return [name for each in found for name in ([each] if is_name(each, table) else each)]


def _metric(word: str, namespace: Namespace) -> Any:
    """A name, unless the notebook has its own metric of that name. It often has a number."""
    found = variable(word, namespace, word)
    with suppress(InputError):
        read_metrics(word)
        if not _is_own_metric(found):
            return word
    if callable(found) and getattr(found, "__name__", "<lambda>") == "<lambda>":
        return replace(read_metrics(found)[0], name=word, label=word)
    return found


def _is_own_metric(thing: Any) -> bool:
    if scorer_parts(thing):
        return True
    try:
        with np.errstate(all="ignore"):
            return isinstance(thing(np.array([0, 1, 1, 0]), np.array([0, 1, 1, 1])), Real)
    except Exception:  # No function, or one that is meant for something else.
        return False
