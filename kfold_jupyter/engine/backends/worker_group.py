"""The workers of one run, fed from its queue by a thread each."""

import os
import sys
import threading
import time
from collections import deque
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any

from ...common.log import log
from ...common.machine import cpu_count
from ..outcome import Failure, Outcome
from ..tasks import Job, Task
from .job_file import JobFile
from .pool import POOL, THREAD_VARIABLES, Worker
from .protocol import Unwanted, withdraw
from .worker_side import Setting, forget, work

_BATCH_SECONDS = 0.05
_GRACE_SECONDS = 0.3  # After a stop, a quick fit may end, so that its worker stays warm.
_DIED = (
    "The worker process died during this fit. A crash in compiled code or a lack of memory "
    "causes this."
)


class WorkerGroup:
    """Takes tasks from `queue`, and moves those that must run in this process to `local`."""

    def __init__(self, job: Job, local: deque[Task]) -> None:
        self.queue: deque[Task] = deque()
        self.working = threading.Event()  # The last worker is ready for tasks.
        self.seat_free = threading.Event()  # This process has left its CPU to the last worker.
        self.stopped = threading.Event()
        self._job, self._local = job, local
        self._suspects: deque[Task] = deque()  # Never run in this process: one killed a worker.
        self._replies: SimpleQueue[list[Outcome]] = SimpleQueue()
        self._feeders: list[threading.Thread] = []
        self._job_file: JobFile | None = None
        self._lock = threading.Lock()
        self._active = 0

    @property
    def active(self) -> bool:
        return self._active > 0

    @property
    def has_started(self) -> bool:
        return bool(self._feeders)

    @property
    def busy(self) -> bool:
        # In the order in which a task passes through them, so that none is missed on its way.
        return bool(self.queue or self.active or not self._replies.empty())

    def start(self, size: int, beside_us: bool = False) -> None:
        """Bring the workers up to `size`, or to as many as there are tasks.

        With `beside_us`, this process goes on fitting too.
        """
        with self._lock:
            if self.stopped.is_set() or not self.queue:
                return
            size = min(size, len(self.queue) + self._active)
            threads = max(1, cpu_count() // (size + beside_us))
            limits = dict.fromkeys((*THREAD_VARIABLES, "LOKY_MAX_CPU_COUNT"), str(threads))
            try:
                self._job_file = self._job_file or JobFile(self._job)
                environment = {**os.environ, **limits}
                setting = Setting(self._job_file, list(sys.path), os.getcwd(), environment, threads)
                for seat in range(self._active, size if self._job_file.models else 0):
                    feeder = threading.Thread(
                        target=self._feed, args=(setting, size + beside_us, seat), daemon=True
                    )
                    feeder.start()
                    self._active += 1
                    self._feeders.append(feeder)
            except (OSError, RuntimeError) as error:  # No room for the file, or no threads.
                log.debug("Fits stay in this process: %r", error)

    def cancel(self, unwanted: Unwanted) -> None:
        withdraw(self.queue, unwanted)
        withdraw(self._suspects, unwanted)

    def collect(self, timeout: float) -> list[Outcome]:
        outcomes = []
        with suppress(Empty):
            outcomes += self._replies.get(timeout > 0, timeout)
            while True:
                outcomes += self._replies.get_nowait()
        return outcomes

    def stop(self) -> None:
        self.stopped.set()
        self.seat_free.set()
        with self._lock:
            feeders = list(self._feeders)
        try:
            for feeder in feeders:
                feeder.join(2 * _GRACE_SECONDS)
        finally:
            if self._job_file:
                self._job_file.remove()

    def _feed(self, setting: Setting, size: int, seat: int) -> None:
        try:
            while self._has_work():
                worker, healthy = POOL.lease(), False
                try:
                    healthy = self._employ(worker, setting, size, seat)
                finally:
                    POOL.release(worker, max(size, cpu_count()) if healthy else 0)
        except Exception as error:  # Its tasks stay in the queue.
            log.debug("A worker could not start: %r", error)
        finally:
            with self._lock:
                if self._active == 1:  # No worker could be started for any that are left.
                    for task in self._suspects:
                        self._give_up(task)
                self._active -= 1
            self._replies.put([])

    def _employ(self, worker: Worker, setting: Setting, size: int, seat: int) -> bool:
        """Give one worker tasks until none is left, and say whether it is still of use."""
        while not worker.ready.done():
            if not self._has_work():
                return True
            wait([worker.ready], 0.02)
        worker.ready.result()
        if seat == size - 1:
            self.working.set()
            self.seat_free.wait()
        batch_size = 1
        while not self.stopped.is_set() and (batch := self._take(batch_size, setting.job_file)):
            started = time.perf_counter()
            try:
                reply = worker.submit(work, setting, batch)
                if not self._await(reply):
                    return False
                self._replies.put(reply.result())
            except BrokenExecutor:
                self._isolate(batch)
                return False
            except BaseException as error:
                log.debug("A worker could not load the job or send its answer: %r", error)
                self._local.extend(batch)
            per_task = (time.perf_counter() - started) / len(batch)
            batch_size = max(1, min(int(_BATCH_SECONDS / per_task), len(self.queue) // size))
        worker.submit(forget)
        return True

    def _has_work(self) -> bool:
        return bool(self.queue or self._suspects) and not self.stopped.is_set()

    def _take(self, most: int, job_file: JobFile) -> list[Task]:
        with suppress(IndexError):
            return [self._suspects.popleft()]
        batch: list[Task] = []
        with suppress(IndexError):
            while len(batch) < most:
                task = self.queue.popleft()
                (batch if job_file.models.issuperset(task.models) else self._local).append(task)
        return batch

    def _await(self, reply: Future[Any]) -> bool:
        while not reply.done() and not self.stopped.is_set():
            wait([reply], 0.05)
        return reply.done() or bool(wait([reply], _GRACE_SECONDS).done)

    def _isolate(self, batch: list[Task]) -> None:
        """After a death, run each fit of the batch alone, so that only the culprit fails."""
        singles = [replace(task, models=(model,)) for task in batch for model in task.models]
        if len(singles) == 1:
            self._give_up(singles[0])
        else:
            self._suspects.extend(singles)

    def _give_up(self, task: Task) -> None:
        if not self.stopped.is_set():
            self._replies.put([Outcome(task.models[0], task.fold.number, failure=Failure(_DIED))])
