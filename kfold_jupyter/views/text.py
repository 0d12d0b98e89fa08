"""Reports as plain text."""

import sys
import textwrap

from .report import Report, Sheet

_WIDTH = 100
_PLAIN_SIGNS = str.maketrans("↑↓−–·²\u00a0", "^v--|2 ")


def report_text(report: Report) -> str:
    notes = [f"! {line}" for line in report.failures]
    notes += [f"! {f.message}" + (f" Fix: {f.fix}" if f.fix else "") for f in report.findings]
    parts = [
        _wrapped([report.sentence, report.settings]),
        sheet_text(report.scores),
        sheet_text(report.metrics) if len(report.board.asked) > 1 else "",
        _wrapped(notes),
        _wrapped([*report.remarks, *report.details]),
    ]
    return "\n\n".join(filter(None, parts))


def printable(text: str) -> str:
    """On Windows, output that is redirected to a file has an encoding without arrows."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_PLAIN_SIGNS)
    return text.encode(encoding, "replace").decode(encoding)


def sheet_text(sheet: Sheet) -> str:
    table = [sheet.headers, *(row.cells for row in sheet.rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    notes = ["", *(row.note for row in sheet.rows)]
    lines = [
        "  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:]), note])
        for cells, note in zip(table, notes, strict=True)
    ]
    return "\n".join(line.rstrip() for line in [*lines, sheet.footer] if line)


def _wrapped(lines: list[str]) -> str:
    # Whole lines stay findable; only the very long ones are broken.
    return "\n".join(
        line if len(line) < 2 * _WIDTH else textwrap.fill(line, _WIDTH, subsequent_indent="  ")
        for line in lines
    )
