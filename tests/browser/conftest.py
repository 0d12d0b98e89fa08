import os
import shutil

import pytest

from .frontend import Server

CHROMIUM = os.environ.get("KFOLD_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def browser():
    if CHROMIUM is None:
        reason = "no Chromium on PATH; install it or set KFOLD_CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture(scope="session")
def lab_server(browser, tmp_path_factory):
    with Server("jupyterlab", tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1100, "height": 1500})
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


@pytest.fixture
def lab(lab_server, page):
    yield lambda *cells, **settings: lab_server.open(page, cells, **settings)
    lab_server.stop_kernels()
