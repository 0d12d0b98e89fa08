"""The magic's line and a cell of models, in a real IPython shell."""

import re
import textwrap

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core import completer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import kfold_jupyter as kj
from kfold_jupyter.metrics.named import METRICS
from kfold_jupyter.models.catalog import CATALOG
from kfold_jupyter.notebook.magic.flags import all_flags, flag
from kfold_jupyter.problem.options import DEFAULTS

from .helpers import scaled
from .shell import MAIN_JOB, fresh_shell


def models_of(result):
    return set(result.summary.model) - {"baseline"}


def plain(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def test_the_main_job(shell, penguins):
    shell.run(MAIN_JOB)
    models = [scaled(LogisticRegression()), RandomForestClassifier()]
    expected = kj.evaluate(models, penguins, "species", k=5, metric="f1", cache=False)
    pd.testing.assert_frame_equal(shell.names["result"].summary, expected.summary)
    widget, *_, saved, _ = (output.data for output in shell.output.outputs)
    assert "application/vnd.jupyter.widget-view+json" in widget
    assert saved["text/plain"].startswith("LogisticRegression leads with F1 0.99")
    assert "<img" in saved["text/html"]


def test_static_and_quiet(shell):
    shell.run("%kfold iris target --model tree --static")
    (output,) = shell.output.outputs
    assert set(output.data) == {"text/html", "text/plain"}
    shell.run("%kfold iris target --model tree -q")
    assert (shell.output.outputs, shell.output.stdout) == ([], "")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", {"linear", "tree", "boosting"}),
        ("# nothing yet", {"linear", "tree", "boosting"}),
        ('"""A note."""\nx = 3\nx\nprint(x)\nStandardScaler()\n"knn"', {"knn"}),
        (
            "[DecisionTreeClassifier(max_depth=d) for d in (1, 2)]",
            {f"DecisionTree(max_depth={d})" for d in (1, 2)},
        ),
        ("{'a': 'tree', 'b': LogisticRegression()}", {"a", "b"}),
        ("kj.grid(LogisticRegression(), {'C': [1, 2]})", {"C=1", "C=2"}),
        ("a = LogisticRegression()\nb = DecisionTreeClassifier()\nb\nb", {"b"}),
        ("a = LogisticRegression()\nb = DecisionTreeClassifier()", {"a", "b"}),
        ("s = StandardScaler()\nm = LogisticRegression()\np = make_pipeline(s, m)", {"p"}),
        ("m = LogisticRegression()\nparts = [('m', m)]\nv = VotingClassifier(parts)", {"v"}),
        ("m = LogisticRegression()\nall = {'x': m, 'y': DecisionTreeClassifier()}", {"x", "y"}),
        ("def zero(X_train, y_train, X_test):\n    return [0] * len(X_test)", {"zero"}),
        ("baseline = DecisionTreeClassifier()", {"DecisionTree"}),
    ],
)
def test_the_cells_candidates(shell, body, expected):
    assert models_of(shell.kfold("iris target -k 2", body)) == expected


def test_the_body_is_ordinary_python(shell):
    shell.kfold(
        "iris target --metric hits",
        "hits = lambda a, b: (a == b).sum()\nmodel = LogisticRegression()",
    )
    assert not hasattr(shell.names["model"], "coef_")
    assert shell.names["result"].summary.metric[0] == "hits"


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("-k loo --no-cache --n-jobs 1  # a note", {"k": "loo"}),
        (
            "-k=3 --repeats 2 --seed n --no-stratify",
            {"k": 3, "repeats": 2, "seed": 4, "stratify": False},
        ),
        ("--k n --no-shuffle --prepare", {"k": 4, "shuffle": False, "prepare": True}),
        ("--metric f1 mcc", {"metric": ["f1", "mcc"]}),
        ("--metric f1,mcc --metric brier", {"metric": ["f1", "mcc", "brier"]}),
        ("--groups year --drop island,sex", {"groups": "year", "drop": ["island", "sex"]}),
        ("--weights years --drop columns", {"weights": "year", "drop": ["sex"]}),
        ("--time year -k 2", {"time": "year", "k": 2}),
        ("--cv folds", {"cv": [(range(0, 344, 2), range(1, 344, 2))]}),
    ],
)
def test_flags_match_options(shell, penguins, line, options):
    shell.run(
        "n, f1, years, columns = 4, 0.9, penguins.year, ['sex']\n"
        "folds = [(range(0, 344, 2), range(1, 344, 2))]"
    )
    shell.run(f"%kfold penguins species -q -o result --model tree {line}")
    expected = kj.evaluate("tree", penguins, "species", **options)
    pd.testing.assert_frame_equal(shell.names["result"].summary, expected.summary)


