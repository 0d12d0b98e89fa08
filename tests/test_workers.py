"""Our worker processes, and the user's executors."""

import importlib
import itertools
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
import sklearn
from distributed import Client, LocalCluster
from sklearn.datasets import make_classification
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_info

import kfold_jupyter as kj
from kfold_jupyter.common.machine import cpu_count
from kfold_jupyter.engine.backends import pool, workers
from kfold_jupyter.engine.backends.choice import backend_for
from kfold_jupyter.engine.sharing import Sharing
from kfold_jupyter.engine.tasks import Task
from kfold_jupyter.problem.options import Options
from kfold_jupyter.problem.problem import build_problem

from .differential.backends import BACKENDS, LOCAL, backend
from .helpers import ROOT, Witness, pids, predicted, scaled, until

X, y = np.arange(40.0)[:, None], np.arange(40.0) ** 1.1
needs_two_cpus = pytest.mark.skipif(cpu_count() < 2, reason="one CPU gets no workers")


def mixed_models():
    lock = threading.Lock()

    def unpicklable(X, y, test):
        with lock:
            return np.full(len(test), y.median())

    return {
        "catalog": "tree",
        "closure": lambda X, y, t: t.year * 0 + y.mean(),
        "locked": unpicklable,
    }


def assert_same_as_here(gapminder, **options):
    here, there = (
        kj.evaluate(mixed_models(), gapminder, "lifeExp", k=3, cache=False, **each)
        for each in ({"n_jobs": 1}, options)
    )
    assert there.failures.empty
    pd.testing.assert_frame_equal(there.predictions, here.predictions)


def test_workers_give_the_same_answers(gapminder):
    assert_same_as_here(gapminder, n_jobs=2)


@pytest.mark.parametrize("kind", ["threads", "processes", "loky"])
def test_executors_give_the_same_answers(gapminder, kind):
    executor = {
        "threads": lambda: ThreadPoolExecutor(2),
        "processes": lambda: ProcessPoolExecutor(2, multiprocessing.get_context("spawn")),
        "loky": lambda: joblib.externals.loky.ProcessPoolExecutor(2),
    }[kind]()
    with executor:
        assert_same_as_here(gapminder, executor=executor)
        result = kj.evaluate("ridge", gapminder, "lifeExp", executor=executor)
    assert pickle.loads(pickle.dumps(result)).complete
    assert result.refit().predict(gapminder.head(1)).shape == (1,)


@needs_two_cpus
def test_quick_work_stays_and_slow_work_moves(tmp_path):
    kj.evaluate(Witness(tmp_path / "warm"), X, y, n_jobs=-1)
    kj.evaluate(Witness(tmp_path / "quick"), X, y)
    kj.evaluate(Witness(tmp_path / "slow", 0.25), X, y)
    assert set(pids(tmp_path / "quick")) == {os.getpid()}
    assert len(pids(tmp_path / "slow")) == 10
    assert set(pids(tmp_path / "slow")) & set(pids(tmp_path / "warm"))


@needs_two_cpus
def test_no_fit_is_lost_as_workers_take_over(monkeypatch):
    kj.evaluate("tree", X, y, n_jobs=2, cache=False)
    start = threading.Thread.start

    def slow_start(thread):
        start(thread)
        time.sleep(0.01 * (threading.current_thread() is not threading.main_thread()))

    monkeypatch.setattr(threading.Thread, "start", slow_start)
    monkeypatch.setattr(workers, "_HANDOVER_SECONDS", 1e-4)
    for k in [2, 3, 4] * 30:
        assert kj.evaluate("tree", X, y, k=k, cache=False).complete


def test_workers_get_the_configuration_and_few_threads():
    def look(X, y, test):
        threads = max(pool["num_threads"] for pool in threadpool_info())
        assert max(threads, joblib.cpu_count()) <= max(1, cpus // 2)
        return np.full(len(test), sklearn.get_config()["working_memory"])

    cpus = cpu_count()
    with sklearn.config_context(working_memory=77):
        assert set(predicted(kj.evaluate(look, X, y, n_jobs=2))) == {77}
    assert joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)) == [1, 2]


def test_a_dying_worker_costs_only_its_own_fold():
    def crash_on_row_zero(rows):
        if len(rows) < 20 and rows.min() < 0:
            psutil.Process().kill()
        return rows

    models = {
        "crashes": make_pipeline(MinMaxScaler(), FunctionTransformer(crash_on_row_zero), Lasso()),
        "shares": make_pipeline(MinMaxScaler(), Lasso()),
    }
    result = kj.evaluate(models, X, y, k=4, shuffle=False, n_jobs=2)
    assert result.failures[["model", "fold"]].to_numpy().tolist() == [["crashes", 1]]
    assert "died" in result.failures.error[0]
    assert (result.best, result.complete) == ("shares", True)


