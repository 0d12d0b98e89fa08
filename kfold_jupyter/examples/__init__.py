"""Example tables that need no network. The README credits their makers."""

from importlib.resources import files

import pandas as pd

from ..common.errors import InputError, suggest
from ..common.words import show

TARGETS = {
    "penguins": "species",
    "gapminder": "lifeExp",
    "iris": "target",
    "wine": "target",
    "breast_cancer": "target",
    "diabetes": "target",
    "digits": "target",
}


def load_example(name: str) -> pd.DataFrame:
    """Return an example table as a new frame.

    The names are ``penguins`` (predict ``species``), ``gapminder`` (``lifeExp``; it has groups
    and time) and scikit-learn's ``iris``, ``wine``, ``breast_cancer``, ``diabetes`` and
    ``digits`` (``target``).
    """
    if not isinstance(name, str) or name not in TARGETS:
        raise InputError(f"There is no example {show(name)}. {suggest(name, TARGETS, 'examples')}")
    shipped = files(__name__) / f"{name}.csv"
    if shipped.is_file():
        with shipped.open("rb") as file:
            return pd.read_csv(file)
    from sklearn import datasets

    frame: pd.DataFrame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    return frame
