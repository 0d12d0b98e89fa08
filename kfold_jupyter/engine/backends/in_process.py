"""Run tasks in this process, one fit at each poll."""

from collections import deque
from collections.abc import Iterable, Iterator

from ...common.isolation import limiting_threads
from ..fit import run_task
from ..outcome import Outcome
from ..tasks import Job, Task
from .protocol import Unwanted, pop, withdraw

Threads = int | dict[str, int] | None
_SMALL_JOB_BYTES = 8 * 2**20
_WIDE = 500


class InProcess:
    def __init__(self, job: Job, threads: Threads) -> None:
        self.queue: deque[Task] = deque()
        self._job, self._threads = job, threads
        self._running: Iterator[Outcome] = iter(())
        self._left = 0

    @property
    def busy(self) -> bool:
        return bool(self._left or self.queue)

    def submit(self, tasks: Iterable[Task]) -> None:
        self.queue.extend(tasks)

    def cancel(self, unwanted: Unwanted) -> None:
        withdraw(self.queue, unwanted)

    def poll(self) -> list[Outcome]:
        if not self._left:
            if (task := pop(self.queue)) is None:
                return []
            self._running = run_task(
                self._job, task, echo=task.fold.number == 0 and self._job.echoes
            )
            self._left = len(task.models)
        self._left -= 1
        with limiting_threads(self._threads), self._job.generators.for_library():
            outcome = next(self._running)
        if not self._left:
            self._running = iter(())  # Lets go of the fold's rows.
        return [outcome]

    def close(self) -> None:
        self.queue.clear()
        self._running, self._left = iter(()), 0


def threads_alone(job: Job) -> Threads:
    """Thread pools cost more than they save on small data, and BLAS's on narrow data too."""
    if job.size < _SMALL_JOB_BYTES:
        return 1
    return {"blas": 1} if job.size < 8 * _WIDE * job.n_rows else None
