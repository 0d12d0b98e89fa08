"""The expressions with which a cell scores: what they compare, and through which functions."""

import ast
import inspect
from collections.abc import Iterator
from typing import Any

from ...common.closures import cuts_or_rounds, is_own_function
from ...models.introspect import package_of
from . import syntax
from .scope import Scope
from .steps import Step
from .withheld import Cause

_COMPARISONS = ("eq", "ne", "sub", "corr", "equals")
_DISPLAYS = ("from_predictions", "from_estimator")
_DATA_KEYWORDS = ("y", "pred", "input", "target", "X")


def scores_what_was_skipped(step: Step, scope: Scope) -> Cause | None:
    """Why the prediction that a statement gives to a metric was never made."""
    for call in step.calls:
        function = scope.evaluate(call.func) if scope.can_look_up(call.func) else None
        is_metric = is_sklearn(function) or is_own_function(function)
        if is_metric and _parameters(function)[:1] in (["y_true"], ["y"]):
            for name in sorted(set().union(*map(syntax.uses, operands_of(call)[1:2]))):
                if name in scope.skipped and name not in scope:
                    return scope.skipped[name]
    return None


def alters(scope: Scope, scoring: ast.AST, guess: ast.expr) -> bool:
    """Whether a function of the user's would score something other than what it is given."""
    if not isinstance(scoring, ast.Call):
        return False
    function: Any = scope.get(syntax.root(scoring))
    if not is_own_function(function):
        return False
    given = dict(zip(scoring.args, _parameters(function), strict=False))
    given |= {each.value: str(each.arg) for each in scoring.keywords}
    return cuts_or_rounds(function, given.get(guess, ""))


def _parameters(function: Any) -> list[str]:
    return list(inspect.signature(function).parameters) if inspect.isfunction(function) else []


def is_display(node: ast.AST) -> bool:
    """One of scikit-learn's plots of a model's errors."""
    return isinstance(node, ast.Call) and syntax.called(node) in _DISPLAYS


def is_sklearn(value: Any) -> bool:
    return package_of(value) == "sklearn" or getattr(value, "__package__", "").startswith("sklearn")


def operands_of(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call(ast.Attribute(left, method), [right]) if method in _COMPARISONS:
            return [left, right]
        case ast.Call(_, arguments, keywords):
            return [
                *arguments,
                *(k.value for k in keywords if str(k.arg).startswith(_DATA_KEYWORDS)),
            ]
        case ast.BinOp(left, ast.Sub(), right) | ast.Compare(
            left, [ast.Eq() | ast.NotEq()], [right]
        ):
            return [left, right]
    return []


def as_prediction(scoring: ast.AST, operand: ast.expr) -> ast.expr:
    match scoring:
        case ast.Call(ast.Attribute(model, "score")) | ast.Call(
            ast.Attribute(_, "from_estimator"), [model, *_]
        ):
            call = ast.Call(ast.Attribute(model, "predict", ast.Load()), [operand], [])
            return ast.copy_location(call, scoring)
    return operand


def unwrapped(truth: ast.expr, guess: ast.expr) -> Iterator[tuple[ast.expr, ast.expr]]:
    """The pair, and what is inside a function that both have passed through."""
    yield truth, guess
    match (truth, guess):
        case (ast.Call(first, [inner_truth]), ast.Call(second, [inner_guess])):
            if ast.dump(first) == ast.dump(second):
                yield from unwrapped(inner_truth, inner_guess)
