"""A pasted cell predicts what it does when run plainly on each fold, or it is refused."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from sklearn import model_selection
from sklearn.utils import _safe_indexing

import kfold_jupyter as kj

from ..helpers import folds_of, predicted, score_of
from ..shell import fresh_shell
from .pasted import CELLS, DIABETES, NOTEBOOK, PLAIN, RIDGE, SPLIT
from .refused import REFUSED


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with fresh_shell(NOTEBOOK) as shell:
        yield shell


def plainly(names, cell, train, test):
    """Run the cell as ordinary Python, in which only the first split is this fold's."""
    real, calls = model_selection.train_test_split, []

    def split(*arrays, **settings):
        calls.append(1)
        sides = (_safe_indexing(array, rows) for array in arrays for rows in (train, test))
        return real(*arrays, **settings) if len(calls) > 1 else list(sides)

    scope = {k: v.copy() if hasattr(v, "iloc") else v for k, v in names.items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model_selection, "train_test_split", split)
        exec(cell.body.replace("%time ", ""), scope := scope | {"train_test_split": split})
    return eval(cell.predicts, scope), eval(cell.proba or "None", scope)


def assert_as_plain_loop(notebook, cell):
    if "torch" in cell.body:
        pytest.importorskip("torch")
    result = notebook.kfold(f"{cell.line} -k 3 --n-jobs 1", cell.body)
    assert result.failures.empty
    assert not pyplot.get_fignums()
    table = result.predictions
    for fold, (train, test) in enumerate(result.splits, 1):
        expected, proba = plainly(notebook.names, cell, train, test)
        expected = expected if isinstance(expected, dict) else {"training code": expected}
        assert set(table.model) == {*expected, "baseline"}
        for name, values in expected.items():
            ours = table[(table.model == name) & (table.fold == fold)]
            assert ours.y_pred.tolist() == pytest.approx(np.asarray(values).tolist())
            if proba is not None:
                assert_allclose(ours.filter(like="proba_"), proba, atol=1e-6)


@pytest.mark.parametrize("name", CELLS)
def test_a_pasted_cell_equals_a_plain_loop(notebook, name):
    assert_as_plain_loop(notebook, CELLS[name])


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_line_and_its_remedy_works(notebook, name):
    line, body, message, mended = REFUSED[name]
    with pytest.raises(kj.InputError, match=message):
        notebook.kfold(f"{line} -k 3", body)
    assert_as_plain_loop(notebook, mended)


@pytest.mark.parametrize("name", [n for n, cell in CELLS.items() if cell.line == "df target"])
def test_shuffling_held_out_targets_never_changes_their_predictions(notebook, name):
    rng, df = np.random.default_rng(len(name)), notebook.names["df"]
    test = np.sort(rng.choice(len(df), 90, replace=False))
    notebook.names["cv"] = [(np.setdiff1d(range(len(df)), test), test)]
    before = notebook.kfold("df target --cv cv", CELLS[name].body).predictions
    df.loc[test, "target"] = rng.permutation(df.target[test].to_numpy())
    after = notebook.kfold("df target --cv cv", CELLS[name].body).predictions
    models = set(before.model) - {"baseline"}
    assert all(
        after.y_pred[after.model == m].equals(before.y_pred[before.model == m]) for m in models
    )


def test_no_held_out_target_is_anywhere_in_the_cell(notebook):
    notebook.run("seen = []\ndef spy(value): seen.append(np.array(value, dtype=object).ravel())")
    notebook.run("df['target'] = 1000 + np.arange(442.0) ** 1.5")
    body = "spy(df.target)\ntrain, test = train_test_split(df)\nspy(test)\ny_pred = test.bmi"
    result = notebook.kfold("df target -k 2 --n-jobs 1 --allow seen spy", body)
    for (_, test), seen in zip(result.splits, np.split(np.arange(-4, 0), 2), strict=True):
        numbers = {
            v for place in seen for v in notebook.names["seen"][place] if isinstance(v, float)
        }
        assert numbers.isdisjoint(notebook.names["df"].target[test])


def test_nothing_is_saved_or_changed(notebook, tmp_path):
    before = notebook.names["df"].copy()
    (tmp_path / "model.pkl").write_text("mine")
    body = (
        CELLS["derived columns"].body
        + "\nimport pickle\nwith open('model.pkl', 'wb') as f:\n    pickle.dump(reg, f)"
        + "\na.to_csv('a.csv')"
    )
    notebook.kfold("df target", body)
    assert notebook.names["df"].equals(before)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["picked columns", "formula on a whole frame", "a dict", "texts"])
def test_workers_pickles_and_the_refit_agree(notebook, name):
    cell = CELLS[name]
    here, there = (notebook.kfold(f"{cell.line} -k 3 --n-jobs {n}", cell.body) for n in (1, 2))
    loaded = pickle.loads(pickle.dumps(there))
    assert loaded.summary.equals(here.summary)
    table = notebook.names[cell.line.split()[0]]
    rows = np.arange(len(table))
    expected = plainly(notebook.names, cell, rows, rows[:5])[0]
    expected = expected[here.best] if isinstance(expected, dict) else expected
    assert_allclose(loaded.refit().predict(table[:5]), expected)


