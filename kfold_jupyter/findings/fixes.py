"""Changes of the options that add to the fixes already made, and that leave folds to be had."""

from typing import Any

from ..common.checks import is_whole
from ..common.errors import InputError
from ..common.types import Array
from ..data.dataset import dropped_columns
from ..data.groups import linked_groups
from ..data.roles import listed
from ..folds.make import Folding, Structure, make_folds
from ..problem.problem import Problem


def dropping(problem: Problem, name: Any) -> dict[str, Any]:
    return {"drop": [*dropped_columns(problem.data.given, problem.options.drop), name]}


def grouping(problem: Problem, name: Any, codes: Array) -> dict[str, Any]:
    data = problem.data
    names = [*listed(problem.options.groups, data.given), name]
    groups = codes if data.groups is None else linked_groups([data.groups, codes])
    change = {"groups": names if len(names) > 1 else name}
    return _if_workable(problem, change, Structure(len(data), None, groups, data.times))


def timing(problem: Problem, names: list[Any], ranks: Array) -> dict[str, Any]:
    change = {"time": names if len(names) > 1 else names[0]}
    change |= {"repeats": 1} if problem.options.repeats > 1 else {}
    structure = Structure(len(ranks), None, problem.data.groups, ranks)
    return _if_workable(problem, change, structure)


def _if_workable(problem: Problem, change: dict[str, Any], structure: Structure) -> dict[str, Any]:
    options, most = problem.options, structure.most_folds()[0]
    if most < 2:
        return {}
    if is_whole(options.k) and options.k > most:
        change |= {"k": most}
    if structure.groups is not None and structure.times is not None:
        try:
            make_folds(structure, Folding(change.get("k", options.k), gap=options.gap))
        except InputError:
            return {}
    return change | ({} if options.cv is None else {"cv": None})
