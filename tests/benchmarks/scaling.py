"""Growth with size, peak memory, and the cost of loading and of the checks."""

import subprocess
import sys
import threading
import time
import tracemalloc

import numpy as np
import pandas as pd
import psutil

import kfold_jupyter as kj

from ..data import rdata
from . import workloads
from .timing import row, seconds, span, table

GROWTH = [
    ("Five quick models", workloads.five_models, 5000),
    ("Scaled logistic regression, 20 columns", workloads.large_logistic, 100_000),
    ("12 ridge alphas", workloads.ridge_grid, 30_000),
    ("15 values of `n_neighbors`, 3 columns", lambda rows: workloads.neighbour_grid(rows, 3), 6000),
    ("Scaled ridge, 120 columns", workloads.wide_ridge, 100_000),
    ("Leave-one-out linear regression", workloads.leave_one_out, 10_000),
]
LOAD = """
import time, sklearn, IPython
shell = IPython.InteractiveShell.instance()
started = time.perf_counter()
shell.run_line_magic("load_ext", "kfold_jupyter")
print(time.perf_counter() - started)
"""


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth():
    table("Growth, in this process", "Workload", "Rows", "Time", "Peak memory", "Peak over data")
    for title, make, rows in GROWTH:
        for size in (rows, 10 * rows):
            work = make(size)
            data = pd.DataFrame(work.X).memory_usage(deep=True).sum()
            peak = peak_bytes(lambda work=work: work.ours(n_jobs=1))
            taken = seconds(lambda work=work: work.ours(n_jobs=1))
            row(title, f"{size:,}", span(taken), f"{peak / 1e6:,.0f} MB", f"{peak / data:.1f}x")


def flights(model):
    """Prints the seconds, and the peak resident memory of this process and its workers."""
    frame, peak = rdata("nycflights13", "flights"), [0]

    def watch():
        while True:
            family = [psutil.Process(), *psutil.Process().children(recursive=True)]
            peak[0] = max(peak[0], sum(each.memory_info().rss for each in family))
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    taken = seconds(lambda: kj.evaluate(model, frame, "arr_delay")._repr_html_())
    print(f"All flights with `{model}`: {span(taken)}, {peak[0] / 1e9:.1f} GB with its workers.")


def checks():
    rng = np.random.default_rng(0)
    large, signal = workloads.mixed(10**6)
    large = large.assign(y=signal, user=rng.integers(200_000, size=10**6))
    large["day"] = pd.to_datetime(rng.integers(2000, size=10**6), unit="D")
    for name, frame, target in [
        ("credit_data", rdata("modeldata", "credit_data"), "Status"),
        ("a million mixed rows", large, "y"),
    ]:
        result = kj.evaluate("ridge", frame, target, k=3)
        print(f"Findings on {name}: {span(seconds(lambda result=result: result.findings))}.")


def in_new_process(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.strip()


def main():
    growth()
    print()
    checks()
    for model in ("linear", "boosting"):
        print(in_new_process(f"from tests.benchmarks.scaling import flights; flights({model!r})"))
    print(f"`%load_ext kfold_jupyter`: {span(float(in_new_process(LOAD)))}.")