def test_the_studies_work_on_a_pasted_cell(notebook):
    result = notebook.kfold(
        "df target -k 3", 'X, y = df[["bmi", "sex"]], df.target\n' + PLAIN.body.partition("\n")[2]
    )
    same = kj.evaluate(
        notebook.names["Ridge"](), notebook.names["df"][["sex", "bmi", "target"]], "target", k=3
    )
    assert "2 features" in repr(result)
    for study in (
        lambda r: r.importance(2),
        lambda r: r.permutation_test(3),
        lambda r: r.learning_curve(),
    ):
        ours, theirs = (study(each).table.select_dtypes("number") for each in (result, same))
        assert_allclose(ours, theirs, atol=1e-9)


def test_fold_groups_and_time_are_there(notebook):
    notebook.run("df['who'], df['day'] = df.index % 40, pd.to_datetime(df.index, unit='D')")
    body = """train, test = train_test_split(df)
assert (groups_train == train.who).all() and (time_train == train.day).all()
y_pred = np.full(len(test), fold)"""
    table = notebook.kfold("df target -k 3 --groups who --time day", body).predictions
    assert (table.y_pred == table.fold)[table.model != "baseline"].all()


def test_a_dropped_column_does_not_reach_the_cell(notebook):
    expected = folds_of(notebook.kfold("df target", PLAIN.body))
    notebook.run("df['leak'] = df.target + df.age")
    for body in (
        PLAIN.body,
        PLAIN.body.replace('columns="target"', 'columns=["target", "leak"]'),
    ):
        assert_allclose(folds_of(notebook.kfold("df target --drop leak", body)), expected)


@pytest.mark.parametrize(
    "split",
    [
        "",
        'X, y = birds.drop(columns="species"), birds.species\n' + SPLIT,
    ],
)
def test_text_columns_point_to_prepare(notebook, split):
    body = split + "LogisticRegression().fit(X_train, y_train).predict(X_test)"
    error = notebook.attempt(f"%%kfold birds species -q\n{body}")
    assert "in 'island' and 'sex'" in error.__notes__[-1]
    assert "--prepare" in error.__notes__[-1]
    expected = kj.evaluate(
        notebook.names["LogisticRegression"](), notebook.names["birds"], "species", prepare=True
    )
    assert list(predicted(notebook.kfold("birds species --prepare", body))) == list(
        predicted(expected)
    )


@pytest.mark.parametrize(
    "body",
    [
        "model = SVC()\nmodel.fit(X_train_scaled, y_train)\nmodel.predict(X_val)",
        "model = SVC().fit(X_train_scaled, y_old)",
        "a, b, c, d = train_test_split(X_all_scaled, y)\nSVC().fit(a, c).predict(b)",
        "model = SVC()\ntrain(model)",
        "def f(X_train, y_train, X_test):\n    return old.predict(X_test)\nf",
    ],
)
def test_leftovers_are_never_scored_as_a_bare_model(notebook, body):
    notebook.run(
        "X_train_scaled, X_val, y_old, _ = train_test_split(X / 9, y)\nX_all_scaled = X / 9"
    )
    notebook.run("old = SVC().fit(X, y)\ndef train(model): model.fit(X_train_scaled, y_old)")
    with pytest.raises(kj.InputError, match="--allow") as error:
        notebook.kfold("X y", body)
    assert all(
        repr(name) in str(error.value)
        for name in re.findall(r"\w+_(?:scaled|val|old)|old(?=\.)", body)
    )


def test_what_is_skipped_or_lost_is_said_once(notebook):
    notebook.run("scores = []")
    notebook.run(
        "%%kfold X y -k 3 --static\n%config InteractiveShell.cache_size = 7\n"
        + CELLS["a loop over models"].body
        + "\nscores.append(1)\nprint('done')"
    )
    printed = notebook.output.stdout
    assert (printed.count("done"), printed.count("Skipped"), notebook.ipython.cache_size) == (
        1,
        1,
        7,
    )
    assert "results[name] = accuracy_score(y_test, y_pred)" in printed
    assert "own copy of 'scores'" in printed


@pytest.mark.parametrize("body", ["SVC()", DIABETES + RIDGE, "[SVC(), Ridge()]"])
def test_one_percent_sign_above_a_body(notebook, body):
    assert "Write %%kfold" in str(notebook.attempt(f"%kfold X y -q\n{body}"))
    assert notebook.attempt("%kfold X y -q --model tree\nprint(len(X))") is None


def test_a_function_may_return_several_models_and_runs_once_a_fold(diabetes):
    calls = []

    def both(X, y, test):
        calls.append(1)
        return {"mean": np.full(len(test), y.mean()), "bmi": 152 + 900 * test[:, 2]}

    result = kj.evaluate([both, "ridge"], *diabetes, k=4, n_jobs=1)
    assert len(calls) == 5  # The first shows the names.
    assert_allclose(predicted(result, "bmi"), 152 + 900 * diabetes[0][:, 2])
    assert score_of(result, "mean") < 0 < score_of(result, "ridge")


def test_reordered_predictions_under_a_repeated_index_are_refused(diabetes):
    X = pd.DataFrame(diabetes[0], index=np.arange(442) % 50)
    with pytest.raises(kj.InputError, match=r"reset_index\(drop=True\)"):
        kj.evaluate(lambda X, y, test: test.sort_values(2)[2], X, diabetes[1])
    result = kj.evaluate(
        lambda X, y, test: test.sort_values(2)[2], X.reset_index(drop=True), diabetes[1]
    )
    assert_allclose(predicted(result), diabetes[0][:, 2])
