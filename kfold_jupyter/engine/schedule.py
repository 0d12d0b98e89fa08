"""Group the fits that are left into tasks, fold by fold."""

from collections.abc import Hashable

import numpy as np

from ..common.types import Array
from ..folds.splits import Splits
from .shortcuts.registry import shortcut_for
from .tasks import Chain, Job, Task


def tasks_for(
    job: Job,
    splits: Splits,
    done: dict[int, Array],
    outputs: tuple[str, ...] = (),
    is_race: bool = False,
    seats: int = 1,
) -> list[Task]:
    """`seats` is how many tasks may run at once."""
    by_key: dict[Hashable, list[int]] = {}
    for number, chain in job.chains.items():
        by_key.setdefault((chain.family, is_race and _own_fit(chain)), []).append(number)
    folds = np.flatnonzero(~np.all([*done.values()], axis=0)).tolist() if done else []
    n_parts = max(1, seats // max(1, len(folds) * len(by_key)))
    families = [part for family in by_key.values() for part in _parts(job, family, n_parts)]
    return [
        Task(splits.fold(fold), models, outputs)
        for fold in folds
        for family in families
        if (models := tuple(number for number in family if not done[number][fold]))
    ]


def _parts(job: Job, family: list[int], n_parts: int) -> list[list[int]]:
    """Where a shortcut saves only a part of each fit, an idle CPU is worth more than it."""
    first = job.chains[family[0]]
    saves_little = (
        first.stages[0].shortcut
        if first.stages
        else first.shortcut and shortcut_for(first).fits_each
    )
    return [family[start::n_parts] for start in range(n_parts)] if saves_little else [family]


def _own_fit(chain: Chain) -> Hashable:
    """In a race, models share a task only if one fit serves them all, so that each can drop out."""
    if chain.shortcut and not shortcut_for(chain).fits_each:
        return chain.shortcut, *(stage.key for stage in chain.stages)
    return id(chain) if chain.output is None else chain.final.key
