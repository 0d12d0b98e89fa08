"""Reports as HTML. Styles are inline, because untrusted notebooks lose their style sheets."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..findings.finding import GRAVE
from ..scoring.score_table import ScoreTable
from . import sentences, sheets
from .plots.canvas import Picture
from .plots.kinds import kinds_for, picture
from .report import Report

FINDINGS_SHOWN = 3


@cache
def _parts() -> Any:
    environment = Environment(
        loader=PackageLoader("kfold_jupyter.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"GRAVE": GRAVE, "FINDINGS_SHOWN": FINDINGS_SHOWN}
    return environment.get_template("parts.html").module


def part(name: str, *arguments: Any) -> str:
    """One macro of templates/parts.html. Its output is safe to pass to another."""
    text: str = getattr(_parts(), name)(*arguments)
    return text


def lead_pictures(board: ScoreTable) -> list[Picture]:
    on_grid = board.complete and "grid" in kinds_for(board)
    return [picture(board, kind) for kind in ["scores", *(["grid"] if on_grid else [])]]


def page(report: Report) -> str:
    """A whole document with every plot that applies."""
    board = report.board
    pictures = [picture(board, kind) for kind in kinds_for(board)]
    return str(part("page", report, pictures, sheets.of_folds(board), sentences.methods(board)))
