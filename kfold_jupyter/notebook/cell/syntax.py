"""What a statement's text says that it does."""

import ast
import copy
import re
from collections.abc import Iterator
from typing import Any

from ...models.prefitted import FITS

PREDICTS = re.compile(r"predict\w*|decision_function|inplace_predict|forward")
GIVES_SCORES = {"predict_proba", "decision_function"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_SHAPE = {"columns", "shape", "dtype", "dtypes", "ndim", "size", "index", "name", "names"}
_SHAPE |= {"feature_names", "target_names"}
_SETS = {"unique", "nunique", "set"}
_SAVES = re.compile(r"to_(csv|excel|parquet|pickle|feather|sql|hdf)|dump|save(_model|fig|z|txt)?")
_LOADS = re.compile(r"(load|read|from_pretrained|genfromtxt|open|Booster)\w*")
_NAMES_FILE = re.compile("file|path|name")
_DRAWS = re.compile(r"plot(_\w+)?|\w+Display|hist|boxplot|from_(estimator|predictions)")


def running(node: ast.AST) -> Iterator[ast.AST]:
    """The node and all within it, except the bodies of functions and classes."""
    yield node
    if not isinstance(node, _DEFINITIONS):
        for child in ast.iter_child_nodes(node):
            yield from running(child)


def calls(node: ast.AST) -> list[ast.Call]:
    return [each for each in running(node) if isinstance(each, ast.Call)]


def called(call: ast.Call) -> str:
    """The last part of the name that is called."""
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def root(node: ast.AST) -> str:
    """The variable at the start of a chain such as `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def is_lookup(node: ast.AST) -> bool:
    """Whether it only fetches something, so that evaluating it twice does no harm."""
    return bool(root(node)) and not calls(node)


def mentions(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}


def without_shapes(node: ast.AST, or_sets: bool = False) -> Iterator[ast.AST]:
    """As `ast.walk`, but not into what is only measured, as in `len(y)` or `X.columns`.

    With `or_sets`, nor into what only gives its distinct values.
    """
    match node:
        case ast.Attribute(value, attr) if attr in _SHAPE and _only_picks(value):
            return
        case ast.Call(ast.Name("len"), [value]) if _only_picks(value):
            return
        case ast.Call() if or_sets and called(node) in _SETS and not node.keywords:
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from without_shapes(child, or_sets)


def _only_picks(node: ast.expr) -> bool:
    picks = all(called(each) in ("select_dtypes", "drop") for each in calls(node))
    return picks and not any(isinstance(each, ast.Compare) for each in ast.walk(node))


def uses(node: ast.AST, or_sets: bool = False) -> set[str]:
    """The variables whose values it needs."""
    names = (each for each in without_shapes(node, or_sets) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, ast.Load)}


def keys_read(node: ast.AST, name: str) -> list[Any]:
    """For each time that a variable is read, the column that is taken from it, or None."""
    match node:
        case ast.Subscript(ast.Name(found), ast.Constant(key)) | ast.Attribute(
            ast.Name(found), key
        ):
            return [key] * (found == name and isinstance(node.ctx, ast.Load))
        case ast.Name(found):
            return [None] * (found == name)
    return [key for child in ast.iter_child_nodes(node) for key in keys_read(child, name)]


def columns_set(node: ast.AST) -> dict[Any, ast.expr]:
    """The columns in `frame["a"] = value` or `frame = pd.DataFrame({"a": value})`."""
    match node:
        case ast.Assign([ast.Subscript(ast.Name(), ast.Constant(key))], value):
            return {key: value}
        case ast.Assign([ast.Name()], ast.Call(_, [ast.Dict(keys, values)]) as call):
            named = [key.value for key in keys if isinstance(key, ast.Constant)]
            if called(call) == "DataFrame" and len(named) == len(values):
                return dict(zip(named, values, strict=True))
    return {}


def changed(node: ast.AST) -> set[str]:
    """The variables whose objects it may change in place."""
    found = set()
    for each in running(node):
        match each:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                found.add(root(each))
            case ast.AugAssign(target):
                found.add(root(target))
            case ast.Call(ast.Attribute(value, name)) if FITS.fullmatch(name):
                found.add(root(value))
            case ast.Expr(ast.Call(ast.Attribute(value, name))) if _may_change(name):
                found.add(root(value) if is_lookup(value) else "")
    return found - {""}


def _may_change(method: str) -> bool:
    looks = ("score", "evaluate", "head", "tail", "describe", "summary", "info", "mean", "eval")
    return not (PREDICTS.fullmatch(method) or method in looks or _DRAWS.fullmatch(method))


def fits(node: ast.AST) -> list[ast.Call]:
    return [each for each in calls(node) if FITS.fullmatch(called(each)) and _has_input(each)]


def _has_input(call: ast.Call) -> bool:
    """`model.train()` only sets a network's mode, but statsmodels fits with no argument."""
    return bool(call.args or call.keywords) or called(call) != "train"


def only_shows(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("print" | "display"))):
            return True
    return False


def draws(node: ast.AST) -> bool:
    attributes = (each.attr for each in running(node) if isinstance(each, ast.Attribute))
    is_plot = any(_DRAWS.fullmatch(called(each)) for each in calls(node))
    return is_plot or ("plot" in attributes and isinstance(node, ast.Expr))


def saves(node: ast.AST) -> bool:
    for call in calls(node):
        modes = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "mode")]
        if called(call) == "open" and any(re.search("[wax]", ast.unparse(m)) for m in modes):
            return True
    return isinstance(node, ast.Expr) and any(_SAVES.fullmatch(called(c)) for c in calls(node))


def file_words(node: ast.AST, loading: bool) -> set[str]:
    """The texts and variables from which the names of the files that it loads, or saves, come."""
    verbs, found = _LOADS if loading else _SAVES, set()
    for call in calls(node):
        if verbs.fullmatch(called(call)) or called(call) == "open":
            given = [
                *call.args,
                *(k.value for k in call.keywords if _NAMES_FILE.search(str(k.arg))),
            ]
            parts = (part for each in given for part in ast.walk(each))
            found |= {ast.unparse(p) for p in parts if isinstance(p, ast.Name | ast.Constant)}
    return found


def swapped(node: Any, names: dict[ast.AST, str]) -> Any:
    """A copy with a variable in place of each of these expressions."""
    if isinstance(node, list):
        return [swapped(each, names) for each in node]
    if not isinstance(node, ast.AST):
        return node
    if node in names:
        return ast.copy_location(ast.Name(names[node], ast.Load()), node)
    twin = copy.copy(node)
    for field, value in ast.iter_fields(node):
        setattr(twin, field, swapped(value, names))
    return twin


def quoted(node: ast.AST) -> str:
    return ast.unparse(node).splitlines()[0]
