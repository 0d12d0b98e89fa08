"""The ranking as a LaTeX table that needs no package."""

import re
import unicodedata

from .report import Report

_ESCAPES = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "*": "{*}",
    "\n": " ",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "\u00a0": "~",
    "²": "$^2$",
    "–": "--",
    "…": r"\ldots{}",
    "·": r"$\cdot$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}


def escape(text: str) -> str:
    # Two hyphens, as in a flag, would be set as a dash.
    parts = ("".join(_ESCAPES.get(c) or _greek(c) or c for c in p) for p in text.split("--"))
    return "-{}-".join(parts)


def _greek(letter: str) -> str:
    if not "\u03b1" <= letter <= "\u03c9" or letter in "\u03bf\u03c2":
        return ""
    return f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"


def report_latex(report: Report) -> str:
    board = report.board
    caption = f"Cross-validation on {len(board.data):,} rows: {board.splits.title}."
    if board.splits.n_tested < len(board.data):
        caption += f" {board.splits.n_tested:,} of them were tested."
    start = [r"\begin{table}", r"\centering", rf"\caption{{{escape(caption)}}}"]
    return "\n".join([*start, _ranking(report), r"\end{table}", ""])


def printed_report(report: Report) -> str:
    """For a notebook's PDF, in the run of its text."""
    notes = [*report.failures, *(f"{f.message} {f.fix}" for f in report.leading_findings)]
    head = [rf"\textbf{{{escape(report.sentence)}}}", *map(escape, [report.settings, *notes])]
    paragraphs = [*head, _ranking(report), *map(escape, report.remarks)]
    return "".join(f"\\par\\medskip\\noindent {text}\n" for text in paragraphs)


def _ranking(report: Report) -> str:
    sheet = report.scores
    extras = report.metrics.headers[2 : 1 + len(report.board.asked)]
    lines = [r"\hline", _line([*sheet.headers[:4], *extras]), r"\hline"]
    for row, more in zip(sheet.rows, report.metrics.rows, strict=True):
        name = row.cells[0] + (f" ({row.note})" if row.note else "")
        lines.append(_line([name, *row.cells[1:4], *more.cells[2 : 2 + len(extras)]], row.leads))
    start = rf"\begin{{tabular}}{{l{'r' * (3 + len(extras))}}}"
    return "\n".join([start, *lines, r"\hline", r"\end{tabular}"])


def _line(cells: list[str], bold: bool = False) -> str:
    name, *figures = map(escape, cells)
    figures = [re.sub(r"(^| )-(?=\d)", r"\1$-$", figure) for figure in figures]
    return " & ".join([rf"\textbf{{{name}}}" if bold else name, *figures]) + r" \\"
