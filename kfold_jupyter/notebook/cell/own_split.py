"""Find a cell's own `train_test_split`, and check the lines above it."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...common.closures import is_own_function
from ...common.errors import InputError
from ...models.introspect import package_of
from ...models.prefitted import FITS
from . import syntax
from .source import Cell, writes

GIVEN = frozenset(["X_train", "y_train", "X_test", "y_test"])
_SPLIT = "train_test_split"
_SCALES = re.compile(r"(minmax_|maxabs_|robust_)?scale|(quantile|power)_transform|zscore")
_STATISTICS = {"mean", "median", "mode", "std", "var", "quantile", "nanmean", "nanmedian"}


@dataclass(frozen=True)
class OwnSplit:
    """`places` are those of the top-level statements that make the split. Mostly there is one."""

    cell: Cell
    places: tuple[int, ...]

    @classmethod
    def of(cls, cell: Cell, namespace: Mapping[str, Any]) -> "OwnSplit | None":
        """None if there is none, or if it splits the training rows that the cell is given."""
        found, bound = splits_in(cell, namespace), set[str]()
        for place, statement in enumerate(cell.statements):
            used = {n.id for n in syntax.running(statement) if isinstance(n, ast.Name)}
            written = set(writes(cell.compile(statement)))
            is_read = syntax.mentions(statement) & used & (GIVEN - bound)
            if is_read and (place not in found or is_read & syntax.mentions(found[place])):
                return None
            if place in found:
                _check_form(statement, found[place])
                again = (
                    later
                    for later, call in found.items()
                    if _arguments(call) == _arguments(found[place])
                    and _is_unpacked(cell.statements[later], call)
                )
                return cls(cell, tuple(again))
            bound |= written
        return None

    @property
    def above(self) -> list[ast.stmt]:
        return self.cell.statements[: self.places[0]]

    def statement(self, place: int | None = None) -> Any:
        return self.cell.statements[self.places[0] if place is None else place]

    @property
    def arguments(self) -> list[ast.expr]:
        return list(self.statement().value.args)

    def names(self, place: int) -> list[str]:
        return [each.id for each in self.statement(place).targets[0].elts]

    @property
    def extra_arrays(self) -> set[str]:
        """Variables that are only passed through the split, after the features and the target."""
        passed = {each.id for each in self.arguments[2:] if isinstance(each, ast.Name)}
        return passed.difference(*map(syntax.mentions, [*self.above, *self.arguments[:2]]))

    @property
    def target_expression(self) -> str:
        """How the cell makes its target, as one word of the %%kfold line."""
        if len(self.arguments) < 2:
            return ""
        value, name = self.arguments[1], ast.unparse(self.arguments[1])
        for statement in self.above:
            if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == name:
                value = statement.value
        if isinstance(value, ast.Call):
            return ast.unparse(value)
        return f"({ast.unparse(value)})" if isinstance(value, ast.BinOp | ast.Compare) else ""

    def leading_to(self, node: ast.AST) -> list[ast.stmt]:
        """The statements above the split that an expression depends on."""
        needed, found = syntax.mentions(node), []
        for statement in reversed(self.above):
            if needed & {*writes(self.cell.compile(statement)), *syntax.changed(statement)}:
                needed |= syntax.mentions(statement)
                found.append(statement)
        return found[::-1]

    def refuse_fits(self, namespace: Mapping[str, Any]) -> None:
        defined = {s.name: s for s in self.above if isinstance(s, ast.FunctionDef)}
        encoders = {"LabelEncoder"}  # It only numbers the labels, as a dict would.
        for statement in [*self.above, *self.arguments]:
            for part in syntax.running(statement):
                if isinstance(part, ast.Assign) and syntax.mentions(part.value) == {"LabelEncoder"}:
                    encoders |= {syntax.root(target) for target in part.targets}
            for call in syntax.calls(statement):
                name = syntax.called(call)
                is_encoder = syntax.root(call) in encoders or "LabelEncoder" in ast.unparse(
                    call.func
                )
                fits = call in syntax.fits(call) and not is_encoder
                if fits or _SCALES.fullmatch(name) or fits_inside(name, defined, namespace):
                    raise InputError(
                        f"Line {call.lineno} fits something on all the rows ({name}), above the "
                        "split, so it would learn from the test rows. Move it below "
                        "train_test_split: fit on the training rows, and transform the test rows."
                    )

    @property
    def notices(self) -> Iterator[str]:
        call = self.statement().value
        if any(
            k.arg == "shuffle" and getattr(k.value, "value", True) is False for k in call.keywords
        ):
            yield (
                f"Line {call.lineno} keeps the rows in order, but the folds follow the %%kfold "
                "line. To train on the past only, add --time."
            )
        for statement in self.leading_to(ast.Tuple(self.arguments)):
            if used := _STATISTICS.intersection(map(syntax.called, syntax.calls(statement))):
                yield (
                    f"Line {statement.lineno} may take a {min(used)} over all the rows, the test "
                    "rows included. Below the split, it could use the training rows alone."
                )


def splits_in(cell: Cell, namespace: Mapping[str, Any]) -> dict[int, ast.Call]:
    """The first call in each top-level statement that has one, also under another name."""
    aliases = {
        each.asname
        for each in ast.walk(ast.Module(cell.statements, []))
        if isinstance(each, ast.alias) and each.name == _SPLIT
    }

    def is_split(call: ast.Call) -> bool:
        value = namespace.get(name := syntax.called(call))
        is_alias = package_of(value) == "sklearn" and getattr(value, "__name__", "") == _SPLIT
        return name == _SPLIT or name in aliases or is_alias

    found = (next(filter(is_split, syntax.calls(each)), None) for each in cell.statements)
    return {place: call for place, call in enumerate(found) if call}


def fits_inside(
    name: str, defined: Mapping[str, ast.FunctionDef], namespace: Mapping[str, Any]
) -> bool:
    """Whether calling the user's function of that name fits something."""
    if name in defined:
        return any(syntax.fits(each) for each in defined[name].body)
    function = namespace.get(name)
    return is_own_function(function) and any(map(FITS.fullmatch, function.__code__.co_names))  # type: ignore[union-attr]


def _arguments(call: ast.Call) -> list[str]:
    return [ast.dump(each) for each in call.args]


def _is_unpacked(statement: ast.stmt, call: ast.Call) -> bool:
    match statement:
        case ast.Assign([ast.Tuple(names) | ast.List(names)], value) if value is call:
            return all(isinstance(name, ast.Name) for name in names)
    return False


def _check_form(statement: ast.stmt, call: ast.Call) -> None:
    if not _is_unpacked(statement, call):
        raise InputError(
            f"On line {call.lineno}, train_test_split must be a statement of its own, outside any "
            "loop or block, with a name for each part: X_train, X_test, y_train, y_test = "
            "train_test_split(X, y). The folds do the repeating."
        )
