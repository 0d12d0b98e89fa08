"""The demo notebooks, and the magic in kernels without a browser."""

import nbformat
import papermill
import pytest

from .browser.frontend import write_notebook
from .notebooks import NOTEBOOKS, WIDGET, execute
from .shell import MAIN_JOB, SETUP

pytestmark = pytest.mark.slow


def shown(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [output.data for output in outputs if "data" in output]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_demo_runs_and_is_stored_with_its_outputs(path, tmp_path):
    stored = nbformat.read(path, 4)
    assert "widgets" not in stored.metadata
    assert not any(WIDGET in data for data in shown(stored))
    assert any("<img" in data.get("text/html", "") for data in shown(stored))
    ran = execute(stored, tmp_path)
    assert not any("Partial figures" in data["text/plain"] for data in shown(ran))
    for cell in ran.cells:
        errors = [output.ename for output in cell.get("outputs", []) if "ename" in output]
        assert errors == ["InputError"] * ("raises-exception" in cell.metadata.get("tags", []))


def test_papermill_gets_complete_results_and_stops_at_bad_input(tmp_path):
    cells = [SETUP, MAIN_JOB, "assert result.complete", "%kfold penguins nothing", "print(1)"]
    write_notebook(tmp_path / "in.ipynb", cells)
    with pytest.raises(papermill.PapermillExecutionError, match="'nothing' is not a column"):
        papermill.execute_notebook(
            tmp_path / "in.ipynb", tmp_path / "out.ipynb", progress_bar=False
        )
    ran = nbformat.read(tmp_path / "out.ipynb", 4)
    assert "LogisticRegression leads with F1" in shown(ran)[-2]["text/html"]
    assert not ran.cells[-1].outputs
