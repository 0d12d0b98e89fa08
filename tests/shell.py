"""A real IPython shell to run cells in."""

import sys
from contextlib import contextmanager

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

SETUP = """
%load_ext kfold_jupyter
import numpy as np, pandas as pd, kfold_jupyter as kj
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
penguins, cars = kj.load_example("penguins"), kj.load_example("diabetes")
iris = kj.load_example("iris")
"""
MAIN_JOB = """\
%%kfold penguins species -k 5 --metric f1 -o result
make_pipeline(StandardScaler(), LogisticRegression())
RandomForestClassifier()
"""


class Shell:
    def __init__(self, ipython):
        self.ipython, self.names = ipython, ipython.user_ns

    def attempt(self, cell):
        with capture_output() as self.output:
            outcome = self.ipython.run_cell(cell, store_history=True)
        return outcome.error_before_exec or outcome.error_in_exec

    def run(self, cell):
        if error := self.attempt(cell):
            raise error

    def kfold(self, line, body=""):
        self.run(f"%%kfold {line} -q -o result\n{body}")
        return self.names["result"]


@contextmanager
def fresh_shell(setup=SETUP):
    main, hook = sys.modules["__main__"], sys.excepthook
    config = Config({"HistoryManager": {"enabled": False}})
    shell = Shell(InteractiveShell.instance(config=config))
    try:
        shell.run(setup)
        yield shell
    finally:
        InteractiveShell.clear_instance()
        sys.modules["__main__"], sys.excepthook = main, hook
