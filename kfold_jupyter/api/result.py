"""The outcome of an evaluation."""

import pickle
from collections.abc import Sequence
from dataclasses import astuple, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import cloudpickle
import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array, Estimator
from ..engine.run import Run
from ..folds.splits import SplitList
from ..metrics.adapters import measures_for
from ..metrics.base import Metric
from ..metrics.choice import checked_metrics, read_metrics
from ..models.naming import BASELINE
from ..scoring import frames
from ..scoring.comparison import Contrast
from ..scoring.score_table import ScoreTable
from ..studies import choose_k, importance, learning_curve, permutation_test, versus_holdout
from ..views.code.program import sklearn_code
from ..views.latex import report_latex
from ..views.methods import methods
from ..views.report import Report
from ..views.text import printable, report_text
from .progress import drive
from .study import Study, run_study

# The plots are imported on use, so that scripts and workers never load matplotlib.
if TYPE_CHECKING:
    from ..views.plots.kinds import Axes  # type: ignore[attr-defined]


class Result:
    """Held-out predictions for every model, and all that follows from them.

    It is immutable and keeps its own copy of the inputs. Each table is a new frame. A pickled
    result is for the same version of kfold_jupyter only.
    """

    _board: ScoreTable
    _report: Report

    def __init__(self, report: Report) -> None:
        vars(self).update(_board=report.board, _report=report.settled())

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A cell of training code holds modules and the notebook's functions, which need more."""
        if any(getattr(plan.model, "takes_fold", False) for plan in self._board.problem.plans):
            return _from_bytes, (cloudpickle.dumps(self._report),)
        return super().__reduce_ex__(protocol)

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise AttributeError(f"A Result is immutable, so {name!r} cannot be set.")

    @property
    def summary(self) -> pd.DataFrame:
        """One row per model and metric, best model first, with the 95% interval."""
        return frames.summary(self._board)

    @property
    def scores(self) -> pd.DataFrame:
        """One row per model, fold and metric."""
        return frames.scores(self._board)

    @property
    def predictions(self) -> pd.DataFrame:
        """Every held-out prediction, on the index of the table that was passed."""
        return frames.predictions(self._board, self._board.ranking)

    @property
    def splits(self) -> Sequence[tuple[Array, Array]]:
        """The (train, test) positions of each fold, usable as scikit-learn's ``cv``."""
        return SplitList(self._board.splits, self._board.data.positions)

    @property
    def comparison(self) -> pd.DataFrame:
        """The leader against each other model. A positive gap favours the leader."""
        rows = [astuple(contrast) for contrast in self._report.contrasts]
        return pd.DataFrame(rows, columns=[field.name for field in fields(Contrast)])

    @property
    def findings(self) -> pd.DataFrame:
        """What may be wrong with the data, the split or the fits, gravest first."""
        rows = [(f.code, f.column, f.message, f.fix) for f in self._report.findings]
        return pd.DataFrame(rows, columns=["code", "column", "message", "fix"], dtype=object)

    @property
    def failures(self) -> pd.DataFrame:
        """The fits that raised an error."""
        return frames.failures(self._board)

    @property
    def tuning(self) -> pd.DataFrame:
        """For searches: each fold's choice, the search's own score and the held-out score."""
        return frames.tuning(self._board)

    @property
    def best(self) -> str | None:
        """The leader's name, or None if no model has a score from every fold."""
        return self._board.best

    @property
    def corrected_score(self) -> float | None:
        """The leader's score corrected for being the best of many; None under five models."""
        return self._report.corrected

    @property
    def complete(self) -> bool:
        """Whether every fold was run, other than those that a race found needless."""
        return self._board.complete

    def with_metric(self, metric: Any) -> "Result":
        """The same predictions under other metrics. Only a scorer that needs the model refits."""
        return Result(with_metrics(self._report, metric))

    def plot(
        self, kind: str = "scores", model: str | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw one plot, and return its matplotlib Axes.

        The kinds are ``scores``, ``folds``, ``comparison``, ``grid`` and ``race``; for classes
        ``confusion``, ``roc``, ``precision_recall`` and ``calibration``; for numbers
        ``predicted`` and ``residuals``. The last six show `model`, by default the leader.
        """
        from ..views.plots.kinds import plot

        return plot(self._board, kind, model, ax)

    def worst_rows(self, n: int = 10, model: str | None = None) -> pd.DataFrame:
        """The rows predicted worst, with their original columns."""
        return frames.worst_rows(self._board, n, self._board.pick(model))

    def choose_k(self, ks: Sequence[int | str] | None = None, *, model: str | None = None) -> Study:
        """The estimate, its steadiness and its cost for several k, with a recommendation."""
        return run_study(self._board, choose_k.choose_k, ks, model)

    def versus_holdout(self, n: int = 20, *, model: str | None = None) -> Study:
        """The spread of `n` single 80/20 splits beside that of `n` reshuffled k-fold runs."""
        return run_study(self._board, versus_holdout.versus_holdout, n, model)

    def learning_curve(
        self, sizes: Sequence[float] = learning_curve.USUAL_SHARES, *, model: str | None = None
    ) -> Study:
        """The score when each fold trains on these shares of its rows."""
        return run_study(self._board, learning_curve.learning_curve, sizes, model)

    def importance(self, repeats: int = 5, *, model: str | None = None) -> Study:
        """How much the score suffers when each column is shuffled among the held-out rows."""
        return run_study(self._board, importance.importance, repeats, model)

    def permutation_test(self, n: int = 100, *, model: str | None = None) -> Study:
        """The score beside the scores of `n` shuffled targets."""
        return run_study(self._board, permutation_test.permutation_test, n, model)

    def refit(self, model: str | None = None) -> Estimator:
        """The leader or the named model, fitted on all rows.

        It predicts on raw rows, and reads a table's columns by name. It is then a pipeline whose
        last step is the model. It pickles, and loads where this package is not installed.
        """
        name = self.best if model is None else self._board.pick(model)
        if name is None or name == BASELINE:
            raise InputError(
                f"There is no {'leader' if name is None else 'model behind the baseline'} to "
                f"refit. Name a model, as in refit({self._board.models[0]!r})."
            )
        data = self._board.data
        return self._board.problem.plan(name).fit(data, np.arange(len(data)))

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """A self-contained page with every plot, also written to `path` if that is given."""
        from ..views.html import page

        text = page(self._report)
        if path is not None:
            Path(path).write_text(text, encoding="utf-8")
        return text if path is None else _SavedPage(text)

    def to_latex(self) -> str:
        """The ranking as a LaTeX table that needs no package."""
        return report_latex(self._report)

    def to_code(self) -> str:
        """Plain scikit-learn code that leaves the same fold scores in ``scores``."""
        return sklearn_code(self._board, self._report.names).text

    def describe(self) -> str:
        """A methods paragraph for a paper."""
        return methods(self._board)

    def __repr__(self) -> str:
        return printable(report_text(self._report))

    def _repr_html_(self) -> str:
        from ..views.html import lead_pictures, part

        return str(part("report", self._report, lead_pictures(self._board)))


class _SavedPage(str):
    """A page that does not fill the cell when it is the last value there."""

    def __repr__(self) -> str:
        return f"<HTML report, {len(self):,} characters>"


def _from_bytes(pickled: bytes) -> Result:
    return Result(pickle.loads(pickled))


def needs_refit(known: list[Metric], wanted: list[Metric]) -> bool:
    """Whether a metric needs the fitted models, and was not measured when they were there."""
    measured = measures_for(known, None)
    return any(measured.get(name) != each for name, each in measures_for(wanted, None).items())


def with_metrics(report: Report, metric: Any) -> Report:
    board = report.board
    own = {each.name: each for each in board.asked if each.is_own}
    listed = metric if isinstance(metric, list | tuple) else [metric]
    if any(isinstance(each, str) and each in own for each in listed):
        metric = [own.get(each, each) if isinstance(each, str) else each for each in listed]
    metrics, held = checked_metrics(read_metrics(metric), board.data), board.held
    if needs_refit(board.asked, metrics):
        drive(run := Run(board.problem, measures_for(metrics, board.data.weights)))
        held = run.held_out()
        for name in board.dropped:
            raced = board.held[name]
            held[name] = held[name].dropped(int(raced.done.sum()), raced.dropped_on)
    return Report(ScoreTable(board.problem, held, metrics), report.names)
