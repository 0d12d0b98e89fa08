"""The panel, driven through its widgets without a browser."""

import base64
import gc
import os
import re
import threading
import tracemalloc
import weakref

import ipywidgets as w
import numpy as np
import pandas as pd
import psutil
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import kfold_jupyter as kj
from kfold_jupyter.notebook.panel import presenter, screen, session

from .helpers import Witness, new_fits, pids, scaled, until
from .panels import (
    CHOOSE_K,
    CODE,
    ERRORS,
    FOLDS,
    assert_like,
    control,
    labels_of,
    live_panels,
    open_tab,
    parts,
    text_of,
    the_panel,
)

X, y = np.arange(40.0)[:, None], np.arange(40.0) ** 1.1


pytestmark = pytest.mark.usefixtures("close_panels")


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
        "Drop": "island",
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
    assert "lda" not in labels_of(panel)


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
    assert open_tab(panel, ERRORS).count("<img") == 3
    assert "Use k = 10" in open_tab(panel, CHOOSE_K)
    assert "3-fold" in open_tab(panel, FOLDS)
    panel.k = 4
    assert "4-fold" in open_tab(panel, FOLDS)
    assert "n_splits=4" in open_tab(panel, CODE)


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
    table, count = weakref.ref(live_panels()[0]._editor.settings.table), widgets()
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


def test_every_report_names_its_table_and_target(shell):
    shell.run("%kfold penguins species --model tree")
    control(the_panel(), "Target").value = "island"
    assert "island in penguins" in repr(the_panel().wait())
    shell.run("r = kj.evaluate('tree', penguins, 'sex'); p = kj.panel('tree', cars, 'bmi')")
    assert "sex in penguins" in shell.names["r"].to_html()
    assert "bmi in cars" in text_of(shell.names["p"])


@pytest.mark.parametrize(
    ("cell", "aside", "left"),
    [
        ("%kfold penguins species --model lda tree", "lda", "tree"),
        ("%kfold penguins species --model naive_bayes", "naive_bayes", "linear"),
        ("%%kfold penguins sex --model knn\nLogisticRegression()", "LogisticRegression", "knn"),
        ("%%kfold penguins sex --model knn --skip m\nm = LogisticRegression()", None, "knn"),
    ],
)
@pytest.mark.parametrize("target", ["bill_length_mm", "flipper_length_mm"])
def test_a_numeric_target_sets_classifiers_aside(shell, penguins, cell, aside, left, target):
    shell.run(cell)
    panel = the_panel()
    first, ticked = control(panel, "Target").value, panel.models
    control(panel, "Target").value = target
    assert_like(panel, left, penguins, target, task="regression")
    assert not aside or f"this regression target: {aside}." in text_of(panel)
    panel.models = [left, "lda"]
    assert_like(panel, left, penguins, target, task="regression")
    control(panel, "Target").value = first
    assert set(panel.wait().summary.model) >= set(ticked)
    assert "Set aside" not in text_of(panel)


def test_the_task_control_reads_ratings_either_way(penguins):
    panel = kj.panel("tree", penguins, "year")
    assert control(panel, "Task").value == "classification"
    for task in ("regression", "classification"):
        control(panel, "Task").value = task
        assert_like(panel, "tree", penguins, "year", task=task)


def test_a_metric_outlives_a_change_of_target_where_it_suits(shell, penguins):
    shell.run("%kfold --metric f1 --model tree")
    panel = the_panel()
    for target, metric in [("sex", "f1"), ("body_mass_g", "r2"), ("island", "f1")]:
        control(panel, "Target").value = target
        assert_like(panel, "tree", penguins, target, metric=metric)


def test_the_picker_survives_an_empty_frame_and_takes_the_mended_one(shell):
    shell.run(
        "del penguins, cars; good = iris; del iris; nothing = good[:0]; iris = good; del good"
    )
    shell.run("%kfold --model tree")
    panel = the_panel()
    assert control(panel, "Data").value == "iris"
    control(panel, "Data").value = "nothing"
    assert "is empty" in text_of(panel)
    shell.run("nothing = iris.assign(target=1)")
    control(panel, "Run").click()
    control(panel, "Target").value = "target"
    until(lambda: "is constant" in text_of(panel))
    shell.run("nothing['target'] = iris.target")
    control(panel, "Run").click()
    assert_like(panel, "tree", shell.names["iris"], "target")


def test_a_corrected_error_clears_before_the_run_ends(tmp_path):
    panel = kj.panel(slow_unless_three_folds(tmp_path / "log"), X, y, k=3, shuffle=False)
    panel.k = 41
    until(lambda: "k=41" in text_of(panel))
    panel.k = 4
    assert "k=41" not in text_of(panel)


def test_a_k_past_the_sliders_end_can_be_typed(penguins):
    panel = kj.panel("tree", penguins, "species")
    next(part for part in parts(panel) if type(part) is w.IntText).value = 50
    assert len(panel.wait().splits) == control(panel, "k").value == 50


def test_a_dropped_column_comes_back_with_one_click(penguins):
    panel = kj.panel("tree", penguins, "species", drop="year")
    control(panel, "Drop").value = "island"
    assert_like(panel, "tree", penguins, "species", drop=["year", "island"])
    control(panel, "dropped: year").click()
    assert_like(panel, "tree", penguins, "species", drop="island")


