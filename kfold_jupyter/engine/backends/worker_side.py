"""What runs inside one of our worker processes."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from ...common.isolation import limiting_threads
from ...models.introspect import is_a, parts_of
from ...models.traits import CATBOOST
from ..fit import run_task
from ..outcome import Outcome
from ..tasks import Job, Task
from ..user_code import user_modules
from .job_file import JobFile

_COMMON_MODULES = ("compose", "ensemble", "impute", "linear_model", "neighbors")
_opened: list[tuple[JobFile, Job]] = []


@dataclass(frozen=True)
class Setting:
    """The parts of the kernel's state that a fit may rely on."""

    job_file: JobFile
    path: list[str]
    folder: str
    environment: dict[str, str]
    threads: int


def init_worker(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # Jupyter interrupts the whole process group, and stopping is the kernel's decision.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    # Output written below Python would land in whichever cell is running.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    # loky takes a large job for a memory leak, and would restart the worker in mid-run.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    for name in _COMMON_MODULES:
        import_module(f"sklearn.{name}")
    gc.freeze()


def _exit_with(parent: int) -> None:
    import psutil

    with suppress(psutil.Error):
        kernel = psutil.Process(parent)
        while os.getppid() == parent and kernel.is_running():
            time.sleep(0.2)
    os._exit(1)


def work(setting: Setting, tasks: list[Task]) -> list[Outcome]:
    if not _opened or _opened[0][0].token != setting.job_file.token:
        forget()
        sys.path[:] = setting.path
        os.chdir(setting.folder)
        os.environ.update(setting.environment)
        _opened.append((setting.job_file, setting.job_file.open()))
        _limit_catboost(_opened[0][1], setting.threads)
    with limiting_threads(setting.threads), _opened[0][1].generators.for_library():
        return [outcome for task in tasks for outcome in run_task(_opened[0][1], task)]


def _limit_catboost(job: Job, threads: int) -> None:
    """It has a thread pool of its own, which takes every CPU unless it is told otherwise."""
    for chain in job.chains.values() if "catboost" in sys.modules else ():
        for part in parts_of(chain.final.estimator):
            if (
                is_a(part, CATBOOST)
                and not part.is_fitted()
                and "thread_count" not in part.get_params()
            ):
                part.set_params(thread_count=threads)


def forget() -> None:
    """Drop the job, and any user module that it imported, which may change before the next."""
    if _opened and not _opened[0][1].library_only:
        for name in user_modules():
            del sys.modules[name]
    _opened.clear()
    if sys.platform == "win32":
        gc.collect()  # The job's file stays for as long as anything maps it.
