"""Everything that an evaluation needs, checked before any fit."""

from dataclasses import dataclass, fields, replace
from typing import Any

from ..common.errors import InputError
from ..common.machine import require_memory
from ..data.dataset import Dataset, read_dataset
from ..data.table import Table
from ..data.target import MOST_LIKELY_CLASSES
from ..folds.custom import read_folds
from ..folds.make import Folding, Structure, make_folds
from ..folds.splits import Splits
from ..models.plan import FitPlan
from ..models.planner import plan_models
from ..models.spec import agreed_task, read_models
from .options import Options

_DATA_OPTIONS = ("groups", "time", "weights", "drop", "positive")


@dataclass(frozen=True, eq=False)
class Problem:
    data: Dataset
    splits: Splits
    plans: list[FitPlan]
    options: Options

    def plan(self, name: str) -> FitPlan:
        return next(each for each in self.plans if each.name == name)

    def refolded(self, **changes: Any) -> "Problem":
        options = replace(self.options, **changes)
        return replace(self, options=options, splits=_folds(self.data, options))


def build_problem(
    models: Any,
    X: Any,
    y: Any,
    options: Options,
    task_hint: str | None = None,
    earlier: Problem | None = None,
) -> Problem:
    """Check the input. `earlier`, a problem on the same X and y, saves reading them again."""
    table = Table.snapshot(X)
    specs = read_models(models, is_sparse=not table.tabular)
    task = agreed_task(specs, options.task)
    if earlier and _reads_alike(earlier, options, task or task_hint):
        data = earlier.data
    else:
        data = _read_with_hint(table, y, task, task_hint, options)
    if options.cv is None:
        splits = _folds(data, options)
    else:
        splits = read_folds(options.cv, data, options.seed)
    require_memory(
        len(splits.tested) * len(specs) * (1 + 2 * data.target.n_classes) * 8,
        f"Keeping {len(splits.tested):,} held-out predictions for each model",
        "Use fewer models, repeats, classes or rows.",
    )
    plans = plan_models(specs, data, options.seed, options.gap, options.prepare)
    return Problem(data, splits, plans, options)


def _read_with_hint(
    table: Table, y: Any, task: str | None, hint: str | None, options: Options
) -> Dataset:
    """Let the metric settle what the estimators leave open, such as ratings from 1 to 5."""
    chosen = {name: getattr(options, name) for name in _DATA_OPTIONS}
    data = read_dataset(table, y, task, **chosen)
    if task or hint is None:
        return data
    if hint == data.target.task:
        return replace(data, target=replace(data.target, guessed=False))
    try:
        hinted = read_dataset(table, y, hint, **chosen)
    except InputError:
        return data
    # Numbers that mostly stand alone are quantities, and the metric is then the mistake.
    return data if hinted.target.n_classes > min(MOST_LIKELY_CLASSES, len(data) / 5) else hinted


def _reads_alike(earlier: Problem, options: Options, task: str | None) -> bool:
    same = all(getattr(earlier.options, n) is getattr(options, n) for n in _DATA_OPTIONS)
    return same and task in (None, earlier.data.target.task)


def _folds(data: Dataset, options: Options) -> Splits:
    folding = Folding(**{each.name: getattr(options, each.name) for each in fields(Folding)})
    return make_folds(Structure.of(data), folding)
