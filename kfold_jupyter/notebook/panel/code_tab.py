"""The Code tab: code that repeats the result, under captions that promise only what holds."""

from ...common.words import listing
from ...views.code.program import Program, sklearn_code
from ...views.html import part
from .cell_text import magic_cell
from .shown import Shown


def cell_block(shown: Shown) -> str:
    """The cell, after the one that reads an uploaded file."""
    return _cell(shown, "", [])


def code_page(shown: Shown) -> str:
    report = shown.report
    changed = [f"Since this run, {what} has changed." for what in shown.changed_since()]
    program = sklearn_code(report.board, report.names)
    plain = part("panel.code", _caption("This plain scikit-learn", program, changed), program.text)
    return _cell(shown, "This cell", changed) + plain


def _cell(shown: Shown, subject: str, changed: list[str]) -> str:
    names, cell = shown.settings.names, magic_cell(shown.settings, shown.report.board)
    block = part("panel.code", subject and _caption(subject, cell, changed), cell.text)
    if not names.title:
        return block
    loading = "\n".join([*names.loading, "%load_ext kfold_jupyter"])
    return part("panel.code", "With the file beside the notebook, first run this.", loading) + block


def _caption(subject: str, program: Program, changed: list[str]) -> str:
    if caveats := [*changed, *program.caveats]:
        return " ".join([f"{subject} may not give the same scores.", *caveats])
    needs = f", once you have set {listing(program.unknown)}" if program.unknown else ""
    return f"{subject} gives the same scores{needs}."
