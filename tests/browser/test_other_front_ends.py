"""Smoke tests for Notebook 7 and Voila."""

import shutil

import pytest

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
        expect(page.locator(".kf-static")).to_be_hidden()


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
