"""Fits that outlive the kernel."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV

import kfold_jupyter as kj
from kfold_jupyter.engine import disk_store
from kfold_jupyter.engine.store import SHARED

from .helpers import ROOT, new_fits, until

SCRIPT = """
import sys, kfold_jupyter as kj
from tests.helpers import new_fits
models = ["linear", "tree", "mlp"]
result = kj.evaluate(models, kj.load_example("penguins"), "sex", cache=sys.argv[1], n_jobs=1)
print(new_fits(result), result.summary.score.tolist())
"""


def run(folder, X, y, models="tree", **options):
    SHARED.clear()
    return kj.evaluate(models, X, y, **{"k": 4, "cache": folder, "n_jobs": 1, **options})


@pytest.mark.slow
def test_after_a_kill_only_what_is_missing_is_fitted(tmp_path, penguins):
    def start(hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        command = [sys.executable, "-c", SCRIPT, tmp_path]
        return subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
        )

    with start("1") as first:
        until(lambda: len(list(tmp_path.glob("*.npz"))) > 6)
        first.kill()
    kept = len(list(tmp_path.glob("*.npz")))
    scores = kj.evaluate(["linear", "tree", "mlp"], penguins, "sex").summary.score.tolist()
    assert kept < 30
    assert start("2").communicate()[0].strip() == f"{30 - kept} {scores}"
    assert start("3").communicate()[0].strip() == f"0 {scores}"


def test_a_stored_run_is_the_same_result(tmp_path, penguins):
    models = [
        "svm",
        LogisticRegression(max_iter=2),
        GridSearchCV(LogisticRegression(), {"C": np.array([1e-4, 1])}),
    ]
    first, second = (
        run(tmp_path / "new" / "folder", penguins, "species", models) for _ in range(2)
    )
    assert (new_fits(first), new_fits(second)) == (12, 0)
    for table in ("predictions", "scores", "tuning", "findings"):
        pd.testing.assert_frame_equal(getattr(first, table), getattr(second, table))


def test_any_change_is_fitted_anew(tmp_path, diabetes, monkeypatch):
    X, y = diabetes
    run(tmp_path, X, y)
    other_X, other_y = X.copy(), y.copy()
    other_X[7, 2] += 1e-9
    other_y[7] += 1
    changed = [
        run(tmp_path, other_X, y),
        run(tmp_path, X, other_y),
        run(tmp_path, X, y, seed=1, cv=run(tmp_path, X, y).splits, k=None),
        run(tmp_path, X, y, weights=np.arange(1, 443)),
        run(tmp_path, X, y, drop=[0]),
    ]
    monkeypatch.setattr(np, "__version__", "9.9")
    assert [new_fits(each) for each in [*changed, run(tmp_path, X, y)]] == [4] * 6


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_or_foreign_entry_is_refitted(tmp_path, diabetes, seed):
    expected, rng = run(tmp_path, *diabetes), np.random.default_rng(seed)
    one, other, *_ = sorted(tmp_path.iterdir())
    content = bytearray(one.read_bytes())
    if seed == 0:
        content = other.read_bytes()
    elif seed == 1:
        np.savez(one, facts=np.array([{"pickled": 1}]))
        content = one.read_bytes()
    elif seed % 2:
        del content[rng.integers(len(content)) :]
    else:
        content[-rng.integers(300, 1000)] ^= 0xFF
    one.write_bytes(content)
    again = run(tmp_path, *diabetes)
    assert (new_fits(again), new_fits(run(tmp_path, *diabetes))) == (1, 0)
    pd.testing.assert_frame_equal(again.predictions, expected.predictions)


def test_the_bound_holds_and_only_our_files_go(tmp_path, diabetes, monkeypatch):
    monkeypatch.setattr(disk_store, "MOST_BYTES", 40_000)
    theirs = [tmp_path / name for name in ("notes.npz", "kfold-mine.npz")]
    for path in theirs:
        path.write_bytes(bytes(50_000))
    for seed in range(12):
        run(tmp_path, *diabetes, seed=seed)
    assert all(path.exists() for path in theirs)
    assert 20_000 < sum(p.stat().st_size for p in tmp_path.iterdir() if p not in theirs) <= 40_000
    assert new_fits(run(tmp_path, *diabetes, seed=11)) == 0


def test_a_full_disk_costs_the_cache_and_not_the_run(tmp_path, diabetes, monkeypatch):
    def full(file, **_):
        file.write(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    result = run(tmp_path, *diabetes)
    assert result.complete
    assert "No space left" in repr(result)
    assert not list(tmp_path.iterdir())


def test_writers_at_once_leave_whole_files(tmp_path, diabetes):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: run(tmp_path, *diabetes), range(8)))
    assert all(each.predictions.equals(results[0].predictions) for each in results)
    assert (len(list(tmp_path.iterdir())), new_fits(run(tmp_path, *diabetes))) == (4, 0)


def test_fits_from_memory_reach_a_folder_that_is_named_later(shell, tmp_path):
    shell.kfold("cars target -k 3 --model tree")
    shell.names["folder"] = tmp_path
    assert new_fits(shell.kfold("cars target -k 3 --model tree --cache folder")) == 0
    assert len(list(tmp_path.iterdir())) == 3


def test_own_code_is_named_and_not_stored(tmp_path, diabetes):
    result = run(tmp_path, *diabetes, {"mine": lambda X, y, test: Ridge().fit(X, y).predict(test)})
    assert "your own code: mine" in repr(result)
    (tmp_path / "file").touch()
    assert len(list(tmp_path.iterdir())) == 1
    with pytest.raises(kj.InputError, match="is a file"):
        run(tmp_path / "file", *diabetes)
