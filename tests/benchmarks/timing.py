"""Time rivals side by side."""

import os
import platform
import statistics
import time
from importlib.metadata import version


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(contestants, budget=2.0):
    """Median seconds of each contestant. They take turns, so that drift hits all alike."""
    first = {name: seconds(work) for name, work in contestants.items()}
    times = {name: [] for name in contestants}
    for turn in range(15):
        for name, work in contestants.items():
            if first[name] > 4 * budget:
                times[name] = [first[name]]
            elif turn < 3 or sum(times[name]) < budget:
                time.sleep(0.15)  # Lets the last contestant's idle BLAS threads stop spinning.
                times[name].append(seconds(work))
    return {name: statistics.median(each) for name, each in times.items()}


def span(value):
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.1f} s"


def table(title, *headers):
    print(f"\n### {title}\n")
    row(*headers)
    row(*["---"] * len(headers))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def machine():
    packages = ", ".join(f"{n} {version(n)}" for n in ("scikit-learn", "numpy", "pandas"))
    return f"{os.cpu_count()} cores, Python {platform.python_version()}, {packages}"
