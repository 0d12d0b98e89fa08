"""Warm worker processes, each behind its own executor so that it can die or be killed alone."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from ...common.log import log
from ...common.machine import COPIES_IN_A_FIT, cpu_count, free_memory
from .worker_side import init_worker

IDLE_SECONDS = 600
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_EMPTY_WORKER_BYTES = 250 * 2**20
_TAKE_UP_SECONDS = 0.3


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A new process inherits the mask, which shields it until it can ignore SIGINT itself."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it later would lift the mask.
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


class Worker:
    def __init__(self) -> None:
        # Imported late, since some platforms have no processes. Not loky's reusable executor:
        # that one belongs to the user's own joblib.Parallel.
        import psutil  # noqa: F401  # Without it, a worker could outlive the kernel.
        from joblib.externals.loky import ProcessPoolExecutor

        self._executor = ProcessPoolExecutor(
            max_workers=1,
            timeout=IDLE_SECONDS,
            initializer=init_worker,
            initargs=(os.getpid(),),
            env=dict.fromkeys(THREAD_VARIABLES, "1"),
        )
        with _deaf_to_interrupts():
            self.ready = self.submit(os.getpid)

    def submit(self, function: Any, *arguments: Any) -> Future[Any]:
        self._used = time.monotonic()
        future: Future[Any] = self._executor.submit(function, *arguments)
        self._latest = future
        return future

    @property
    def usable(self) -> bool:
        fresh = time.monotonic() - self._used < IDLE_SECONDS - 5
        return fresh and not self._executor._flags.broken

    def kill(self) -> None:
        # loky's manager thread crashes if it is shut down before it has taken up a call.
        deadline = time.monotonic() + _TAKE_UP_SECONDS
        while not (self._latest.running() or self._latest.done()) and time.monotonic() < deadline:
            time.sleep(0.001)
        self._executor.shutdown(wait=False, kill_workers=True)


class Pool:
    def __init__(self) -> None:
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.RLock()
        self._hooked = self._closed = False

    @property
    def n_warm(self) -> int:
        with self._lock:
            return sum(worker.usable and worker.ready.done() for worker in self._idle)

    def affordable(self, job_bytes: int) -> int:
        """How many workers the CPUs and the free memory allow."""
        per_job = COPIES_IN_A_FIT * job_bytes
        if len(self._idle) >= cpu_count() and per_job < _EMPTY_WORKER_BYTES / 10:
            return cpu_count()
        room = free_memory() + len(self._idle) * _EMPTY_WORKER_BYTES
        return min(cpu_count(), int(0.8 * room / (_EMPTY_WORKER_BYTES + per_job)))

    def lease(self) -> Worker:
        with self._lock:
            if self._closed:
                raise RuntimeError("The interpreter is shutting down.")
            for stale in [worker for worker in self._idle if not worker.usable]:
                self._idle.remove(stale)
                stale.kill()
            self._idle.sort(key=lambda worker: worker.ready.done())
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
            if not self._hooked:
                # Runs before loky's own exit hook, which would wait for a fit to finish.
                threading._register_atexit(self._close)  # type: ignore[attr-defined]
                self._hooked = True
            return worker

    def release(self, worker: Worker, keep: int) -> None:
        """Take a worker back, and keep it warm if fewer than `keep` are idle."""
        with self._lock:
            self._busy.discard(worker)
            if len(self._idle) < keep and worker.usable and not self._closed:
                self._idle.append(worker)
            else:
                worker.kill()

    def warm_up(self, job_bytes: int = 0, most: int = 2) -> None:
        try:
            for worker in [self.lease() for _ in range(min(most, self.affordable(job_bytes)))]:
                self.release(worker, cpu_count())
        except Exception as error:  # Without workers, fits run in this process.
            log.debug("Workers could not start: %r", error)

    def clear(self) -> None:
        with self._lock:
            for worker in [*self._idle, *self._busy]:
                worker.kill()
            self._idle.clear()
            self._busy.clear()

    def _close(self) -> None:
        self._closed = True
        self.clear()


POOL = Pool()
