"""Every shortcut."""

from collections.abc import Hashable, Iterator

from ...common.types import Estimator
from ...folds.splits import Splits
from ..outcome import Outcome
from ..tasks import Chain, Job
from . import forests, linear, linear_folds, logistic, neighbours
from .protocol import AllFolds, Shortcut

SHORTCUTS = (
    Shortcut(
        "one Gram matrix per fold",
        linear.key,
        linear.solve,
        AllFolds(linear_folds.suits, linear_folds.solve),
    ),
    Shortcut("one neighbour search per fold", neighbours.key, neighbours.solve),
    Shortcut("the largest forest grown once", forests.key, forests.solve),
    Shortcut("the logistic solver called directly", logistic.key, logistic.solve),
)


def shortcut_key(model: Estimator) -> tuple[str, Hashable] | None:
    return next(((each.name, key) for each in SHORTCUTS if (key := each.key(model))), None)


def shortcut_for(chain: Chain) -> Shortcut:
    assert chain.shortcut
    return next(each for each in SHORTCUTS if each.name == chain.shortcut[0])


def solves_all_folds(chain: Chain, splits: Splits) -> bool:
    way = shortcut_for(chain).all_folds if chain.shortcut else None
    return way is not None and way.suits(chain, splits)


def solve_all_folds(job: Job, splits: Splits) -> Iterator[Outcome]:
    """For a job of models that `solves_all_folds` accepts."""
    families: dict[Hashable, dict[int, Chain]] = {}
    for number, chain in job.chains.items():
        families.setdefault((chain.source, chain.shortcut), {})[number] = chain
    for chains in families.values():
        first = next(iter(chains.values()))
        way = shortcut_for(first).all_folds
        assert way
        yield from way.solve(chains, job.sources[first.source], splits)
