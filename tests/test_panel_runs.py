"""Stopping, carrying on, and keeping the cell as it ran."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kfold_jupyter as kj

from .helpers import Witness, folds_of, pids, predicted, until
from .panels import code_of, control, text_of, the_panel

pytestmark = pytest.mark.usefixtures("close_panels")
X, y = np.arange(40.0)[:, None], np.arange(40.0) ** 1.1


class Gated(Witness):
    """With four folds, the last two wait for a file."""

    def predict(self, X):
        until(lambda: len(X) > 10 or X.min() < 20 or self.log.with_name("go").exists())
        return super().predict(X)


def unpicklable(log):
    lock = threading.Lock()

    def model(X_train, y_train, X_test):
        with lock:
            return Gated(log).fit(X_train, y_train).predict(X_test)

    return model


def on_the_model(model, X, y):
    return -np.abs(model.predict(X) - y).mean()


CASES = {
    "scorer": (Gated, {"metric": on_the_model}),
    "no cache": (Gated, {"cache": False}),
    "in a thread": (unpicklable, {}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("then", ["stop and run", "run", "metric"])
def test_finished_folds_are_never_fitted_again(tmp_path, case, then):
    (make, options), log = CASES[case], tmp_path / "log"
    panel = kj.panel(make(log), X, y, k=2, shuffle=False, n_jobs=1, **options)
    log.unlink()
    panel.k = 4
    until(lambda: len(pids(log)) == 3)
    if then == "stop and run":
        control(panel, "Stop").click()
        assert "Stop" in text_of(panel)
    if then == "metric":
        panel.metric = "mae"
    else:
        control(panel, "Run").click()
    (tmp_path / "go").touch()
    assert panel.wait().complete
    # A worker's unfinished fit is lost with it.
    assert len(pids(log)) <= (4 if case == "in a thread" or then == "run" else 5)
    means = [np.delete(y, test).mean() for test in np.arange(40).reshape(4, 10)]
    assert_array_equal(predicted(panel.result), np.repeat(means, 10))
    assert then != "metric" or panel.result.summary.metric[0] == "mae"


def test_stopping_shows_until_the_fit_ends(tmp_path):
    panel = kj.panel(unpicklable(tmp_path / "log"), X, y, k=2, shuffle=False)
    panel.k = 4
    until(lambda: len(pids(tmp_path / "log")) == 5)
    control(panel, "Stop").click()
    assert "Stopping…" in text_of(panel)
    (tmp_path / "go").touch()
    assert panel.wait().summary.folds[0] == 3
    assert "Stopping…" not in text_of(panel)


def test_stop_before_the_first_fold_keeps_the_last_report(tmp_path):
    def model(X_train, y_train, X_test):
        seconds = 600 * (len(X_test) < 20)
        return Witness(tmp_path / "log", seconds).fit(X_train, y_train).predict(X_test)

    panel = kj.panel(model, X, y, k=2)
    before, panel.k = panel.result, 4
    until(lambda: len(pids(tmp_path / "log")) > 2)
    control(panel, "Stop").click()
    until(lambda: "Stopped before the first fold" in text_of(panel))
    assert panel.result is before
    assert "2-fold" in text_of(panel)


NOISY = """%%kfold cars target -k 4 --n-jobs 1
def noisy(X, y, test):
    import os
    if os.path.exists(flag) and test.index[0] == third:
        os.remove(flag)
        raise KeyboardInterrupt
    return level + np.random.normal(size=len(test))
noisy"""


@pytest.mark.parametrize("later_cell", ["", "level = 100"])
def test_run_after_an_interrupt_gives_an_uninterrupted_runs_numbers(shell, tmp_path, later_cell):
    first = kj.evaluate("ridge", shell.names["cars"], "target", k=4).splits[2][1][0]
    shell.names.update(flag=str(tmp_path / "flag"), third=first, level=0)
    whole = shell.kfold(*NOISY.removeprefix("%%kfold ").split("\n", 1))
    (tmp_path / "flag").touch()
    assert isinstance(shell.attempt(NOISY), KeyboardInterrupt)
    shell.run(later_cell)
    np.random.seed(5)
    control(the_panel(), "Run").click()
    assert_array_equal(predicted(the_panel().wait()), predicted(whole))
    assert np.random.random() == np.random.RandomState(5).random()


OWN = {
    "function": "def f(X, y, test):\n    return np.full(len(test), level + sum(more))\nf",
    "helper": "def g(): return level + sum(more)\nlambda X, y, test: np.full(len(test), g())",
    "step": (
        "from sklearn.preprocessing import FunctionTransformer as F\n"
        "make_pipeline(F(lambda X: X * (level + sum(more))), Ridge())"
    ),
    "class": (
        "class Mine(Ridge):\n"
        "    def predict(self, X): return super().predict(X) + level + sum(more)\nMine()"
    ),
    "unpicklable": (
        "import threading; lock = threading.Lock()\n"
        "lambda X, y, test: np.full(len(test), level + sum(more) + lock.locked())"
    ),
    "training code": "y_pred = np.full(len(X_test), level + sum(more))",
}


@pytest.mark.parametrize("body", OWN)
@pytest.mark.parametrize("later_cell", ["level = 50", "more.append(50)", "del level"])
def test_a_later_cell_does_not_change_the_model(shell, body, later_cell):
    shell.run("level, more = 2.0, [1.0]")
    expected = shell.kfold("cars target -k 4", OWN[body])
    shell.run(f"%%kfold cars target -k 3\n{OWN[body]}")
    shell.run(later_cell)
    the_panel().k = 4
    assert_array_equal(folds_of(the_panel().wait()), folds_of(expected))
    if body not in ("unpicklable", "training code"):
        assert "may not give the same scores" in code_of(the_panel())[0][0]
