"""What differs on other systems, as far as it can be staged on this one."""

import os
import subprocess
import sys
import sysconfig

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import kfold_jupyter as kj
from kfold_jupyter.api import progress
from kfold_jupyter.common import machine

from .helpers import ROOT, Witness, folds_of, pids, predicted

X, y = np.arange(40.0)[:, None], np.arange(40.0) ** 1.1
TWICE = """
import numpy as np, kfold_jupyter as kj
X, y = np.arange(40.0)[:, None], np.arange(40.0)
for k in (2, 3):
    result = kj.evaluate(lambda X, y, test: test[:, 0], X, y, k=k, n_jobs=2, metric="mae")
print(result, result.choose_k([2]), len(result.failures))
"""


def run(code, python=sys.executable, **environment):
    done = subprocess.run(
        [python, "-c", code], cwd=ROOT, env=os.environ | environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_linked_prefix_as_in_homebrew(tmp_path):
    (tmp_path / "opt").symlink_to(sys.base_prefix)
    real = [sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")]
    setting = {"PYTHONHOME": str(tmp_path / "opt"), "PYTHONPATH": os.pathsep.join(real)}
    check = "from kfold_jupyter.engine.user_code import user_modules as u; assert 'json' not in u()"
    assert run(TWICE + check, **setting).endswith(b" 0\n")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_report_prints_in_any_encoding(encoding):
    code = TWICE.replace("n_jobs=2", "n_jobs=1").replace(
        "(lambda X, y, test: test[:, 0]", "({'\\u6a21': 'ridge'}"
    )
    assert b"lower is better" in run(code, PYTHONIOENCODING=encoding)


def test_without_psutil_the_fits_stay_here(monkeypatch, tmp_path):
    code = f"""
import os, sys
from tests.helpers import Witness, pids
import pathlib, numpy as np, kfold_jupyter as kj
sys.modules["psutil"] = None
log = pathlib.Path({str(tmp_path / "log")!r})
kj.evaluate(Witness(log), np.eye(9), np.arange(9.0), k=3, n_jobs=2)
print(set(pids(log)) == {{os.getpid()}})
"""
    assert run(code).strip() == b"True"
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert machine.free_memory() > 0


@pytest.mark.parametrize(
    ("entry", "folder", "file", "field"),
    [
        ("0::/a/b", "a", "memory.max", "anon"),
        ("0::/a/b", "a/b", "memory.max", "anon"),
        ("0::/elsewhere", "", "memory.max", "anon"),
        ("4:cpu,memory:/a/b", "memory/a", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_the_limit_of_any_enclosing_cgroup_counts(
    monkeypatch, tmp_path, entry, folder, file, field
):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    for path, text in {
        "own": entry,
        f"{folder}/{file}": "5000",
        f"{folder}/memory.stat": f"{field} 1200",
    }.items():
        (tmp_path / path.lstrip("/")).write_text(text)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert machine.free_memory() == 3800


def test_workers_limit_the_threads_of_accelerate():
    def threads(X, y, test):
        return [float(os.environ["VECLIB_MAXIMUM_THREADS"])] * len(test)

    assert set(predicted(kj.evaluate(threads, X, y, n_jobs=2))) == {
        max(1, machine.cpu_count() // 2)
    }


def test_workers_limit_the_threads_of_catboost():
    catboost = pytest.importorskip("catboost")
    model = catboost.CatBoostRegressor(5, verbose=0, allow_writing_files=False)

    def threads(model, X, y):
        return model.get_params().get("thread_count", 0)

    result = kj.evaluate(model, X, y, k=2, n_jobs=2, metric=["mae", threads])
    assert set(result.scores.query("metric == 'threads' and model != 'baseline'").score) == {
        max(1, machine.cpu_count() // 2)
    }
    assert list(folds_of(result)) == list(
        folds_of(kj.evaluate(model, X, y, k=2, n_jobs=1, metric="mae"))
    )
    assert "thread_count" not in model.get_params()


class OnGpu(Ridge):
    def __init__(self, log, device="cuda:0"):
        super().__init__()
        self.log, self.device = log, device

    def fit(self, X, y):
        Witness(self.log, 0.1).fit(X, y)
        return super().fit(X, y)


def test_gpu_models_fit_one_at_a_time(tmp_path):
    panel = kj.panel("ridge", X, y, k=2)  # This warms the workers.
    kj.evaluate(OnGpu(tmp_path / "a"), X, y)
    panel.close()
    assert set(pids(tmp_path / "a")) == {os.getpid()}
    panel = kj.panel(OnGpu(tmp_path / "b"), X, y, k=2)
    panel.k = 6
    panel.wait()
    panel.close()
    assert len(set(pids(tmp_path / "b")[2:])) == 1


def test_a_kernels_progress_bar_stays_off_the_red_stream(monkeypatch, capsys, diabetes):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    kj.evaluate("tree", *diabetes)
    printed = capsys.readouterr()
    assert ("fit/s" in printed.out, printed.err) == (True, "")
