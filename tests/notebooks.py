"""Run the demo notebooks. `make notebooks` stores their static outputs."""

import nbformat
from nbclient import NotebookClient

from .helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def execute(notebook, folder):
    settings = {"store_widget_state": False, "record_timing": False, "timeout": 300}
    return NotebookClient(notebook, resources={"metadata": {"path": folder}}, **settings).execute()


def is_for_print(output):
    return {"text/html", "image/png"} <= output.get("data", {}).keys()


def keep_static_outputs(notebook):
    """A widget is dead in a file, and a progress bar or a second copy of a plot is clutter."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        outputs = cell.get("outputs", [])
        outputs[:] = [
            output
            for output in outputs
            if WIDGET not in output.get("data", {}) and "fit/s" not in output.get("text", "")
            if output.get("name") != "stderr" or output.text.strip()
        ]
        outputs[:] = [output for output in outputs if not is_for_print(output)]
        for output in outputs:
            output.get("data", {}).pop("text/latex", None)


if __name__ == "__main__":
    for path in NOTEBOOKS:
        notebook = execute(nbformat.read(path, 4), path.parent)
        keep_static_outputs(notebook)
        nbformat.write(notebook, path)
