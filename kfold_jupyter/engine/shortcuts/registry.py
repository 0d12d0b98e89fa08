"""The shortcuts that work within one fold."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ...common.types import Estimator
from ...models.prediction import Prediction
from . import forests, linear, logistic, neighbours
from .protocol import FoldData


@dataclass(frozen=True)
class Shortcut:
    """Models with the same `key` share work. `solve` gives None where it steps aside."""

    name: str
    key: Callable[[Estimator], Hashable]
    solve: Callable[[list[Estimator], FoldData], list[Prediction | None]]


SHORTCUTS = (
    Shortcut("one Gram matrix per fold", linear.key, linear.solve),
    Shortcut("one neighbour search per fold", neighbours.key, neighbours.solve),
    Shortcut("the largest forest grown once", forests.key, forests.solve),
    Shortcut("the logistic solver called directly", logistic.key, logistic.solve),
)


def shortcut_key(model: Estimator) -> Hashable:
    return next(((each.name, key) for each in SHORTCUTS if (key := each.key(model))), None)


def shortcut_for(model: Estimator) -> Shortcut:
    return next(each for each in SHORTCUTS if each.key(model))
