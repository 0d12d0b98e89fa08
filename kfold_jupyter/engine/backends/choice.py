"""Decide where tasks run: in this process, on our workers or on the user's executor."""

from ...common.machine import cpu_count
from ...models.traits import uses_gpu
from ...problem.options import Options
from ..tasks import Job
from .executors import OnExecutor
from .in_process import InProcess, threads_alone
from .pool import POOL
from .protocol import Backend
from .threads import Threads, suits_threads
from .workers import Workers


def backend_for(job: Job, options: Options, background: bool) -> Backend:
    """`background` prefers workers, since a fit in a thread cannot be stopped."""
    n_jobs = options.n_jobs or 1
    if options.executor is not None:
        return OnExecutor(job, options.executor)
    if n_jobs == "auto" and any(uses_gpu(chain.final.estimator) for chain in job.chains.values()):
        return Workers(job, 1, starts_here=False) if background else InProcess(job, None)
    if n_jobs == 1 and background and job.generators.are_needed:
        return Workers(job, 1, starts_here=False)  # A thread would share them with the notebook.
    if n_jobs == 1 or (n_jobs == "auto" and cpu_count() == 1 and not background):
        return InProcess(job, threads_alone(job))
    if n_jobs == "auto" and not (background or POOL.n_warm) and suits_threads(job):
        return Threads(job, max(1, POOL.affordable(job.size)))
    size = n_jobs if isinstance(n_jobs, int) and n_jobs > 1 else None
    return Workers(job, size, starts_here=n_jobs == "auto" and not background)
