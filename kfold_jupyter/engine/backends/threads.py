"""Run quick fits of large arrays in threads, which need no second to start, as workers do."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from ...common.isolation import limiting_threads, on_main_thread
from ...common.platform import HAS_THREADS
from ..shortcuts.registry import shortcut_for
from ..tasks import Job
from ..transforming import converts_to_float
from .executors import OnExecutor

# Below, Python's lock takes most of the time. Above, a fit is too long to be left unstoppable.
_LEAST_BYTES, _MOST_BYTES = 8 * 2**20, 256 * 2**20


def suits_threads(job: Job) -> bool:
    return (
        HAS_THREADS
        and on_main_thread()
        and _LEAST_BYTES <= job.size <= _MOST_BYTES
        and all(type(source) is np.ndarray for source in job.sources.values())
        and all(
            chain.library_only
            and chain.shortcut is not None
            and shortcut_for(chain).frees_gil
            and all(converts_to_float(stage.estimator) for stage in chain.stages)
            for chain in job.chains.values()
        )
    )


class Threads(OnExecutor):
    def __init__(self, job: Job, size: int) -> None:
        self._held = ExitStack()
        self._held.enter_context(limiting_threads(1))
        super().__init__(job, self._held.enter_context(ThreadPoolExecutor(size)))

    def close(self) -> None:
        with self._held:
            super().close()
