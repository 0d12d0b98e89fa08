"""The panel, driven through its widgets without a browser."""

import gc
import html
import os
import threading
import tracemalloc
import weakref

import ipywidgets as w
import numpy as np
import pandas as pd
import psutil
import pytest
import sklearn
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import kfold_jupyter as kj
from kfold_jupyter.notebook.panel import presenter, session

from .helpers import Witness, new_fits, pids, scaled, until

X, y = np.arange(40.0)[:, None], np.arange(40.0) ** 1.1


def parts(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        if child.layout.display != "none":
            yield from parts(child)


def control(panel, label):
    next(p for p in parts(panel) if getattr(p, "description", "") == "More").value = True
    return next(p for p in parts(panel) if getattr(p, "description", "") == label)


def text_of(panel):
    return html.unescape(" ".join(p.value for p in parts(panel) if isinstance(p, w.HTML)))


def open_tab(panel, place):
    tabs = next(p for p in parts(panel) if isinstance(p, w.Tab))
    tabs.selected_index = place
    panel.wait()
    return text_of(tabs.children[place])


def live_panels():
    return [each for each in gc.get_objects() if type(each) is kj.Panel and each.comm]


@pytest.fixture(autouse=True)
def _close_panels():
    yield
    for panel in live_panels():
        panel.close()


def assert_like(panel, models, *data, **options):
    expected = kj.evaluate(models, *data, cache=False, **options)
    pd.testing.assert_frame_equal(panel.wait().summary, expected.summary)


def test_traits_and_controls_agree_and_drive_the_result(penguins):
    panel = kj.panel("linear", penguins, "species", k=5)
    slider = next(p for p in parts(panel) if isinstance(p, w.IntSlider))
    assert (panel.k, panel.metric, panel.models, slider.step) == (5, "accuracy", ("linear",), 1)
    slider.value = 3
    control(panel, "Metric").value = "f1"
    control(panel, "knn").value = True
    assert (panel.k, panel.metric, panel.models) == (3, "f1", ("linear", "knn"))
    assert_like(panel, ["linear", "knn"], penguins, "species", k=3, metric="f1")
    assert "stratified 3-fold" in text_of(panel)
    panel.k, panel.models = "loo", ["lda"]
    assert_like(panel, "lda", penguins, "species", k="loo", metric="f1")
    assert panel.result is panel.wait()
    assert (control(panel, "leave one out").value, control(panel, "knn").value) == (True, False)


def test_the_controls_under_more(penguins):
    panel = kj.panel("tree", penguins, "sex", metric="recall")
    for label, value in {
        "Repeats": 2,
        "Seed": 5,
        "Groups": "year",
        "Positive class": "male",
        "Drop": ["island"],
    }.items():
        control(panel, label).value = value
    options = {"repeats": 2, "seed": 5, "groups": "year", "positive": "male", "drop": "island"}
    assert_like(panel, "tree", penguins, "sex", metric="recall", **options)
    assert panel.k == 3


def test_only_what_suits_the_task_is_offered(penguins):
    panel = kj.panel("tree", penguins, "species", metric="f1")
    control(panel, "Target").value = "body_mass_g"
    assert panel.wait().summary.metric[0] == "r2"
    assert [name for _, name in control(panel, "Metric").options] == [
        "r2",
        "rmse",
        "mse",
        "mae",
        "mape",
        "rmsle",
        "wape",
        "bias",
    ]
    assert "lda" not in [getattr(part, "description", "") for part in parts(panel)]


def test_only_what_changed_is_fitted(tmp_path):
    log = tmp_path / "log"
    panel = kj.panel({"mine": Witness(log)}, X, y, k=3)
    for trait, value, fits in [
        ("metric", "mae", 3),
        ("models", ["mine", "tree"], 3),
        ("k", 4, 7),
        ("k", 3, 7),
    ]:
        setattr(panel, trait, value)
        assert panel.wait().complete
        assert len(pids(log)) == fits
    assert os.getpid() not in pids(log)[3:]


def test_a_changed_global_is_not_answered_from_memory():
    level = {"value": 1.0}
    panel = kj.panel(lambda X, y, test: [level["value"]] * len(test), X, y, k=3)
    panel.k = 4
    panel.wait()
    level["value"], panel.k = 2.0, 3
    assert panel.wait().predictions.y_pred.iloc[0] == 2


def test_an_impossible_choice_is_explained_and_the_result_stays(penguins):
    panel = kj.panel("tree", penguins, "species", k=5)
    good = panel.result
    control(panel, "Groups").value = "island"
    with pytest.raises(kj.InputError):
        panel.wait()
    assert "k=5 is more than the 3 groups" in text_of(panel)
    assert panel.result is good
    panel.k = 2
    assert len(panel.wait().splits) == 2
    assert "more than" not in text_of(panel)


def slow_unless_three_folds(log):
    def model(X_train, y_train, X_test):
        if len(X_test) == 10 and X_test.min() >= 20:
            Witness(log, 600).fit(X_train, y_train)
        return X_test[:, 0]

    return model


def test_a_newer_change_cancels_the_older(tmp_path):
    panel = kj.panel(slow_unless_three_folds(tmp_path / "log"), X, y, k=3, shuffle=False)
    panel.k = 4
    until(lambda: pids(tmp_path / "log"))
    panel.k = 2
    assert len(panel.wait().splits) == 2
    until(lambda: not any(map(psutil.pid_exists, pids(tmp_path / "log"))))
    assert len(panel.result.splits) == 2


def test_folds_appear_without_a_verdict_and_stop_keeps_them(tmp_path):
    panel = kj.panel(slow_unless_three_folds(tmp_path / "log"), X, y, k=3, shuffle=False)
    panel.k = 4
    until(lambda: "Partial figures from 2 of 4 fits" in text_of(panel))
    control(panel, "Stop").click()
    result = panel.wait()
    assert (result.complete, result.best, result.summary.folds[0]) == (False, None, 2)
    assert "Stopped" in text_of(panel)


def test_run_carries_on_without_the_cache(tmp_path):
    def model(X_train, y_train, X_test):
        Witness(tmp_path / "log").fit(X_train, y_train)
        until(lambda: len(X_test) > 10 or X_test.min() < 20 or (tmp_path / "go").exists())
        return X_test[:, 0]

    panel = kj.panel(model, X, y, k=2, shuffle=False, cache=False, n_jobs=2)
    panel.k = 4
    until(lambda: "2 of 4 fits" in text_of(panel))
    control(panel, "Stop").click()
    assert not panel.wait().complete
    (tmp_path / "log").unlink()
    (tmp_path / "go").touch()
    control(panel, "Run").click()
    assert panel.wait().complete
    assert len(pids(tmp_path / "log")) == 2


def test_a_long_change_waits_for_run(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "ASK_FIRST_SECONDS", 0.05 / os.cpu_count())
    panel = kj.panel(Witness(tmp_path / "log", 0.05), X, y, k=2)
    panel.k = 6
    until(lambda: "Press Run" in text_of(panel))
    assert "6 fits" in text_of(panel)
    assert len(pids(tmp_path / "log")) == 2
    control(panel, "Run").click()
    until(lambda: len(panel.result.splits) == 6 and panel.result.complete)


def test_one_click_applies_a_fix(gapminder):
    panel = kj.panel("ridge", gapminder, "lifeExp", k=4)
    control(panel, "Apply fix").click()
    assert_like(panel, "ridge", gapminder, "lifeExp", k=4, groups="country")
    assert control(panel, "Groups").value == "country"


def test_tabs_are_drawn_when_opened_and_follow_the_result(penguins):
    panel = kj.panel("linear", penguins, "species", k=3)
    assert text_of(panel).count("<img") == 1
    assert open_tab(panel, 2).count("<img") == 4
    assert "Use k = 10" in open_tab(panel, 3)
    assert "3-fold" in open_tab(panel, 1)
    panel.k = 4
    assert "4-fold" in open_tab(panel, 1)
    assert "n_splits=4" in open_tab(panel, 4)


@pytest.mark.parametrize(
    ("cell", "models"),
    [
        (
            "%%kfold penguins sex --no-stratify\n"
            "[DecisionTreeClassifier(max_depth=d) for d in (1, 2)]",
            ["DecisionTree(max_depth=2)", "knn"],
        ),
        ("%%kfold penguins year --model tree\nRidge()", ["tree"]),
        ("%kfold penguins sex --weights w --metric accuracy mcc", ["lda"]),
        ("%%kfold iris target --allow w\ny_pred = [w[0] - 1] * len(X_test)", ["training code"]),
        ("X = penguins\nkj.panel({'a': Ridge(3)}, X, 'year', drop='sex')", ["a", "knn"]),
    ],
)
def test_the_code_tab_reproduces_the_settings(shell, cell, models):
    shell.run("w = np.arange(1, 345)")
    shell.run(cell)
    (panel,) = live_panels()
    panel.k, panel.models, control(panel, "Seed").value = 3, models, 2
    panel.metric = "mae" if "year" in cell else "f1"
    code = open_tab(panel, 4).split("<pre")[1].partition(">")[2].partition("</pre>")[0]
    line, _, body = code.removeprefix("%%kfold ").partition("\n")
    pd.testing.assert_frame_equal(shell.kfold(line, body).summary, panel.wait().summary)


def test_the_bare_magic_offers_frames_and_examples(shell):
    shell.run("%kfold")
    (panel,) = live_panels()
    offered = [name for name, _ in control(panel, "Data").options]
    assert offered[:3] == ["penguins", "cars", "iris"]
    assert "gapminder" in offered
    panel.models = ["tree"]
    control(panel, "Data").value = "cars"
    control(panel, "Target").value = "bmi"
    assert_like(panel, "tree", shell.names["cars"], "bmi")
    control(panel, "Data").value = "wine"
    assert_like(panel, "tree", kj.load_example("wine"), "target")


def test_later_runs_use_the_snapshot(iris):
    rows, labels = iris[0].copy(), iris[1].copy()
    panel = kj.panel("tree", rows, labels)
    rows[:], labels[:] = 0, 0
    control(panel, "Seed").value = 1
    assert_like(panel, "tree", *iris, seed=1)


def test_rerunning_a_cell_releases_its_panel(shell):
    def widgets():
        return sum(
            isinstance(each, w.Widget) and bool(each.comm)
            for each in gc.get_objects()
            if isinstance(type(each), type(w.Widget))
        )

    shell.run("%kfold iris target --model tree")
    table, count = weakref.ref(live_panels()[0]._settings.table), widgets()
    shell.run("%kfold iris target --model tree")
    gc.collect()
    assert table() is None
    assert (len(live_panels()), widgets()) == (1, count)


@pytest.mark.slow
def test_two_hundred_changes_leave_memory_flat(iris):
    panel = kj.panel([scaled(LogisticRegression()), DecisionTreeClassifier()], *iris)

    def after(changes):
        for step in range(changes):
            panel.k, panel.metric = 2 + step % 4, ("f1", "mcc")[step % 2]
            if step % 5 == 0:
                panel.wait()
        panel.wait()
        gc.collect()
        made = sum(issubclass(type(each), w.Widget) for each in gc.get_objects())
        return tracemalloc.get_traced_memory()[0], made

    after(20)
    tracemalloc.start()
    try:
        early, late = after(10), after(200)
    finally:
        tracemalloc.stop()
    assert late[1] == early[1]
    assert late[0] - early[0] < 2 * 2**20
    until(lambda: threading.active_count() < 15)


def test_without_threads_changes_run_in_the_callback(iris, monkeypatch):
    from kfold_jupyter.notebook.panel import runner

    for module in (runner, session, presenter):
        monkeypatch.setattr(module, "HAS_THREADS", False)
    panel = kj.panel("tree", *iris, k=2)
    panel.k = 3
    assert (len(panel.result.splits), new_fits(panel.result)) == (3, 3)


def test_background_runs_keep_the_scikit_learn_configuration(penguins):
    by_name = FunctionTransformer(lambda frame: frame[["year"]])
    model = make_pipeline(SimpleImputer(), by_name, DecisionTreeClassifier())
    with sklearn.config_context(transform_output="pandas"):
        panel = kj.panel([model, "linear"], penguins.drop(columns=["island", "sex"]), "species")
    panel.k = 3
    assert panel.wait().failures.empty
