"""The text of `%%kfold?` and `--help`."""

import textwrap

from ...common.types import CLASSIFICATION, REGRESSION
from ...metrics.named import names_for
from ...models.catalog import CATALOG
from .flags import parser

_ABOUT = """\
Cross-validate the models in this cell, and show the result with live controls.

DATA is a variable, an expression or an example. TARGET is one of its columns (quoted if it has
spaces), a variable or an expression.

A cell of models: each expression that gives a model is a candidate.

    %%kfold penguins species -k 5 --metric f1
    from sklearn.tree import DecisionTreeClassifier
    DecisionTreeClassifier(max_depth=3)
    "linear"

A cell of training code runs once per fold. Its train_test_split returns that fold's rows. Without
a split, it gets X_train, y_train and X_test.

    %%kfold diabetes target
    from sklearn.linear_model import LinearRegression
    y_pred = LinearRegression().fit(X_train, y_train).predict(X_test)

Without a body, it tries the catalog's models. A bare %kfold also lets you pick the data.

    %kfold penguins species
"""


def help_text() -> str:
    lists = {
        "metrics for classes": names_for(CLASSIFICATION),
        "metrics for numbers": names_for(REGRESSION),
        "models": list(CATALOG),
    }
    parts = (
        f"{title}:\n"
        + textwrap.fill(", ".join(names), 90, initial_indent="  ", subsequent_indent="  ")
        for title, names in lists.items()
    )
    return "\n".join([parser(about=_ABOUT).format_help(), "\n\n".join(parts)])