def test_warm_workers_follow_an_edited_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    file = tmp_path / "edited_models.py"
    text = "LEVEL = {}\ndef model(X, y, test):\n    return [LEVEL] * len(test)\n"
    file.write_text(text.format(1))
    module = importlib.import_module("edited_models")

    def level():
        return set(predicted(kj.evaluate(module.model, X, y, n_jobs=2)))

    assert level() == {1}
    file.write_text(text.format(22))
    assert level() == {1}
    importlib.reload(module)
    assert level() == {22}
    module.LEVEL = 3
    assert level() == {3}


@pytest.mark.parametrize("place", ["workers", "processes"])
def test_a_module_imported_inside_a_function_is_the_kernels(tmp_path, monkeypatch, place):
    package = tmp_path / f"knobs_{place}"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "level.py").write_text("LEVEL = 1\n")
    (package / "lookup.py").write_text(
        "def get():\n    from . import level\n    return level.LEVEL\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    level = importlib.import_module(f"{package.name}.level")
    get = importlib.import_module(f"{package.name}.lookup").get
    scope = {}
    exec(
        f"def model(X, y, t):\n from {package.name}.level import LEVEL\n return [LEVEL] * len(t)",
        scope,
    )
    with backend(place) as options:
        for level.LEVEL in (2, 3):
            for model in (scope["model"], lambda X, y, t: [get()] * len(t)):
                assert set(predicted(kj.evaluate(model, X, y, k=2, **options))) == {level.LEVEL}


@pytest.mark.parametrize("place", BACKENDS)
def test_seeds_and_warnings_reach_every_place(place):
    pythons = place != "dask"  # A Dask worker draws from Python's generator itself.

    def dice(X, y, test):
        warnings.warn("loaded dice", stacklevel=1)
        first = np.random.rand(len(test))
        time.sleep(0.02)  # Lets another thread's fit in.
        return first + np.random.rand(len(test)) + pythons * random.random()

    np.random.seed(7)
    random.seed(7)
    expected = np.random.rand(10) + np.random.rand(10) + pythons * random.random()
    models = {"dice": dice, "rushed": Lasso(1e-9, max_iter=1, tol=0)}
    state, filters = np.random.get_state()[1:3], list(warnings.filters)
    with backend(place) as options:
        result = kj.evaluate(models, X ** [1, 2], y, k=4, seed=7, shuffle=False, **options)
    np.testing.assert_array_equal(predicted(result, "dice"), np.tile(expected, 4))
    assert "dice warned in 4 fits: UserWarning: loaded dice" in repr(result)
    assert "rushed warned in 4 fits: ConvergenceWarning" in repr(result)
    if place == "threads":
        assert repr(np.random.get_state()[1:3]) == repr(state)
        assert warnings.filters == filters


def test_code_that_draws_nothing_runs_in_threads_side_by_side():
    pair = threading.Barrier(2, timeout=30)
    calls = itertools.count()

    def model(X, y, test):
        if next(calls) in (2, 3):
            pair.wait()
        return test[:, 0]

    with ThreadPoolExecutor(2) as executor:
        assert kj.evaluate(model, X, y, k=6, executor=executor).failures.empty


@pytest.mark.parametrize("place", BACKENDS)
def test_a_backend_takes_and_drops_tasks_as_it_runs(place):
    with backend(place) as given:
        problem = build_problem("tree", X, y, Options(k=8, **given))
        tasks = [Task(problem.splits.fold(number), (0,)) for number in range(8)]
        running = backend_for(Sharing(problem, {}).job([0]), problem.options, background=False)
        done = []
        with closing(running):
            for batch in (tasks[:2], tasks[2:]):
                running.submit(batch)
                running.cancel(lambda task: task.fold.number == 7)
                while running.busy:
                    done += running.poll()
    assert sorted(outcome.folds for outcome in done) == list(range(7))
    for outcome in done:
        train, test = problem.splits.train(outcome.folds), problem.splits.test(outcome.folds)
        expected = DecisionTreeRegressor(random_state=0).fit(X[train], y[train]).predict(X[test])
        np.testing.assert_array_equal(outcome.prediction.values, expected)


@pytest.mark.slow
def test_an_adaptive_cluster_is_waited_for():
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **LOCAL) as cluster,
        Client(cluster) as client,
    ):
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert kj.evaluate("tree", X, y, k=3, executor=client).failures.empty


