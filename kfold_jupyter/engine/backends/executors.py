"""Run tasks on the user's Dask client or `concurrent.futures` executor."""

import pickle
from collections import Counter, deque
from collections.abc import Generator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ..fit import run_task
from ..isolation import keeping_random_state, limiting_threads
from ..outcome import Failure, Outcome
from ..tasks import Job, Task
from .job_file import JobFile, pack

_MOST_IN_FLIGHT = 512
_MOST_RESENDS = 3


class _Sealed:
    """A job as bytes, which any pickler can carry. In its own process it stays the live job."""

    def __init__(self, job: Job) -> None:
        self._job: Job | None = job
        self._bytes, self.routes = pack(job)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_job": None}

    def open(self) -> Job:
        self._job = self._job or pickle.loads(self._bytes)
        return self._job


def _work(carrier: Any, task: Task) -> list[Outcome]:
    job = carrier if isinstance(carrier, Job) else carrier.open()
    with limiting_threads(1), keeping_random_state():
        return list(run_task(job, task))


class _Sender:
    """Gets the job to an executor in the cheapest way that it allows."""

    def __init__(self, job: Job, executor: Any) -> None:
        self._executor = executor
        self.is_dask = hasattr(executor, "scatter")
        self._carrier: Any = job
        if isinstance(executor, ProcessPoolExecutor):
            self._carrier = JobFile(job)
        elif not isinstance(executor, ThreadPoolExecutor):
            self._carrier = _Sealed(job)
        self.routes = set(self._carrier.routes)
        self._scattered: Any = None

    def submit(self, task: Task) -> Any:
        if not self.is_dask:
            return self._executor.submit(_work, self._carrier, task)
        if self._scattered is None or self._scattered.status != "finished":
            self._scattered = self._executor.scatter([self._carrier], broadcast=True, hash=False)[0]
        # Without pure=False, Dask would merge equal calls.
        return self._executor.submit(_work, self._scattered, task, pure=False)

    def close(self) -> None:
        if isinstance(self._carrier, JobFile):
            self._carrier.remove()


def on_executor(
    job: Job, tasks: list[Task], executor: Any, heartbeat: float
) -> Generator[list[Outcome], None, list[Task]]:
    """Yield outcomes as they come, and return the tasks that cannot leave this process."""
    sender = _Sender(job, executor)
    waiting = deque(task for task in tasks if sender.routes.issuperset(task.routes))
    flying: dict[Any, Task] = {}
    landed: SimpleQueue[Any] = SimpleQueue()
    resends: Counter[Task] = Counter()
    try:
        while waiting or flying:
            while waiting and len(flying) < _MOST_IN_FLIGHT:
                task = waiting.popleft()
                flying[future := sender.submit(task)] = task
                future.add_done_callback(landed.put)
            outcomes: list[Outcome] = []
            with suppress(Empty):
                task = flying.pop(future := landed.get(timeout=heartbeat))
                try:
                    outcomes = future.result()
                except Exception as error:
                    # Dask cancels a task whose scattered data went down with a worker.
                    resends[task] += 1
                    if sender.is_dask and future.cancelled() and resends[task] <= _MOST_RESENDS:
                        waiting.append(task)
                    else:
                        failure = Failure.of(error)
                        outcomes = [Outcome(r, task.fold, failure=failure) for r in task.routes]
            yield outcomes
    finally:
        for future in flying:
            future.cancel()
        sender.close()
    return [task for task in tasks if not sender.routes.issuperset(task.routes)]
