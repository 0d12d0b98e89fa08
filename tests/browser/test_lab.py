"""The panel in a real JupyterLab."""

import re
import subprocess
import sys

import psutil
import pytest

from ..helpers import pids, until
from ..shell import MAIN_JOB, SETUP
from .frontend import expect, open_tab, slide

pytestmark = pytest.mark.browser

STALLS = """\
%%kfold rows y -k {k} --no-shuffle --n-jobs 2 -o result
import os, time
def stalls(X_train, y_train, X_test):
    if len(X_test) == 10 and X_test.x.min() >= 20:
        print(os.getpid(), file=open({log!r}, "a"), flush=True)
        time.sleep(600)
    return X_test.x
stalls"""
ROWS = SETUP + "\nrows = pd.DataFrame({'x': np.arange(40.0), 'y': np.arange(40.0) ** 1.1})"


def test_slider_metric_and_model(lab):
    notebook = lab(SETUP, MAIN_JOB)
    notebook.run(0, 1)
    panel = notebook.panel()
    expect(panel).to_contain_text("LogisticRegression leads with F1")
    expect(notebook.page.locator(".kf-static")).to_be_hidden()
    handle = slide(panel, "ArrowRight")
    expect(panel).to_contain_text("stratified 6-fold")
    expect(handle).to_be_focused()
    panel.get_by_label("Metric").select_option("log loss")
    expect(panel).to_contain_text("leads with log loss")
    panel.get_by_label("knn").check()
    expect(panel.locator("table").first).to_contain_text("knn")
    expect(notebook.cell(1).locator(".jp-OutputArea-child:visible")).to_have_count(1)


def test_a_long_fit_leaves_the_notebook_free_and_stops(lab, tmp_path):
    log = tmp_path / "log"
    notebook = lab(ROWS, STALLS.format(k=3, log=str(log)), "print(6 * 7)")
    notebook.run(0, 1)
    panel = notebook.panel()
    expect(panel).to_contain_text("stalls has R²")
    slide(panel, "ArrowRight")
    expect(panel).to_contain_text("Partial figures from 2 of 4 fits")
    notebook.run(2)
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_have_text("42")
    panel.get_by_role("button", name="Stop").click()
    expect(panel).to_contain_text("Stopped")
    until(lambda: not any(map(psutil.pid_exists, pids(log))), 10)
    slide(panel, "ArrowRight")
    expect(panel).to_contain_text("5-fold")
    expect(panel).to_contain_text("stalls has R²")


def test_an_interrupt_keeps_the_finished_folds(lab, tmp_path):
    notebook = lab(ROWS, STALLS.format(k=4, log=str(tmp_path / "log")), "print(result.complete)")
    notebook.run(0, 1)
    expect(notebook.panel()).to_contain_text("Partial figures from 2 of 4 fits")
    notebook.command("notebook:interrupt-kernel")
    expect(notebook.cell(1)).to_contain_text("The finished folds are kept")
    notebook.run(2)
    expect(notebook.cell(2).locator(".jp-OutputArea")).to_have_text("False")
    slide(notebook.panel(), "ArrowLeft")
    expect(notebook.panel()).to_contain_text("stalls has R²")


def test_two_panels_are_independent_and_a_rerun_releases_one(lab):
    count = "import gc; print(sum(type(x) is kj.Panel and bool(x.comm) for x in gc.get_objects()))"
    notebook = lab(SETUP, MAIN_JOB, "kj.panel('ridge', penguins, 'body_mass_g', k=3)", count)
    notebook.run(0, 1, 2)
    expect(notebook.panel(1)).to_contain_text("3-fold")
    slide(notebook.panel(1), "ArrowRight")
    slide(notebook.panel(0), "ArrowRight")
    expect(notebook.panel(0)).to_contain_text("6-fold")
    expect(notebook.panel(1)).to_contain_text("4-fold")
    notebook.run(1, 2, 3)
    expect(notebook.cell(3).locator(".jp-OutputArea")).to_have_text("2")


def test_a_saved_notebook_shows_the_last_report(lab, lab_server, page):
    notebook = lab(SETUP, MAIN_JOB)
    notebook.run(0, 1)
    expect(notebook.panel()).to_contain_text("leads with F1")
    slide(notebook.panel(), "ArrowRight")
    expect(page.locator(".kf-static")).to_contain_text(re.compile("leads with F1.*6-fold", re.S))
    notebook.save()
    # Any edit outside Jupyter breaks the signature, which makes the copy untrusted.
    untrusted = notebook.path.with_name("untrusted.ipynb")
    untrusted.write_text(notebook.path.read_text().replace("import numpy", "import  numpy"))
    convert = [sys.executable, "-m", "nbconvert", "--to", "html", notebook.path]
    subprocess.run(convert, check=True, capture_output=True)
    page.goto("about:blank")
    lab_server.stop_kernels()
    page.route(re.compile("^https://"), lambda route: route.abort())
    for reopen in (
        lambda: lab_server.open(page, name=notebook.path.name),
        lambda: lab_server.open(page, name=untrusted.name),
        lambda: page.goto(notebook.path.with_suffix(".html").as_uri()),
    ):
        reopen()
        expect(page.locator(".kf-static").get_by_text("stratified 6-fold")).to_be_visible()
        expect(page.locator(".kf-static img")).to_be_visible()
        page.wait_for_timeout(1500)
        assert "model not found" not in page.inner_text("body")


def test_every_tab_fits_800_pixels_and_shows_names_as_typed(lab, page):
    page.set_viewport_size({"width": 800, "height": 1600})
    models = {"<b>x</b> $a_b$": "linear", "and a much longer name than most": "knn"}
    cell = f"%%kfold penguins species -k 3\n{models}"
    notebook = lab(SETUP, cell)
    notebook.command("filebrowser:activate")
    notebook.run(0, 1)
    panel = notebook.panel()
    expect(panel).to_contain_text("leads with")
    panel.get_by_role("button", name="More").click()
    tabs = {
        "Folds": "in each fold",
        "Errors": "predicted worst",
        "Choose k": "Use k",
        "Code": "%%kfold",
        "Scores": "95% interval",
    }
    for title, text in tabs.items():
        open_tab(panel, title)
        expect(panel).to_contain_text(text)
        too_wide = panel.evaluate(
            """root => [root.parentElement, root, ...root.querySelectorAll('div, pre')]
               .filter(e => e.scrollWidth > e.clientWidth + 1)
               .filter(e => getComputedStyle(e).overflowX != 'visible')
               .filter(e => e.firstElementChild?.tagName != 'TABLE')  // A wide table may scroll.
               .map(e => e.className)"""
        )
        assert too_wide == []
        # A plot is drawn for the room that it has, so its text keeps its size.
        page.wait_for_function(
            """[...document.querySelectorAll('.kf-live img.kf-ink')]
               .every(e => !e.offsetWidth || e.offsetWidth > 0.8 * e.getAttribute('width'))"""
        )
        assert panel.locator("img:not([alt]), img[alt='']:not([role])").count() == 0
    expect(panel.get_by_label("<b>x</b> $a_b$")).to_be_checked()
    assert panel.locator("mjx-container, b").count() == 0
    assert page.locator(".kf-static mjx-container, .kf-static b").count() == 0
