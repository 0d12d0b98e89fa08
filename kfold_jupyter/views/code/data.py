"""The lines that make `table`, `target` and the groups, times or weights."""

from typing import Any

import numpy as np

from ...data import readers
from ...data.columns import Kind
from ...data.dataset import LeftOut
from ...data.groups import group_codes, linked_groups
from ...data.roles import is_duplicates, ranks_in_time
from ...data.table import is_name
from .script import MOST_LITERAL_ROWS, Script
from .source import Verbatim

_VARIABLES = {"groups": "groups", "time": "times", "weights": "weights"}
_READERS: dict[Kind, Any] = {Kind.NUMBER: readers.as_number, Kind.DATE: readers.as_date}


def data_section(script: Script) -> str:
    table, source = script.data.given, script.source
    data = script.names.data if script.names.loading else script.variable(script.names.data, "X")
    lines = [f"table = {data}"]
    if table.named and not table.was_frame:
        lines = [f"table = {source.name(readers.as_frame)}({data})"]
        if table.single:
            lines.append(f"table.columns = {source.value(table.names)}")
    elif script.data.is_sparse:
        lines[0] += ".tocsr()"
    elif not table.named:
        lines = [f"table = np.asarray({data})"]
    loading = (line for line in script.names.loading if line != "import pandas as pd")
    lines = [*loading, *lines, *_target(script), *_roles(script)]
    return "\n".join([*lines, "table = table[keep]"] if script.keep else lines)


def groups_as_numbers(script: Script) -> list[str]:
    """Groups of duplicates are no column, so only inner folds have them written out."""
    data = script.data
    if not data.groups_by_duplicates:
        return []
    if len(data) <= MOST_LITERAL_ROWS:
        return [f"row_groups = {script.source.value(data.groups)}"]
    columns = script.source.value(data.table.places(data.features))
    hashes = "pd.factorize(pd.util.hash_pandas_object(compared, index=False))[0]"
    if len(data.roles["groups"]) > 1:
        hashes = f"{script.source.name(linked_groups)}([row_groups, {hashes}])"
    return [f"compared = pd.DataFrame(table).iloc[:, {columns}]", f"row_groups = {hashes}"]


def _target(script: Script) -> list[str]:
    target = script.data.target
    by_name = script.data.left_out.get(target.name) is LeftOut.TARGET
    column = _vector(script, target.name if by_name else [], script.names.target, "y")
    classes, present = target.classes, "~np.isnan(target)"
    if classes is not None and classes.dtype == object:
        read = _read(script, readers.as_text, column, {})
        present = f"np.isin(target, {script.source.value(classes.tolist())})"
    elif target.notation:
        read = _read(script, readers.as_number, column, target.notation.settings)
    else:
        read = f"{column}.astype('Float64').to_numpy(float, na_value=np.nan)"
    lines = [f"target = {read}"]
    if script.keep:
        lines += [f"keep = {present}  # Rows without a target are left out."]
        lines += ["target = target[keep]"]
    if script.coded:
        lines.append("target = np.unique(target, return_inverse=True)[1]")
    elif classes is not None and classes.dtype != object:
        lines.append(f"target = target.astype({'bool' if classes.dtype == bool else 'int'})")
    elif classes is None and (dtype := np.asarray(target.examples).dtype) != np.float64:
        lines.append(f"target = target.astype({dtype.name!r})")
    return lines


def _roles(script: Script) -> list[str]:
    lines, table = [], script.data.given
    for role, parts in script.data.roles.items():
        variable, option, texts = _VARIABLES[role], getattr(script.options, role), []
        for part in parts:
            if role == "groups" and is_duplicates(part.given, table):
                continue
            place = "" if part.given is option else f"[{[*map(id, option)].index(id(part.given))}]"
            column = _vector(script, part.given, script.names.of(part.given), variable + place)
            if role == "groups" and part.read:
                texts.append(script.source.call(group_codes, Verbatim(column + script.keep)))
            elif part.read:
                reader, settings = _READERS[part.read.kind], part.read.notation.settings
                texts.append(_read(script, reader, column, settings) + script.keep)
            else:
                texts.append(f"pd.factorize({column}, sort=True)[0]{script.keep}")
        if len(texts) > 1:
            join = linked_groups if role == "groups" else ranks_in_time
            texts = [script.source.call(join, [Verbatim(text) for text in texts])]
        lines += [f"row_{variable} = {text}" for text in texts]
    return lines


def _vector(script: Script, given: Any, known: str, otherwise: str) -> str:
    table = script.data.given
    if not is_name(given, table):
        return f"pd.Series(np.ravel({script.variable(known, otherwise)}))"
    if not table.named:
        return f"pd.Series(table[:, {given}])"
    if not table.matches(given):
        return f"pd.Series(table.index.get_level_values({table.index_levels[given]}))"
    name = table.matches(given)[0]
    return f"table[{name!r}]" if type(name) is str else f"table.iloc[:, {table.names.index(name)}]"


def _read(script: Script, reader: Any, column: str, settings: dict[str, Any]) -> str:
    extra = "".join(f", {name}={value!r}" for name, value in settings.items())
    return f"{script.source.name(reader)}({column}{extra})"