@pytest.mark.parametrize("has_proc", [True, False])
def test_no_copy_of_the_data_outlives_a_kernel_killed_as_workers_start(tmp_path, has_proc):
    code = f"""
import os, kfold_jupyter as kj
from kfold_jupyter.engine.backends import pool
os.access = os.access if {has_proc} else lambda *_: False
pool.POOL.lease = lambda: os._exit(9)
kj.evaluate("tree", kj.load_example("iris"), "target", n_jobs=2)
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 9
    until(lambda: not list(tmp_path.glob("kfold-*")), 20)


SCRIPT = """
import signal, sys, time, pathlib, numpy as np, kfold_jupyter as kj
from tests.helpers import Witness
signal.signal(signal.SIGINT, signal.default_int_handler)
folder = pathlib.Path(sys.argv[1])
X, y = np.arange(40.0)[:, None], np.arange(40.0)
def stalls(X, y, test):
    if test.min() >= 20:
        Witness(folder / "log", 600).fit(X, y)
    return test[:, 0]
try:
    kj.evaluate(stalls, X, y, k=4, shuffle=False, n_jobs=int(sys.argv[2]))
except KeyboardInterrupt as interrupt:
    result = interrupt.result
    print(result.complete, result.best, result.summary.folds[0], repr(result).split(".")[0])
"""


def stalled_script(tmp_path, n_jobs):
    command = [sys.executable, "-c", SCRIPT, tmp_path, str(n_jobs)]
    script = subprocess.Popen(
        command,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    until(lambda: len(pids(tmp_path / "log")) == n_jobs)
    return script, psutil.Process(script.pid).children(recursive=True)


def assert_all_end(processes, folder):
    until(lambda: not any(p.is_running() and p.status() != "zombie" for p in processes), 20)
    assert not list(folder.glob("kfold-*"))


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_keeps_the_finished_folds(tmp_path, n_jobs):
    script, children = stalled_script(tmp_path, n_jobs)
    os.killpg(script.pid, signal.SIGINT)
    output = script.communicate(timeout=30)[0]
    assert output == "False None 2 Partial figures from 2 of 4 fits\n"
    assert_all_end(children, tmp_path)


@pytest.mark.slow
def test_no_worker_outlives_a_killed_parent(tmp_path):
    script, children = stalled_script(tmp_path, 2)
    script.kill()
    script.wait()
    assert len(children) >= 2
    assert_all_end(children, tmp_path)


def test_a_network_that_swallows_the_interrupt_gives_no_score(iris, monkeypatch):
    from sklearn.neural_network import MLPClassifier

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupted)
    with pytest.raises(KeyboardInterrupt) as caught:
        kj.evaluate("mlp", *iris, n_jobs=1)
    assert caught.value.result.summary.folds[0] == 0


@pytest.mark.slow
def test_dask_survives_a_lost_worker(gapminder, tmp_path, monkeypatch):
    def dies_once(X, y, test):
        if 20 in test and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            psutil.Process().kill()
        return test[:, 0]

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as cluster,
        Client(cluster) as client,
    ):
        scattered, scatter = [], client.scatter
        monkeypatch.setattr(
            client, "scatter", lambda *a, **k: scattered.append(1) or scatter(*a, **k)
        )
        assert_same_as_here(gapminder, executor=client)
        assert len(scattered) == 1
        result = kj.evaluate(dies_once, X, y, executor=client)
        assert pickle.loads(pickle.dumps(kj.evaluate("tree", X, y, executor=client))).complete
    assert (tmp_path / "died").exists()
    assert result.failures.empty
    assert list(predicted(result)) == list(X[:, 0])


def test_a_first_call_on_a_large_array_uses_threads_and_no_process(monkeypatch):
    X, y = make_classification(60_000, 20, random_state=0)
    pool.POOL.clear()
    monkeypatch.setattr(pool.POOL, "lease", None)
    before, model = threading.active_count(), scaled(LogisticRegression(max_iter=2))
    result, alone = (kj.evaluate(model, X, y, cache=False, n_jobs=n) for n in ("auto", 1))
    assert result.predictions.equals(alone.predictions)
    assert result.findings.equals(alone.findings)
    assert "warned in 10 fits" in repr(result)
    assert threading.active_count() <= before


@needs_two_cpus
def test_a_middling_call_warms_a_worker_for_the_next(tmp_path, diabetes):
    pool.POOL.clear()
    model = Witness(tmp_path / "log", 0.06)
    kj.evaluate(model, *diabetes)
    until(lambda: pool.POOL.n_warm)
    (tmp_path / "log").unlink()
    kj.evaluate(model, *diabetes)
    assert len(set(pids(tmp_path / "log"))) > 1
