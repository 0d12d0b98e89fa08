"""Reports as HTML. Styles are inline, because untrusted notebooks lose their style sheets."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..findings.finding import GRAVE
from ..scoring.score_table import ScoreTable
from ..studies.study import StudyResult
from . import sheets
from .confusion import Confusion
from .methods import methods
from .plots.canvas import Picture
from .plots.kinds import kinds_for, picture, study_picture
from .report import Report

_OF_ALL_MODELS = ("scores", "comparison", "grid", "race", "folds")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("kfold_jupyter.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["GRAVE"] = GRAVE
    return environment


def part(name: str, *arguments: Any) -> str:
    """A macro of templates/report.html, or of panel.html as "panel.name".

    Its output is safe to pass to another.
    """
    file, _, macro = name.rpartition(".")
    module = _environment().get_template(f"{file or 'report'}.html").module
    text: str = getattr(module, macro)(*arguments)
    return text


def lead_pictures(board: ScoreTable, narrow: bool = False) -> list[Picture]:
    second = [k for k in kinds_for(board) if k in ("race", "grid")] if board.complete else []
    return [picture(board, kind, None, narrow) for kind in ["scores", *second]]


def errors(board: ScoreTable, model: str, with_rows: bool = True) -> str:
    """Where one model goes wrong."""
    kinds = [kind for kind in kinds_for(board, model) if kind not in _OF_ALL_MODELS]
    if not kinds:
        return part("line", f"{model} has no predictions.")
    confusion = Confusion.of(board, model) if "confusion" in kinds else None
    pictures = [picture(board, kind, model) for kind in kinds if kind != "confusion"]
    worst = sheets.of_worst_rows(board, model) if with_rows else None
    return part("errors", confusion, pictures, worst)


def study(result: StudyResult, colour: str, narrow: bool = False) -> str:
    sheet = None if result.kind == "importance" else sheets.of_study(result)
    return part("study", result.sentence, study_picture(result, colour, narrow), sheet)


def page(report: Report) -> str:
    """A whole document with every plot that applies. It is for sharing, so it holds no rows."""
    board = report.board
    pictures = [picture(board, kind) for kind in kinds_for(board) if kind in _OF_ALL_MODELS]
    leader = board.ranking[0]
    mistakes = leader, errors(board, leader, with_rows=False)
    folds = sheets.of_folds(board)
    return str(part("page", report, pictures, folds, mistakes, methods(board)))
