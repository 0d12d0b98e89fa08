"""evaluate against scikit-learn at its best."""

import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.model_selection import KFold

from . import workloads
from .timing import race, row, span, table

ROWS = workloads.GOALS + workloads.OTHER_SHAPES


def cold_seconds(number, call):
    """The first two calls in a new process that has imported scikit-learn and made the data."""
    code = (
        f"from tests.benchmarks import engine, timing; work = engine.ROWS[{number}][2]();"
        f"print(*(timing.seconds(lambda: work.{call}) for _ in range(2)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return [float(word) for word in done.stdout.split()]


def with_cvmatrix(work):
    from cvmatrix import CVMatrix

    matrices = CVMatrix(scale_Y=False, ddof=0, copy=False)
    matrices.fit(work.X, work.y[:, None])
    scores = []
    for _, test in KFold(10, shuffle=True, random_state=0).split(work.X):
        (gram, moment), (mean, scale, y_mean, _) = matrices.training_XTX_XTY(test)
        slopes = np.linalg.solve(gram + np.eye(len(gram)), moment)
        predicted = ((work.X[test] - mean) @ (slopes / scale.T) + y_mean).ravel()
        scores.append(1 - np.mean((work.y[test] - predicted) ** 2) / work.y[test].var())
    return np.mean(scores)


def main(only=()):
    headers = ["scikit-learn", "Ours", "Ratio", "Goal", "Its first call", "Our first", "Our second"]
    table("The engine", "Workload", *headers)
    for number, (title, goal, make) in enumerate(ROWS):
        if only and str(number) not in only:
            continue
        work = make()
        np.testing.assert_allclose(work.ours(n_jobs=-1), work.theirs(-1), rtol=1e-6)
        times = race(
            {
                "serial": partial(work.theirs, 1),
                "parallel": partial(work.theirs, -1),
                "auto": work.ours,
            }
        )
        theirs, ours = min(times["serial"], times["parallel"]), times["auto"]
        its_first = min(cold_seconds(number, f"theirs({n_jobs})")[0] for n_jobs in (1, -1))
        others = map(span, (its_first, *cold_seconds(number, "ours()")))
        row(title, span(theirs), span(ours), f"{theirs / ours:,.1f}x", goal, *others)
    if only:
        return
    print()
    if find_spec("cvmatrix"):
        work = workloads.wide_ridge()
        np.testing.assert_allclose(with_cvmatrix(work), work.ours()[0])
        times = race({"ours": work.ours, "theirs": partial(with_cvmatrix, work)})
        print(f"Wide ridge: {span(times['ours'])}; cvmatrix {span(times['theirs'])}.")
