"""Each place where fits can run, as options of `evaluate`."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

BACKENDS = ("here", "workers", "threads", "processes", "dask")
LOCAL = {"host": "127.0.0.1", "dashboard_address": None}


@contextmanager
def backend(name):
    if name in ("here", "workers"):
        yield {"n_jobs": 1 if name == "here" else 2}
    elif name == "threads":
        with ThreadPoolExecutor(2) as executor:
            yield {"executor": executor}
    elif name == "processes":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            yield {"executor": executor}
    else:
        from distributed import Client, LocalCluster

        with (
            LocalCluster(n_workers=1, threads_per_worker=2, **LOCAL) as cluster,
            Client(cluster) as client,
        ):
            yield {"executor": client}
