"""Decide where tasks run: in this process, on our workers or on the user's executor."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any, ClassVar

from ...common.machine import cpu_count
from ...problem.options import Options
from ..fit import run_task
from ..isolation import keeping_random_state, limiting_threads
from ..outcome import Outcome
from ..tasks import Job, Task
from .pool import POOL
from .worker_group import WorkerGroup

HEARTBEAT_SECONDS = 0.05
_COLD_START_SECONDS = 3.0
_HANDOVER_SECONDS = 0.015
_USER_CODE_HANDOVER_SECONDS = 0.25  # Quick user code stays where a debugger can reach it.
_BYTES_PER_SECOND = 4e8
_SMALL_JOB_BYTES = 8 * 2**20
_WIDE = 500

# Each item is what has finished since the last one, and is empty on a heartbeat.
Stream = Generator[list[Outcome], None, None]


def dispatch(job: Job, tasks: list[Task], options: Options, background: bool) -> Stream:
    """`background` prefers workers: a thread cannot be stopped, nor its warnings caught."""
    n_jobs = options.n_jobs or 1
    if options.executor is not None:
        from .executors import on_executor

        local = yield from on_executor(job, tasks, options.executor, HEARTBEAT_SECONDS)
        tasks, n_jobs = local, 1
    if n_jobs == 1 or (n_jobs == "auto" and cpu_count() == 1 and not background):
        for task in tasks:
            yield from _run_here(job, task, _threads_alone(job))
        return
    group = WorkerGroup(job, deque(tasks))
    try:
        if n_jobs == "auto" and not background:
            yield from _here_until_slow(job, group)
        else:
            group.start(
                n_jobs
                if isinstance(n_jobs, int) and n_jobs > 1
                else max(1, POOL.affordable(job.size))
            )
        yield from _supervise(job, group)
    finally:
        group.stop()


def _threads_alone(job: Job) -> Any:
    """Thread pools cost more than they save on small data, and BLAS's on narrow data too."""
    if job.size < _SMALL_JOB_BYTES:
        return 1
    return {"blas": 1} if job.size < 8 * _WIDE * job.splits.n_rows else None


def _run_here(job: Job, task: Task, threads: Any) -> Iterator[list[Outcome]]:
    outcomes = run_task(job, task, echo=task.fold == 0)
    for _ in task.routes:
        with keeping_random_state(), limiting_threads(threads):
            outcome = next(outcomes)
        yield [outcome]


def _here_until_slow(job: Job, group: WorkerGroup) -> Iterator[list[Outcome]]:
    """Start in this process, while a watcher calls the workers in once they would pay off."""
    watcher = _Watcher(job, group)
    with suppress(RuntimeError):  # Some platforms have no threads.
        watcher.start()
    try:
        while not group.working.is_set() and (task := _pop(group.queue)):
            yield from _run_here(job, task, 1)
            watcher.finished += 1
    finally:
        watcher.retire()


def _supervise(job: Job, group: WorkerGroup) -> Iterator[list[Outcome]]:
    while True:
        group.seat_free.set()
        active = group.active
        task = _pop(group.local) or (None if active else _pop(group.queue))
        yield group.collect(HEARTBEAT_SECONDS if active and not task else 0)
        if task:
            yield from _run_here(job, task, 1)
        elif not active:
            return


def _pop(tasks: deque[Task]) -> Task | None:
    with suppress(IndexError):
        return tasks.popleft()
    return None


class _Watcher(threading.Thread):
    # Time spent in this process for want of warm workers. Once it exceeds the cost of a cold
    # start, they are started, so a series of middling runs speeds up too.
    unaided_seconds: ClassVar[float] = 0.0

    def __init__(self, job: Job, group: WorkerGroup) -> None:
        super().__init__(daemon=True)
        self.finished = 0
        self._job, self._group = job, group
        self._began = time.perf_counter()
        self._retired = threading.Event()
        library_only = all(route.library_only for route in job.routes.values())
        self._handover = _HANDOVER_SECONDS if library_only else _USER_CODE_HANDOVER_SECONDS
        self._handover += job.size / _BYTES_PER_SECOND

    def run(self) -> None:
        pause = self._handover / max(1, len(self._group.queue))
        while not self._retired.wait(pause):
            elapsed = time.perf_counter() - self._began
            pause = min(0.05, max(0.002, elapsed / 4))
            left = elapsed / (self.finished + 1) * len(self._group.queue)
            overdue = _Watcher.unaided_seconds + elapsed + left > _COLD_START_SECONDS
            # The first fit pays for imports, so a cold start needs more evidence than that.
            if left > self._handover and (POOL.warm or (overdue and elapsed > 0.3)):
                if (size := POOL.affordable(self._job.size)) > 1:
                    self._group.start(size)
                return

    def retire(self) -> None:
        self._retired.set()
        elapsed = time.perf_counter() - self._began
        if POOL.warm or self._group.active:
            _Watcher.unaided_seconds = 0.0
        elif elapsed > 0.3:
            _Watcher.unaided_seconds += elapsed
        if self.is_alive():
            self.join()
