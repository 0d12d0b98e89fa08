"""Smoke tests for Notebook 7 and Voila."""

import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import LatexExporter

from ..helpers import ROOT
from ..shell import MAIN_JOB, SETUP
from .frontend import Notebook, Server, expect, slide, write_notebook

pytestmark = pytest.mark.browser


def test_notebook_7(page, tmp_path):
    write_notebook(tmp_path / "a.ipynb", [SETUP, MAIN_JOB])
    with Server("notebook", tmp_path) as server:
        page.goto(server.url("notebooks/a.ipynb"))
        Notebook(page, tmp_path / "a.ipynb").run(0, 1)
        panel = page.locator(".kf-live")
        expect(panel).to_contain_text("leads with F1")
        slide(panel, "ArrowRight")
        expect(panel).to_contain_text("6-fold")
        panel.get_by_label("Metric").press("x")
        expect(panel).to_be_visible()
        expect(page.locator(".kf-static")).to_be_hidden()


def executed(folder):
    write_notebook(folder / "a.ipynb", [SETUP, "%kfold gapminder lifeExp --model ridge"])
    return NotebookClient(nbformat.read(folder / "a.ipynb", 4)).execute()


def test_a_pdfs_source_has_the_verdict_the_findings_and_the_plot(tmp_path):
    text, resources = LatexExporter().from_notebook_node(executed(tmp_path))
    for words in (r"\textbf{ridge has R$^2$", "--groups country", r"\begin{tabular}"):
        assert words.replace("--", "-{}-") in text
    assert len(resources["outputs"]) == 1


def test_the_saved_copy_is_open_and_hides_beside_a_live_widget_on_any_page(page, tmp_path):
    """As on GitHub, and as in VS Code, whose outputs have none of JupyterLab's classes."""
    notebook = executed(tmp_path)
    saved = notebook.cells[1].outputs[1].data["text/html"]
    widgets = next(iter(notebook.metadata.widgets.values()))["state"].values()
    states = [widget["state"] for widget in widgets]
    classes = next(s["_dom_classes"] for s in states if "kf-live" in s.get("_dom_classes", ()))
    inside = "".join(s["value"] for s in states if "<img" in str(s.get("value")))
    page.set_content(saved)
    expect(page.get_by_text("ridge has")).to_be_visible()
    page.set_content(
        f'<body class="vscode-dark"><div class="{" ".join(classes)}">{inside}</div>{saved}'
    )
    expect(page.locator(".kf-static")).to_be_hidden()
    expect(page.locator(".kf-live img.kf-ink")).to_have_css("filter", "none")
    # A widget that is drawn from saved state, as in nbconvert's HTML, has no kernel.
    page.locator(".kf-live").evaluate("e => e.classList.add('jupyter-widgets-disconnected')")
    expect(page.locator(".kf-static")).to_be_visible()
    expect(page.locator(".kf-live")).to_be_hidden()


def test_voila_serves_the_app(page, tmp_path):
    shutil.copy(ROOT / "notebooks" / "app.ipynb", tmp_path)
    with Server("voila", tmp_path) as server:
        page.set_viewport_size({"width": 375, "height": 800})
        page.goto(server.url("voila/render/app.ipynb"))
        panel = page.locator(".kf-live")
        expect(panel).to_contain_text("344 rows")
        panel.get_by_label("Data").select_option("wine")
        expect(panel).to_contain_text("178 rows")
        assert page.title() == "Cross-validation"
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert panel.bounding_box()["width"] > 320
        page.wait_for_timeout(1000)
        expect(panel.locator(".kf-unsaved")).to_be_hidden()
        expect(page.locator(".kf-static")).to_be_hidden()