def test_targets_and_tables(shell):
    shell.run(
        "odd = iris.rename(columns={'target': 'kind of {x} $y #1'})\n"
        "X, y = iris.iloc[:, :4].to_numpy(), iris.target"
    )
    lines = ['odd "kind of {x} $y #1"', "X y", "X iris.target", "--metric accuracy iris target"]
    assert len({shell.kfold(line, "'tree'").summary.score[0] for line in lines}) == 1
    assert "178 rows" in repr(shell.kfold("wine target", "'tree'"))
    shell.run(
        "def inner(local):\n    %kfold local target --model tree -q -o found\ninner(iris[::2])"
    )
    assert "75 rows" in repr(shell.names["found"])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%kfold pengiuns species", "no variable 'pengiuns'. Did you mean 'penguins'"),
        ("%kfold penguins speceis", "Did you mean 'species'"),
        ("%kfold penguins species --metrc f1", "no flag --metrc. Did you mean '--metric'"),
        ("%kfold penguins species --folds 5", "Here it is -k"),
        ("%kfold penguins species --scoring=f1", "Here it is --metric"),
        ("%kfold penguins species --random_state 1", "Here it is --seed"),
        ("%kfold penguins --target species", "come first and have no flag"),
        ("%kfold data/train.csv y", "pd.read_csv('data/train.csv')"),
        ("%kfold species penguins", "Write %%kfold penguins species"),
        ("%kfold iris.target iris", "swapped"),
        ("%kfold iris[['a']] target", "raised KeyError"),
        ("%kfold penguins species --metric f2", "no metric 'f2'"),
        ("%kfold penguins species --model forst", "Did you mean 'forest'"),
        ("%kfold penguins species -k", "expected one argument"),
        ("%kfold penguins species -k five", "k='five' is not valid"),
        ("%kfold penguins species -o 1a", "not a variable name"),
        ("%kfold penguins body mass", "Quote a column"),
        ("%kfold penguins 'species", "never closed"),
        ("%kfold penguins --static", "Name the table and its target"),
        ("%%kfold\nRidge()", "Name the table and its target"),
        ("%%kfold iris target\nx = 1", "gives no model"),
        ("%%kfold iris target\nLogisticRegression", "Add parentheses"),
    ],
)
def test_bad_input_fails_the_cell_in_one_line(shell, cell, message):
    error = shell.attempt(cell)
    assert isinstance(error, kj.InputError)
    assert message in str(error)
    assert plain(shell.output.stdout).strip() == f"InputError: {error}"
    assert not shell.output.outputs


@pytest.mark.parametrize(
    "body", ["\nRidge()\nLogisticRegression(C=1 / 0)", "\ndef f(a, b, c):\n    return 1 / 0\nf"]
)
def test_an_error_in_the_body_points_at_its_line(shell, body):
    assert isinstance(shell.attempt(f"%%kfold iris target -q\n{body}"), ZeroDivisionError)
    shown = plain(shell.output.stdout)
    assert re.search(r"-> 4 .*1 ?/ ?0", shown)
    assert "fitting.py" not in shown


def test_an_interrupt_keeps_finished_folds_and_fails_the_cell(shell):
    body = """calls = []
def f(X, y, test):
    calls.append(1)
    if len(calls) == 3:
        raise KeyboardInterrupt
    return [0] * len(test)
f"""
    assert isinstance(
        shell.attempt(f"%%kfold iris target -o partial --n-jobs 1\n{body}"), KeyboardInterrupt
    )
    assert (shell.names["partial"].complete, shell.names["partial"].summary.folds[0]) == (False, 2)
    assert "2 of 10 fits" in shell.output.outputs[-2].data["text/plain"]


