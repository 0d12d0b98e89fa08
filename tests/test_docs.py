"""The manual's examples run, its links lead somewhere, and its lists are whole."""

import re

import pytest

import kfold_jupyter as kj
from kfold_jupyter.findings.finding import CODES
from kfold_jupyter.metrics.named import METRICS
from kfold_jupyter.models.catalog import CATALOG
from kfold_jupyter.notebook.magic.flags import flag
from kfold_jupyter.problem.options import DEFAULTS
from kfold_jupyter.views.plots.kinds import KINDS

from .helpers import ROOT
from .shell import fresh_shell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with fresh_shell(setup="") as shell:
        for cell in re.findall(r"```python\n(.*?)```", read(page), re.S):
            assert shell.attempt(cell) is None, cell
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", read(page)):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize(
    ("page", "names"),
    [
        (
            "api.md",
            [*DEFAULTS, *METRICS, *CATALOG, *KINDS, *(n for n in dir(kj.Result) if n[0] != "_")],
        ),
        ("magic-and-panel.md", [flag(name).lstrip("-") for name in DEFAULTS]),
        ("findings.md", CODES),
    ],
)
def test_the_reference_is_complete(page, names):
    text = read(f"docs/{page}")
    assert [name for name in names if not re.search(rf"`(-|--|--no-)?{name}\b", text)] == []
