"""What only the page can do to a panel: reloads, restarts, keys, clicks and files."""

import time

import psutil
import pytest

import kfold_jupyter as kj

from ..helpers import pids, until
from ..shell import MAIN_JOB, SETUP
from .frontend import expect, slide
from .test_lab import ROWS, STALLS

pytestmark = pytest.mark.browser
LEAKS = "df = cars.assign(a=cars.target * 2, b=cars.target * 3)"


def started(lab, *cells, text="leads with"):
    notebook = lab(*cells)
    notebook.run(0, 1)
    expect(notebook.panel()).to_contain_text(text)
    return notebook, notebook.panel()


def test_after_a_reload_the_panel_says_that_its_report_is_not_saved(lab, page):
    notebook, panel = started(lab, SETUP, MAIN_JOB, "")
    slide(panel, "ArrowRight")
    expect(page.locator(".kf-static")).to_contain_text("6-fold")
    notice = panel.locator(".kf-unsaved")
    page.wait_for_timeout(1000)
    expect(notice).to_be_hidden()
    assert "6-fold" in notebook.saved_text()
    notebook = notebook.reload()
    expect(panel).to_contain_text("6-fold")
    expect(notice).to_be_hidden()
    slide(panel, "ArrowRight")
    expect(notice).to_be_visible()
    expect(notice).to_contain_text("-k 7")
    notebook.cell(2).locator(".cm-content").fill(notice.locator("pre").inner_text())
    notebook.run(2)
    expect(page.locator(".kf-static").nth(1)).to_contain_text("leads with F1")
    assert "7-fold" in notebook.saved_text()


def test_after_a_restart_the_saved_report_shows_with_a_hint(lab, page):
    notebook, panel = started(lab, SETUP, MAIN_JOB)
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(panel).to_be_hidden()
    expect(page.locator(".kf-static").get_by_text("leads with F1")).to_be_visible()
    expect(notebook.cell(1).get_by_text("Run the cell")).to_be_visible()


def test_letters_reach_a_list_and_k_can_be_typed(lab, page):
    _, panel = started(lab, SETUP, MAIN_JOB)
    panel.get_by_label("Metric").focus()
    page.keyboard.type("b")
    expect(panel).to_contain_text("leads with Brier")
    page.keyboard.type("xdd")
    panel.locator(".kf-k input").fill("25")
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("25-fold")
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(2)


def test_a_double_click_applies_one_fix_and_download_follows(lab, page):
    _, panel = started(lab, f"{SETUP}\n{LEAKS}", "%kfold df target --model ridge", text="ridge has")
    panel.get_by_role("button", name="Apply fix").first.hover()
    page.mouse.down()
    page.mouse.up()
    expect(panel).to_contain_text("11 features")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    for _ in range(2):
        with page.expect_download() as download:
            panel.get_by_role("button", name="Download").click()
        assert "11 features" in download.value.path().read_text("utf-8")
    expect(panel.locator(".kf-chip:visible")).to_have_count(1)


def stalled(lab, log, *later):
    notebook, panel = started(lab, ROWS, STALLS.format(k=3, log=str(log)), *later, text="has R²")
    slide(panel, "ArrowRight")
    until(lambda: pids(log))
    return notebook, panel


def test_deleting_the_cell_stops_its_run(lab, tmp_path):
    notebook, _ = stalled(lab, tmp_path / "log")
    notebook.command("notebook:delete-cell")
    until(lambda: not any(map(psutil.pid_exists, pids(tmp_path / "log"))), 20)


def test_stop_says_why_it_may_wait_for_another_cell(lab, tmp_path):
    waits = f"import os, time\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.1)"
    notebook, panel = stalled(lab, tmp_path / "log", waits)
    notebook.run(2)
    expect(panel).to_contain_text("Stop may have to wait")
    panel.get_by_role("button", name="Stop").click()
    time.sleep(1)
    (tmp_path / "go").touch()
    expect(panel).to_contain_text("Stopped")


def test_a_file_is_uploaded_and_a_large_one_is_refused_in_the_page(lab, page, tmp_path):
    _, panel = started(lab, SETUP, "%kfold --model tree", text="Choose the target")
    (tmp_path / "big.csv").write_bytes(b"1,2\n" * 5_000_000)
    kj.load_example("wine").to_csv(tmp_path / "mine.csv", sep=";", index=False)
    for name, message in [("big.csv", "over the limit"), ("mine.csv", "Separator to semicolon")]:
        with page.expect_file_chooser() as chooser:
            panel.get_by_role("button", name="Upload").click()
        chooser.value.set_files(tmp_path / name)
        expect(panel.get_by_text(message)).to_be_visible()
    expect(panel.get_by_text("over the limit")).to_be_hidden()
    panel.get_by_label("Separator").select_option("semicolon")
    panel.get_by_label("Target").select_option("target")
    expect(panel).to_contain_text("target in mine.csv")
