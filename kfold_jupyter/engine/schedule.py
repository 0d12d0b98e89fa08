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
) -> list[Task]:
    families: dict[Hashable, list[int]] = {}
    for number, chain in job.chains.items():
        families.setdefault((chain.family, is_race and _own_fit(chain)), []).append(number)
    return [
        Task(splits.fold(fold), models, outputs)
        for fold in (np.flatnonzero(~np.all([*done.values()], axis=0)).tolist() if done else ())
        for family in families.values()
        if (models := tuple(number for number in family if not done[number][fold]))
    ]


def _own_fit(chain: Chain) -> Hashable:
    """In a race, models share a task only if one fit serves them all, so that each can drop out."""
    if chain.shortcut and not shortcut_for(chain).fits_each:
        return chain.shortcut, *(stage.key for stage in chain.stages)
    return id(chain) if chain.output is None else chain.final.key
