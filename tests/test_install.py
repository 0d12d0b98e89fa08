"""The built package holds all that it needs."""

import shutil
import subprocess
import sys

import pytest

from .helpers import ROOT

MAIN_JOB = """
import sys; sys.path.insert(0, sys.argv[1])
import kfold_jupyter as kj
assert kj.__file__.startswith(sys.argv[1])
for name, target in (("penguins", "species"), ("gapminder", "lifeExp")):
    print("<table" in kj.evaluate("linear", kj.load_example(name), target).to_html())
"""


@pytest.mark.slow
def test_a_wheel_built_from_the_sdist_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site"
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    assert (site / "kfold_jupyter" / "py.typed").exists()
    done = subprocess.run(
        [sys.executable, "-c", MAIN_JOB, site], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["True", "True"], done.stderr


def test_loading_the_extension_imports_no_slow_library():
    code = (
        "import sys, sklearn, IPython; known = set(sys.modules);"
        "IPython.InteractiveShell.instance().run_line_magic('load_ext', 'kfold_jupyter');"
        "print(*set(sys.modules) - known)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert "kfold_jupyter" in loaded
    slow = ("sklearn", "pandas", "matplotlib", "ipywidgets")
    assert not [name for name in loaded if name.startswith(slow)]
