"""Every kind of plot, and when it applies."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.axes import Axes

from ...common.errors import InputError, suggest
from ...common.words import listing, show
from ...metrics.named import METRICS
from ...scoring.comparison import compare
from ...scoring.score_table import ScoreTable
from ...studies.study import StudyResult
from . import errors, folds, race, scores
from .canvas import Picture, pyplot_axes, render
from .studies import STUDY_PLOTS, study_height

Obstacle = Callable[[ScoreTable, str], str]
_NARROW_ALLOWANCE = 0.3  # Inches, for a legend or a label that moves below.


def _needs(metric: str) -> Obstacle:
    """A plot of errors applies where the metric that it illustrates does."""

    def obstacle(board: ScoreTable, model: str) -> str:
        if METRICS[metric].task != board.target.task:
            return f"is for {METRICS[metric].task}"
        if not board.held[model].done.any():
            return f"needs predictions, and {model} has none"
        lack = METRICS[metric].obstacle(board.estimation(model).sample)
        return lack and f"{lack}, and {model} gives none"

    return obstacle


def _needs_leader(board: ScoreTable, model: str) -> str:
    return "" if compare(board) else "needs a finished run with a leader"


def _needs_grid(board: ScoreTable, model: str) -> str:
    if board.dropped:
        return "needs every model's score on every fold, which a race does not give"
    on_grid = any(plan.spec.settings for plan in board.problem.plans)
    return "" if on_grid else "needs models made by grid()"


def _needs_race(board: ScoreTable, model: str) -> str:
    return "" if board.dropped and board.best else "needs a finished race that dropped a model"


def _always(board: ScoreTable) -> bool:
    return True


def _by_models(board: ScoreTable) -> float:
    return scores.rows_height(len(scores.plotted_models(board)))


@dataclass(frozen=True)
class PlotKind:
    title: str
    alt: str
    draw: Callable[[Axes, ScoreTable, str | None], None]
    obstacle: Obstacle = lambda board, model: ""
    height: Callable[[ScoreTable], float] = lambda board: 3.2
    half: Callable[[ScoreTable], bool] = lambda board: False


KINDS = {
    "scores": PlotKind(
        "Scores", "Each model's fold scores and 95% interval", scores.scores, height=_by_models
    ),
    "comparison": PlotKind(
        "Comparison",
        "The leader's gap to each other model",
        scores.comparison,
        _needs_leader,
        lambda board: _by_models(board) + 0.15,
    ),
    "grid": PlotKind("Grid", "Score against parameter value", scores.grid, _needs_grid),
    "race": PlotKind("Race", "Which models dropped out after which fold", race.race, _needs_race),
    "folds": PlotKind(
        "Folds", "Which rows train and validate in each round", folds.folds, height=folds.height
    ),
    "confusion": PlotKind(
        "Confusion",
        "Counts of actual against predicted classes",
        errors.confusion,
        _needs("accuracy"),
        errors.confusion_height,
        errors.few_classes,
    ),
    "roc": PlotKind(
        "ROC", "ROC curves of held-out rows", errors.roc, _needs("roc_auc"), half=_always
    ),
    "precision_recall": PlotKind(
        "Precision and recall",
        "Precision against recall on held-out rows",
        errors.precision_recall,
        _needs("roc_auc"),
        half=_always,
    ),
    "calibration": PlotKind(
        "Calibration",
        "Observed against predicted probability",
        errors.calibration,
        _needs("brier"),
        half=_always,
    ),
    "predicted": PlotKind(
        "Predictions", "Predicted against actual", errors.predicted, _needs("mae"), half=_always
    ),
    "residuals": PlotKind(
        "Residuals", "Errors against predictions", errors.residuals, _needs("mae"), half=_always
    ),
}


def kinds_for(board: ScoreTable, model: str | None = None) -> list[str]:
    return [name for name, kind in KINDS.items() if not kind.obstacle(board, board.pick(model))]


def picture(
    board: ScoreTable, name: str, model: str | None = None, narrow: bool = False
) -> Picture:
    kind = KINDS[name]
    alt = f"{kind.alt} ({board.splits.title})."
    return render(
        lambda ax: kind.draw(ax, board, model),
        kind.height(board) + _NARROW_ALLOWANCE * narrow,
        kind.title,
        alt,
        name == "scores",
        kind.half(board),
        narrow,
    )


def plot(board: ScoreTable, name: str, model: str | None, ax: Axes | None) -> Axes:
    if not isinstance(name, str) or name not in KINDS:
        raise InputError(f"There is no plot {show(name)}. {suggest(name, KINDS, 'kinds')}")
    kind = KINDS[name]
    if obstacle := kind.obstacle(board, board.pick(model)):
        choices = listing(kinds_for(board, model), 10, "or")
        raise InputError(f"The plot {name!r} {obstacle}. Use {choices}.")
    ax = ax or pyplot_axes(kind.height(board), kind.half(board))
    kind.draw(ax, board, model)
    return ax


def study_picture(study: StudyResult, colour: str, narrow: bool) -> Picture:
    def draw(ax: Axes) -> None:
        plot_study(study, colour, ax)

    return render(draw, study_height(study), study.kind, study.sentence, narrow=narrow)


def plot_study(study: StudyResult, colour: str, ax: Axes | None) -> Axes:
    ax = ax or pyplot_axes(study_height(study))
    STUDY_PLOTS[study.kind](ax, study, colour)
    return ax
