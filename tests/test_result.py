"""A result's tables, plots and exports."""

import html
import inspect
import pickle
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kfold_jupyter as kj
from kfold_jupyter.common.words import shorten_each
from kfold_jupyter.problem.options import DEFAULTS
from kfold_jupyter.views.plots.kinds import KINDS

from .helpers import folds_of, predicted, scaled

COLUMNS = {
    "summary": "model metric score low high mean std folds",
    "scores": "model repeat fold metric score n_train n_test fit_seconds",
    "comparison": "model gap low high p_value verdict",
    "findings": "code column message fix",
    "failures": "model repeat fold error traceback",
}
NASTY = ["<b>x</b>", "$a_b$ \\frac", "50% & #1", "_'\"\nq"]


@pytest.mark.parametrize("options", [{}, {"repeats": 2}, {"time": "year"}, {"k": "loo"}])
def test_table_columns_never_depend_on_options(penguins, options):
    result = kj.evaluate("tree", penguins[::3].set_index("island"), "species", **options)
    for name, columns in COLUMNS.items():
        assert list(getattr(result, name)) == columns.split()
    table = result.predictions
    assert " ".join(table) == (
        "model repeat fold row y_true y_pred proba_Adelie proba_Chinstrap proba_Gentoo"
    )
    assert_array_equal(table.index, penguins.island[::3].iloc[table.row])
    assert_array_equal(table.y_true, penguins.species[::3].iloc[table.row])
    assert (table.fold.min(), table.repeat.max()) == (1, options.get("repeats", 1))


def test_evaluate_has_exactly_the_declared_options():
    found = list(inspect.signature(kj.evaluate).parameters.values())[3:]
    assert {each.name: each.default for each in found} == DEFAULTS


def test_names_and_ranking(binary):
    models = [
        DecisionTreeClassifier(max_depth=1),
        scaled(LogisticRegression()),
        LogisticRegression(),
        ("mine", SVC(C=1e-9)),
        "knn",
        "knn",
    ]
    table = kj.evaluate(models, *binary).summary.query("metric == 'accuracy'")
    assert set(table.model) == {
        *("DecisionTree(max_depth=1)", "StandardScaler + LogisticRegression"),
        *("LogisticRegression", "mine", "knn", "knn #2", "baseline"),
    }
    assert table.score.iloc[:-1].is_monotonic_decreasing


def test_the_baseline_never_leads(rng):
    result = kj.evaluate("tree", rng.normal(size=(80, 2)), rng.normal(size=80))
    assert result.best == "tree"
    assert "The baseline does better" in repr(result)
    assert result.comparison.verdict.iloc[-1] == "better"
    assert "no_better_than_baseline" in list(result.findings.code)


def test_refit_predicts_on_raw_rows(penguins):
    result = kj.evaluate(["linear", lambda X, y, t: [y.iloc[0]] * len(t)], penguins, "species")
    new = penguins.drop(columns="species").tail(2).assign(island="Atlantis", year=np.nan)
    for model in (result.refit(), pickle.loads(pickle.dumps(result.refit()))):
        assert list(model.predict(new[new.columns[::-1]])) == ["Chinstrap"] * 2
    assert list(result.refit("function").predict(new)) == ["Adelie"] * 2


def test_refit_needs_no_target_column(diabetes):
    frame = pd.DataFrame(diabetes[0]).add_prefix("x").assign(id=range(442), y=diabetes[1])
    model = kj.evaluate(Ridge(), frame, "y").refit()
    expected = Ridge().fit(*diabetes).predict(diabetes[0])
    assert_allclose(model.predict(frame.drop(columns=["y", "id"])), expected)


def test_worst_rows(gapminder):
    frame = gapminder.rename(columns={"pop": "error"}).set_axis(gapminder.index + 1000)
    result = kj.evaluate("ridge", frame, "lifeExp")
    worst, misses = result.worst_rows(3), abs(predicted(result) - frame.lifeExp)
    assert list(worst.index) == list(misses.nlargest(3).index)
    assert list(worst.country) == list(frame.country[worst.index])
    assert list(worst["error (data)"]) == list(frame.error[worst.index])


def test_the_scores_plot_shows_folds_interval_and_baseline(diabetes):
    result = kj.evaluate("ridge", *diabetes, k=5)
    ax = Figure().add_subplot()
    assert result.plot(ax=ax) is ax
    bar, _, dots = ax.collections
    assert_allclose(dots.get_offsets()[:, 0], folds_of(result))
    assert_allclose(
        bar.get_segments()[0][:, 0], result.summary.loc[0, ["low", "high"]].astype(float)
    )
    assert ax.lines[0].get_xdata()[0] == pytest.approx(0)


def test_error_plots_match_scikit_learn_under_ties(binary):
    result = kj.evaluate(DecisionTreeClassifier(max_depth=2), *binary, k=3)
    rows = result.predictions.query("model != 'baseline'")
    counts = [int(text.get_text()) for text in result.plot("confusion").texts[:4]]
    assert counts == list(metrics.confusion_matrix(rows.y_true, rows.y_pred).ravel())
    first = rows[rows.fold == 1]
    false, true, _ = metrics.roc_curve(first.y_true, first.proba_1, drop_intermediate=False)
    assert_allclose(result.plot("roc").lines[1].get_xydata(), np.column_stack([false, true]))
    precision, recall, _ = metrics.precision_recall_curve(first.y_true, first.proba_1)
    drawn = result.plot("precision_recall").lines[1].get_xydata()
    assert_allclose(drawn[1:], np.column_stack([recall, precision])[-2::-1])


