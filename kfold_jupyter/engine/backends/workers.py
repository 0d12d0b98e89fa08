"""Run tasks on our worker processes, or here until those would pay off."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from ..outcome import Outcome
from ..tasks import Job, Task
from .in_process import InProcess
from .pool import POOL
from .protocol import HEARTBEAT_SECONDS, Unwanted, pop
from .worker_group import WorkerGroup

_COLD_START_SECONDS = 3.0
_WARM_UP_SECONDS = 0.3
_HANDOVER_SECONDS = 0.015
_USER_CODE_HANDOVER_SECONDS = 0.25  # Quick user code stays where a debugger can reach it.
_BYTES_PER_SECOND = 4e8


class Workers:
    """`size` None takes as many workers as the machine affords."""

    def __init__(self, job: Job, size: int | None, starts_here: bool) -> None:
        self._job, self._size, self._starts_here = job, size, starts_here
        self._here = InProcess(job, threads=1)
        self._group = WorkerGroup(job, self._here.queue)
        self._watcher: _Watcher | None = None

    @property
    def busy(self) -> bool:
        # Until the watcher has retired, it may be handing the last task to a worker.
        return bool(self._watcher) or self._group.busy or self._here.busy

    def submit(self, tasks: Iterable[Task]) -> None:
        self._group.queue.extend(tasks)
        if not self._starts_here:
            self._group.start(self._size or max(1, POOL.affordable(self._job.size)))
        elif self._watcher is None:
            self._watcher = _Watcher(self._job, self._group)
            with suppress(RuntimeError):  # Some platforms have no threads.
                self._watcher.start()

    def cancel(self, unwanted: Unwanted) -> None:
        self._group.cancel(unwanted)
        self._here.cancel(unwanted)

    def poll(self) -> list[Outcome]:
        group, here = self._group, self._here
        if self._watcher and not here.busy:
            if not group.working.is_set() and (task := pop(group.queue)):
                self._watcher.started += 1
                here.submit([task])
            else:
                self._retire_watcher()
        if not self._watcher:
            group.seat_free.set()
            if not (here.busy or group.active) and (task := pop(group.queue)):
                here.submit([task])  # No worker is left to take it.
        waits = group.active and not here.busy
        return group.collect(HEARTBEAT_SECONDS if waits else 0) or here.poll()

    def close(self) -> None:
        try:
            self._retire_watcher()
        finally:
            self._group.stop()
            self._here.close()

    def _retire_watcher(self) -> None:
        if watcher := self._watcher:
            self._watcher, self._starts_here = None, not self._group.working.is_set()
            watcher.retire()


class _Watcher(threading.Thread):
    """Calls the workers in, once the tasks that are left look long enough."""

    # Time spent in this process for want of warm workers. Once it exceeds the cost of a cold
    # start, they are started, so a series of middling runs speeds up too.
    unaided_seconds: ClassVar[float] = 0.0

    def __init__(self, job: Job, group: WorkerGroup) -> None:
        super().__init__(daemon=True)
        self.started = 0
        self._job, self._group = job, group
        self._began = time.perf_counter()
        self._retired = threading.Event()
        own_code = not all(chain.library_only for chain in job.chains.values())
        self._handover = _USER_CODE_HANDOVER_SECONDS if own_code else _HANDOVER_SECONDS
        self._handover += job.size / _BYTES_PER_SECOND

    def run(self) -> None:
        group = self._group
        pause, has_warmed = self._handover / max(1, len(group.queue)), False
        while not self._retired.wait(pause):
            elapsed = time.perf_counter() - self._began
            pause = min(0.05, max(0.002, elapsed / 4))
            left, n_warm = elapsed / max(1, self.started) * len(group.queue), POOL.n_warm
            # The first fit pays for imports, so a cold start needs more evidence than that.
            is_middling = elapsed + left > _WARM_UP_SECONDS and elapsed > _WARM_UP_SECONDS / 4
            is_long = self.unaided_seconds + elapsed + left > _COLD_START_SECONDS and elapsed > 0.3
            if left <= self._handover or not (n_warm or is_middling):
                continue
            if (size := POOL.affordable(self._job.size)) < 2:
                return
            if is_long or n_warm >= size:
                group.start(size)
                return
            if n_warm and not group.active:
                group.start(n_warm, beside_us=True)
            elif not (has_warmed or group.active):
                # They start on the idle CPUs, and serve the next call if not this one.
                POOL.warm_up(self._job.size, min(size - 1, len(group.queue)))
                has_warmed = True

    def retire(self) -> None:
        self._retired.set()
        elapsed = time.perf_counter() - self._began
        if self._group.has_started:
            _Watcher.unaided_seconds = 0.0
        elif elapsed > 0.3:
            _Watcher.unaided_seconds += elapsed
        if self.is_alive():
            self.join()
