"""Every shortcut."""

from collections.abc import Hashable, Iterator

from ...common.types import Estimator
from ...folds.splits import Splits
from ..outcome import Outcome
from ..tasks import Chain, Job
from . import (
    boosters,
    forests,
    kernels,
    lasso,
    linear,
    linear_folds,
    logistic,
    neighbours,
    pls,
    reducers,
    searches,
)
from .protocol import AllFolds, Shortcut, StepShortcut

SHORTCUTS = (
    Shortcut(
        "one Gram matrix per fold",
        linear.key,
        linear.solve,
        AllFolds(linear_folds.suits, linear_folds.solve),
    ),
    Shortcut("one neighbour search per fold", neighbours.key, neighbours.solve),
    Shortcut("each tree grown once", forests.key, forests.solve),
    Shortcut("the logistic solver called directly", logistic.key, logistic.solve, frees_gil=True),
    Shortcut("the longest booster fitted once", boosters.key, boosters.solve),
    Shortcut("one distance matrix per fold", kernels.key, kernels.solve, fits_each=True),
    Shortcut("the lasso solver on one Gram matrix", lasso.key, lasso.solve, fits_each=True),
    Shortcut("the largest PLS fitted once", pls.key, pls.solve),
    Shortcut("the inner search with shared work", searches.key, searches.solve),
)
STEP_SHORTCUTS = (
    StepShortcut("one decomposition per fold", reducers.pca_key, reducers.pca_solve),
    StepShortcut("the features scored once", reducers.best_key, reducers.best_solve),
)


def shortcut_key(model: Estimator, is_step: bool = False) -> tuple[str, Hashable] | None:
    known = STEP_SHORTCUTS if is_step else SHORTCUTS
    return next(((each.name, key) for each in known if (key := each.key(model))), None)


def step_shortcut(name: str) -> StepShortcut:
    return next(each for each in STEP_SHORTCUTS if each.name == name)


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