def leaky_table(n_leaks):
    rng = np.random.default_rng(0)
    target = rng.normal(size=300)
    leaks = {f"leak{n}": target * (n + 2) for n in range(n_leaks)}
    return pd.DataFrame(
        {"a": rng.normal(size=300), "b": rng.normal(size=300), **leaks, "y": target}
    )


def test_every_fixable_finding_has_its_button():
    panel = kj.panel("tree", leaky_table(5), "y")
    fixable = panel.result.findings.fix.str.startswith("--").sum()
    assert labels_of(panel).count("Apply fix") == fixable > 3


@pytest.mark.parametrize("others", [{}, {"tree": "tree"}])
def test_a_fix_that_breaks_a_pipeline_says_so_and_can_be_undone(others):
    picks = make_column_transformer(("passthrough", ["a", "leak0"]))
    panel = kj.panel({"mine": make_pipeline(picks, Ridge()), **others}, leaky_table(1), "y")
    before = panel.result.summary
    control(panel, "Apply fix").click()
    until(lambda: "The fix --drop leak0 broke" in text_of(panel))
    control(panel, "Undo fix").click()
    pd.testing.assert_frame_equal(panel.wait().summary, before)
    assert "broke" not in text_of(panel)


def test_time_keeps_the_metric(gapminder):
    panel = kj.panel("ridge", gapminder, "lifeExp", k=4)
    control(panel, "Time").value = "year"
    assert_like(panel, "ridge", gapminder, "lifeExp", k=4, time="year", metric="r2")


def test_choose_k_marks_its_advice_and_applies_it(rng):
    rows, labels = rng.normal(size=(400, 3)), np.arange(400) < 7
    panel = kj.panel("tree", rows, labels, k=3)
    assert re.search(r">7\s*<span[^>]*>advised", open_tab(panel, CHOOSE_K))
    control(panel, "Apply k = 7").click()
    assert len(panel.wait().splits) == 7
    assert "Apply k = 7" not in labels_of(panel)


def test_choose_k_is_marked_stale_and_counts_all_its_fits(tmp_path, monkeypatch):
    totals = []
    monkeypatch.setattr(screen.Screen, "show_progress", lambda _, *told: totals.append(told[:2]))

    def model(X_train, y_train, X_test):
        until(lambda: "a" in X_train or len(X_test) != 20 or (tmp_path / "go").exists())
        return np.zeros(len(X_test))

    panel = kj.panel(model, pd.DataFrame({"a": X[:, 0], "b": y, "c": -y}), "b", k=4)
    assert "Use k" in open_tab(panel, CHOOSE_K)
    done, total = totals[-1]
    assert total == 5 * (2 + 3 + 5 + 10 + 20) + 40 + 10 + 10 * 4
    assert total - 40 <= done <= total
    control(panel, "Target").value = "a"
    until(lambda: "a ·" in text_of(panel))
    assert "For earlier settings" in text_of(panel)
    (tmp_path / "go").touch()
    assert "For earlier settings" not in open_tab(panel, CHOOSE_K)


def test_the_errors_tab_writes_counts_labels_and_years_in_full(rng):
    kinds = [
        f"{how} {what}" for how in ("Somewhat", "Very") for what in ("satisfied", "dissatisfied")
    ]
    codes = np.arange(6000) % 4
    table = pd.DataFrame(
        {"x": codes + 0.2 * rng.normal(size=6000), "year": 2008.0, "y": np.array(kinds)[codes]},
        index=np.arange(6000) + 70_000,
    )
    panel = kj.panel("lda", table, "y", k=2)
    text, found = open_tab(panel, ERRORS), panel.result.predictions.query("model == 'lda'")
    assert all(f">{n:,}<" in text for n in confusion_matrix(found.y_true, found.y_pred).ravel())
    assert all(f">{kind}<" in text for kind in kinds)
    assert ">2008<" in text
    assert f">{panel.result.worst_rows(1).index[0]}<" in text


def test_download_gives_the_report_on_show(penguins):
    panel = kj.panel("tree", penguins, "species")
    control(panel, "Drop").value = "year"
    result = panel.wait()
    control(panel, "Download").click()
    encoded = re.search(r"text/html;base64,([^\"]+)", text_of(panel))[1]
    assert base64.b64decode(encoded).decode() == result.to_html()


def test_fixes_are_undone_one_by_one_and_other_changes_stay():
    panel = kj.panel("tree", table := leaky_table(2), "y")
    for _ in range(2):
        control(panel, "Apply fix").click()
        panel.wait()
    panel.k = 3
    for _ in range(2):
        control(panel, "Undo fix").click()
    assert_like(panel, "tree", table, "y", k=3)
    assert "Undo fix" not in labels_of(panel)


def test_folds_that_cannot_be_reshuffled_end_the_repeats(gapminder):
    panel = kj.panel("ridge", gapminder, "lifeExp", k=3, repeats=2, metric="mae", drop="pop")
    control(panel, "Time").value = "year"
    control(panel, "Target").value = "pop"
    assert_like(panel, "ridge", gapminder, "pop", k=3, time="year", metric="mae")
    assert "dropped: pop" not in labels_of(panel)
