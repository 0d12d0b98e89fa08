import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from matplotlib import pyplot
from sklearn import datasets

import kfold_jupyter as kj
from kfold_jupyter.engine.store import SHARED

from .panels import live_panels
from .shell import fresh_shell

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _clean_slate():
    SHARED.clear()
    yield
    pyplot.close("all")


@pytest.fixture
def penguins():
    return kj.load_example("penguins")


@pytest.fixture
def gapminder():
    return kj.load_example("gapminder")


@pytest.fixture
def iris():
    return datasets.load_iris(return_X_y=True)


@pytest.fixture
def diabetes():
    return datasets.load_diabetes(return_X_y=True)


@pytest.fixture
def binary():
    return datasets.make_classification(240, 6, weights=[0.65], flip_y=0.1, random_state=0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def shell():
    with fresh_shell() as found:
        yield found


@pytest.fixture
def close_panels():
    """Before the test too, since any use of the magic leaves a panel open."""

    def close():
        for panel in live_panels():
            panel.close()

    close()
    yield
    close()
