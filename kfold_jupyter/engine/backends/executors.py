"""Run tasks on the user's Dask client or `concurrent.futures` executor."""

import threading
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any

from ...common.isolation import limiting_threads
from ..fit import run_task
from ..outcome import Failure, Outcome
from ..tasks import Job, Task
from ..user_code import loads
from .in_process import InProcess, threads_alone
from .job_file import JobFile, pack
from .protocol import HEARTBEAT_SECONDS, Unwanted, withdraw

_MOST_IN_FLIGHT = 512
_MOST_RESENDS = 3
_opening = threading.Lock()


class _Sealed:
    """A job as bytes, which any pickler can carry. In its own process it stays the live job."""

    def __init__(self, job: Job) -> None:
        self._job: Job | None = job
        self._bytes, self.models = pack(job)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_job": None}

    def open(self) -> Job:
        with _opening:  # Threads must share one job, to take turns at the generators.
            self._job = self._job or loads(self._bytes)
        return self._job


def _work(carrier: Any, task: Task) -> list[Outcome]:
    job = carrier if isinstance(carrier, Job) else carrier.open()
    with limiting_threads(1), job.generators.for_library():
        return list(run_task(job, task))


class OnExecutor:
    """Sends the job in the cheapest way that the executor allows. What cannot be sent runs here."""

    def __init__(self, job: Job, executor: Any) -> None:
        self._executor, self._is_dask = executor, hasattr(executor, "scatter")
        self._carrier: Any = job
        if isinstance(executor, ProcessPoolExecutor):
            self._carrier = JobFile(job)
        elif not isinstance(executor, ThreadPoolExecutor):
            self._carrier = _Sealed(job)
        self._movable = set(job.chains if self._carrier is job else self._carrier.models)
        self._here = InProcess(job, threads_alone(job))
        self._waiting: deque[Task] = deque()
        self._flying: dict[Any, Task] = {}
        self._landed: SimpleQueue[Any] = SimpleQueue()
        self._resends: Counter[Task] = Counter()
        self._scattered: Any = None
        self._summons: Any = None

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._flying or self._here.busy)

    def submit(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            (self._waiting if self._movable.issuperset(task.models) else self._here.queue).append(
                task
            )

    def cancel(self, unwanted: Unwanted) -> None:
        withdraw(self._waiting, unwanted)
        self._here.cancel(unwanted)
        for future in [each for each, task in self._flying.items() if unwanted(task)]:
            del self._flying[future]
            future.cancel()

    def poll(self) -> list[Outcome]:
        if not (self._waiting or self._flying):
            return self._here.poll()
        while self._waiting and len(self._flying) < _MOST_IN_FLIGHT and self._has_the_job():
            task = self._waiting.popleft()
            self._flying[future := self._send(task)] = task
            future.add_done_callback(self._landed.put)
        try:
            future = self._landed.get(timeout=HEARTBEAT_SECONDS)
        except Empty:
            return []
        return self._outcomes(future, self._flying.pop(future)) if future in self._flying else []

    def close(self) -> None:
        self._waiting.clear()
        self._here.close()
        self.cancel(lambda _: True)
        self._scattered = self._summons = None
        if isinstance(self._carrier, JobFile):
            self._carrier.remove()

    def _has_the_job(self) -> bool:
        """Dask cannot scatter before it has a worker, and a waiting task is what brings one."""
        if not self._is_dask or getattr(self._scattered, "status", "") == "finished":
            return True
        if not self._executor.nthreads():
            if self._summons is None or self._summons.done():
                self._summons = self._executor.submit(int, pure=False)
            return False
        self._scattered = self._executor.scatter([self._carrier], broadcast=True, hash=False)[0]
        return True

    def _send(self, task: Task) -> Any:
        if self._is_dask:  # Without pure=False, Dask would merge equal calls.
            return self._executor.submit(_work, self._scattered, task, pure=False)
        return self._executor.submit(_work, self._carrier, task)

    def _outcomes(self, future: Any, task: Task) -> list[Outcome]:
        try:
            return list(future.result())
        except Exception as error:  # The executor's own, such as a lost worker.
            self._resends[task] += 1
            # Dask cancels a task whose scattered data went down with a worker.
            if self._is_dask and future.cancelled() and self._resends[task] <= _MOST_RESENDS:
                self._waiting.append(task)
                return []
            failure = Failure.of(error)
            return [Outcome(model, task.fold.number, failure=failure) for model in task.models]
