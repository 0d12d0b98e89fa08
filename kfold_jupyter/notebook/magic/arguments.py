"""Turn the words on the magic's line into the notebook's objects."""

import argparse
import ast
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from ...common.errors import InputError, suggest
from ...common.sklearn_compat import scorer_parts
from ...common.words import shorten
from ...data.roles import listed
from ...data.table import Table, is_name
from ...examples import TARGETS, load_example
from ...metrics.choice import read_metrics
from ...problem.options import Options
from ...views.names import Names
from ..settings import OF_THE_ROWS
from .flags import READS, commas, flag

Namespace = Mapping[str, Any]
_MODES = {"true": True, "false": False}
_ABSENT = object()
_FILE = re.compile(r"\.(csv|tsv|txt|xlsx?|parquet|json|feather|pkl|gz|zip)$", re.IGNORECASE)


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
    if (found := variable(name, namespace, None)) is None and _FILE.search(name):
        raise InputError(
            f"{name!r} is a file name, and DATA must be a variable. Read it in an earlier cell, as "
            f"with df = pd.read_csv({name!r}), and write %%kfold df."
        )
    return Table.snapshot(_value(name, namespace) if found is None else found)


def refuse_swapped(first: str | None, second: str | None, namespace: Namespace) -> None:
    if first is None or second is None:
        return
    data, target = (variable(name, namespace, None) for name in (first, second))
    if target is None and second in TARGETS and data is None:
        target = load_example(second)
    columns = [list(each.columns) if hasattr(each, "columns") else [] for each in (data, target)]
    is_column = first in columns[1] if data is None else _width(data) == 1
    if _width(target) > 1 and is_column and second not in columns[0]:
        raise InputError(
            f"DATA and TARGET are swapped: {second} is the table. Write %%kfold {second} {first}."
        )


def _width(value: Any) -> int:
    shape = getattr(value, "shape", None)
    return math.prod(shape[1:]) if isinstance(shape, tuple) else int(isinstance(value, list))


def _value(word: str, namespace: Namespace, default: Any = _ABSENT) -> Any:
    """A variable, or an expression such as train[columns] or np.log(train.y)."""
    try:
        tree = ast.parse(word, mode="eval")
    except (SyntaxError, ValueError):
        return variable(word, namespace, default)
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    is_plain = all(
        isinstance(n, ast.Expression | ast.Name | ast.Attribute | ast.Load) for n in ast.walk(tree)
    )
    if is_plain or not names & set(namespace):
        return variable(word, namespace, default)
    try:
        return eval(word, dict(namespace))
    except Exception as error:  # The user's code may raise anything.
        cause = shorten(" ".join(f"{type(error).__name__}: {error}".split()), 200)
        raise InputError(f"{word} raised {cause}. Correct it, or compute it earlier.") from None


def column_or_variable(word: str, table: Table, namespace: Namespace) -> Any:
    """A column comes first. A word that is neither is left for `Table.find` to explain."""
    if found := table.matches(word):
        return found[0]
    if word in table.index_levels:
        return word
    value = _value(word, namespace, None)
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
        held = namespace.get(text)
        return held if isinstance(held, str | PathLike) else _MODES.get(text.lower(), text)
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


def table_names(word: str, namespace: Namespace) -> Names:
    if word in TARGETS and word not in namespace:
        loading = ("import kfold_jupyter as kj", f"{word} = kj.load_example({word!r})")
        return Names(word, loading=loading)
    return Names(word)


def read_names(
    arguments: argparse.Namespace, table: Table, options: Options, namespace: Namespace
) -> Names:
    """The words that the table, the target and each value per row were given by."""
    data, target = [*arguments.names, ""][:2]
    others: list[tuple[Any, str]] = []
    for name in OF_THE_ROWS:
        value, text = getattr(options, name), getattr(arguments, name)
        words = commas(text) if isinstance(text, list) else [text] * bool(text)
        parts = listed(value, table) if len(words) > 1 else [value]
        others += zip(parts, words, strict=True) if len(parts) == len(words) else ()
    names = table_names(data, namespace)
    return replace(names, target=target, others=tuple(others))