def test_the_fold_map_stays_small_at_a_million_rows(rng):
    result = kj.evaluate("ridge", rng.normal(size=(10**6, 1)), rng.normal(size=10**6), k=4)
    ax = result.plot("folds")
    validating = ax.images[0].get_array()[..., 0] < 0.5
    assert validating.shape == (4, 1000)
    assert list(validating.sum(axis=1)) == [250] * 4
    assert "250,000" in [text.get_text() for text in ax.texts]


def test_every_plot_draws_and_reports_stay_small(penguins, gapminder, tmp_path):
    classes = kj.evaluate(
        kj.grid(scaled(LogisticRegression()), {"C": np.logspace(-4, 2, 20)}), penguins, "species"
    )
    numbers = kj.evaluate(None, gapminder, "lifeExp", k=3)
    raced = kj.evaluate(["ridge", "knn", "tree"], gapminder, "pop", race=True)
    for kind in KINDS:
        ax = {"predicted": numbers, "residuals": numbers, "race": raced}.get(kind, classes).plot(
            kind
        )
        ax.figure.canvas.draw()
        assert ax.has_data()
    for result in (classes, numbers):
        assert len(result._repr_html_()) < 150_000
        page = result.to_html(tmp_path / "report.html")
        assert (tmp_path / "report.html").read_text(encoding="utf-8") == page
        assert len(page) < 400_000
        assert page.count("<img") == page.count(' alt="') == page.count('src="data:image/png') >= 5
        assert not re.search(r"https?://|<script", page)


@pytest.fixture
def nasty(binary):
    frame = pd.DataFrame(binary[0][:, :3], columns=NASTY[:3]).assign(
        **{NASTY[3]: np.where(binary[1], NASTY[0], NASTY[1])}
    )
    frame.iloc[0, 0] = np.nan
    return kj.evaluate(dict.fromkeys(NASTY, "linear"), frame, NASTY[3], k=3, metric="f1"), frame


def test_users_text_stays_text(nasty):
    result, frame = nasty
    page = result.to_html() + result.importance(1)._repr_html_()
    assert "<b>" not in page
    assert html.escape(NASTY[0]) in page
    for kind in ("scores", "comparison", "folds", "confusion", "roc", "calibration"):
        figure = result.plot(kind, model=NASTY[1] if kind != "scores" else None).figure
        figure.canvas.draw()
        mine = [text for text in figure.findobj(Text) if "$" in text.get_text()]
        assert mine
        assert not any(text.get_parse_math() for text in mine)
    scope = {"X": frame}
    exec(result.to_code(), scope)
    assert list(scope["scores"]) == NASTY


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(nasty, diabetes, tmp_path):
    other = kj.evaluate({"[λ=1] ~^|": "ridge", "*": "tree"}, *diabetes, metric=["r2", "rmse"])
    body = nasty[0].to_latex() + other.to_latex()
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout.decode()
    assert r"50\% \& \#1" in body
    assert f"{other.summary.score[0]:.3f} &" in body


def test_describe(gapminder):
    text = kj.evaluate("ridge", gapminder, "lifeExp", k=4, seed=7, groups="country").describe()
    for words in (
        "1,704 rows",
        "grouped 4-fold",
        "seed 7",
        "R²",
        "Nadeau and Bengio",
        "scikit-learn 1.",
    ):
        assert words in text


def test_a_saved_page_does_not_fill_the_cell(diabetes, tmp_path):
    returned = kj.evaluate("ridge", *diabetes).to_html(tmp_path / "a.html")
    assert returned == (tmp_path / "a.html").read_text("utf-8")
    assert len(repr(returned)) < 80


def test_the_worst_rows_error_is_the_difference_beside_it_under_repeats(diabetes):
    worst = kj.evaluate("tree", *diabetes, repeats=3).worst_rows()
    assert_allclose(worst.error, (worst.y_true - worst.y_pred).abs())


def test_one_failed_fold_is_counted_as_one(diabetes):
    def model(X_train, y_train, X_test):
        assert X_test[0, 0] != diabetes[0][0, 0] or X_test[0, 2] != diabetes[0][0, 2]
        return X_test[:, 0]

    assert repr(kj.evaluate(model, *diabetes, k=5)).count("failed in 1 of 5 folds") == 2


def test_the_report_folds_away_what_needs_no_action(penguins):
    rare = penguins.species.eq("Chinstrap")
    shown, _, folded = (
        kj.evaluate("linear", penguins.drop(columns="species"), rare)
        ._repr_html_()
        .partition("<details")
    )
    assert "AUC" in shown
    for words in ("Exact shortcut", "Encoded:"):
        assert words in folded
        assert words not in shown
    assert "accuracy" not in shown


@pytest.mark.parametrize("seed", range(20))
def test_shortened_labels_stay_distinct(seed):
    rng = np.random.default_rng(seed)
    words = rng.choice(["Somewhat", "Very", "satisfied", "dissatisfied", "alpha=0.1"], (12, 6))
    texts = [" ".join(row) for row in words]
    short = shorten_each(texts, 16)
    assert len(set(short)) == len(set(texts))


def test_numbered_classes_are_plotted_in_their_order(rng):
    labels = [f"class {n % 12}" for n in range(240)]
    ax = kj.evaluate("tree", rng.normal(size=(240, 2)), labels).plot("confusion")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == labels[:12]