def test_help_covers_every_option(shell):
    shell.run("%kfold --help")
    described = shell.ipython.object_inspect("%%kfold")["docstring"]
    for name in DEFAULTS:
        assert flag(name) in shell.output.stdout
        assert flag(name) in described
    assert "%%kfold DATA TARGET" in described
    assert all(name in described for name in [*METRICS, *CATALOG])


def test_the_helps_examples_run_in_an_empty_notebook():
    with fresh_shell("%load_ext kfold_jupyter") as shell:
        described = shell.ipython.object_inspect("%%kfold")["docstring"]
        examples = re.findall(r"^    %%?kfold.*\n(?:    .*\n)*", described, re.MULTILINE)
        assert [shell.attempt(textwrap.dedent(each)) for each in examples] == [None] * 3


@pytest.mark.parametrize(
    "line",
    [
        'cars[["bmi", "bp"]] np.log(cars["target"])',
        "cars.loc[:, 'bmi':'bp'] (np.log(cars.target) + 0)  # a note (unclosed",
        "-k 10 'cars[chosen]' np.log(cars.target)",
    ],
)
def test_data_and_target_may_be_expressions(shell, line):
    shell.run("chosen = ['bmi', 'bp']")
    cars = shell.names["cars"]
    expected = kj.evaluate("ridge", cars[["bmi", "bp"]], np.log(cars.target))
    shell.run(f"%%kfold -q -o result {line}\n'ridge'")
    assert shell.names["result"].summary.equals(expected.summary)


@pytest.mark.skipif(not hasattr(completer, "context_matcher"), reason="needs IPython 8")
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("%%kfold peng", ["%%kfold penguins"]),
        ("%%kfold penguins sp", ["%%kfold penguins species"]),
        ("%kfold penguins species --met", ["%kfold penguins species --metric"]),
        (
            "%%kfold penguins species --metric f1,ro",
            ["%%kfold penguins species --metric f1,roc_auc"],
        ),
        ("%%kfold penguins species --groups is", ["%%kfold penguins species --groups island"]),
        ("%%kfold iris target --metric=ro", ["%%kfold iris target --metric=roc_auc"]),
        ("%%kfold -k 5 --static peng", ["%%kfold -k 5 --static penguins"]),
        ("%%kfold --metric f1 penguins sp", ["%%kfold --metric f1 penguins species"]),
        ("%%kfold iris target --model fo", ["%%kfold iris target --model forest"]),
        ('%%kfold iris "petal w', ['%%kfold iris "petal width (cm)"']),
    ],
)
def test_completion(shell, typed, expected):
    with completer.provisionalcompleter():
        found = list(shell.ipython.Completer.completions(typed, len(typed)))
    assert [typed[: each.start] + each.text for each in found] == expected


WORDS = [
    *sorted(set(all_flags()) - {"-h", "--help", "--n-jobs", "--n_jobs"}),
    *("iris", "small", "species", "year", "sex", "np", "loo", "2", "-1", "1.5", "f1", "r2", "tree"),
    *("'", '"a b"', "#", "=", ",", "--", "''", "é", "iris.target", "Ridge", "regression", "true"),
]


def test_any_line_gives_a_result_or_an_input_error():
    with fresh_shell() as shell:
        shell.run("small = penguins.dropna()[::8]")
        originals = dict(shell.names)

        @settings(max_examples=300)
        @given(
            st.sampled_from(["", "small species", "small year"]),
            st.lists(st.sampled_from(WORDS), max_size=4),
        )
        def check(start, words):
            shell.names.update(originals)
            line = f"{start} -q --model tree -k 2 {' '.join(words)}"
            try:
                assert shell.ipython.run_line_magic("kfold", line) is None
            except kj.InputError as error:
                assert "\n" not in str(error)

        check()
