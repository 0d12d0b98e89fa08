"""The content of a report, which the text, HTML and LaTeX views all show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..common.digits import NO_VALUE
from ..common.words import count, duration, shorten
from ..findings.checks import findings
from ..findings.finding import Finding
from ..metrics.base import Direction, Metric
from ..models.naming import BASELINE
from ..scoring.comparison import Contrast, compare, corrected_score
from ..scoring.estimate import Estimate, mean_of
from ..scoring.score_table import ScoreTable
from . import sentences
from .colours import model_colours
from .details import details
from .names import Names

MOST_MODELS_SHOWN, _MOST_DROPPED_SHOWN = 30, 5
_LEADING_FINDINGS, _MOST_FINDINGS_SHOWN = 3, 50
_ARROWS = {Direction.HIGHER: "↑", Direction.LOWER: "↓"}


@dataclass(frozen=True)
class Row:
    cells: list[str]
    note: str = ""
    colour: str = ""
    leads: bool = False
    muted: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table of finished text."""

    headers: list[str]
    rows: list[Row]
    footer: str = ""


def shown_models(board: ScoreTable) -> list[str]:
    """While folds arrive the order stays as given, so that rows do not jump about."""
    if not board.complete:
        return board.models[:MOST_MODELS_SHOWN]
    return [n for n in board.ranking[:-1] if n not in board.dropped[_MOST_DROPPED_SHOWN:]][
        :MOST_MODELS_SHOWN
    ]


def tells_direction(metric: Metric) -> bool:
    """That higher is better goes without saying, except for the user's own metrics."""
    return metric.is_own or metric.direction is not Direction.HIGHER


def _heading(metric: Metric) -> str:
    arrow = _ARROWS.get(metric.direction) if tells_direction(metric) else None
    return f"{metric.label}\u00a0{arrow}" if arrow else metric.label


class Report:
    def __init__(self, board: ScoreTable, names: Names) -> None:
        self.board, self.names = board, names

    def __reduce__(self) -> tuple[object, ...]:
        known = {"corrected": self.corrected} if "corrected" in vars(self) else {}
        return Report, (self.board, self.names), known

    def settled(self) -> "Report":
        """Score the user's own metrics now, since what they refer to may change."""
        board = self.board
        for metric in board.asked:
            for name in board.held if metric.is_own else ():
                board.estimate(name, metric)
        if board.metric.is_own:
            _ = self.corrected
        return self

    @cached_property
    def corrected(self) -> float | None:
        return corrected_score(self.board)

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return compare(self.board)

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.board)

    @cached_property
    def leading_findings(self) -> list[Finding]:
        """The gravest, and any that one click mends."""
        chosen = enumerate(self.findings[:_MOST_FINDINGS_SHOWN])
        return [found for place, found in chosen if place < _LEADING_FINDINGS or found.change]

    @cached_property
    def sentence(self) -> str:
        return sentences.verdict(self.board, self.contrasts)

    @cached_property
    def settings(self) -> str:
        return sentences.settings(self.board, self.names)

    @cached_property
    def remarks(self) -> list[str]:
        return sentences.remarks(self.board, self.corrected)

    @cached_property
    def details(self) -> list[str]:
        """How the run went, which calls for no action."""
        found = details(self.board)
        if sentences.repeats_would_help(self.board, self.contrasts):
            found.append("Five repeats (--repeats 5) would narrow the intervals by about a fifth.")
        return found

    @cached_property
    def failures(self) -> list[str]:
        return sentences.failures(self.board)

    @cached_property
    def scores(self) -> Sheet:
        board, metric = self.board, self.board.ranking_metric
        write = sentences.writer(board, metric)
        verdicts = {each.model: each.verdict for each in self.contrasts}
        rows = []
        for name in self._names:
            found, held = board.estimate(name, metric), board.held[name]
            span = f"{write(found.low)} to {write(found.high)}"
            if np.isnan(found.low):
                span = "not estimable" if held.complete and not found.reason else NO_VALUE
            spread = write(found.mean) + (
                f" ± {write(found.std)}" if np.isfinite(found.std) else ""
            )
            seconds = NO_VALUE if name == BASELINE else duration(mean_of(held.seconds))
            verdict = self._lag(name, write) if held.dropped_on else verdicts.get(name, "")
            cells = [write(found.score), span, spread, verdict, seconds]
            rows.append(self._row(name, cells, self._note(name, found)))
        heading = _heading(metric)
        headers = ["model", heading, "95% interval", "fold mean ± sd", "vs leader", "fit"]
        hidden = len(board.models) - len(shown_models(board))
        mark = _ARROWS.get(metric.direction, "The")
        notes = [f"{mark} {metric.direction.value}."] if tells_direction(metric) else []
        if board.dropped:
            notes.append(
                "A dropped model is scored, and set against the leader, on the folds that it ran."
            )
        if hidden > 0:
            notes.append(f"{count(hidden, 'more model')} in .summary.")
        return Sheet(headers, rows, " ".join(notes))

    @property
    def brief_scores(self) -> Sheet:
        """For a narrow screen, without the folds' spread and the time."""
        sheet = self.scores
        rows = [replace(row, cells=[*row.cells[:3], row.cells[4]]) for row in sheet.rows]
        return Sheet([*sheet.headers[:3], sheet.headers[4]], rows, sheet.footer)

    @cached_property
    def metrics(self) -> Sheet:
        board = self.board
        writers = {metric: sentences.writer(board, metric) for metric in board.metrics}

        def cell(name: str, metric: Metric) -> str:
            found = board.estimate(name, metric)
            return shorten(found.reason, 60) or writers[metric](found.score)

        rows = [self._row(name, [cell(name, m) for m in writers]) for name in self._names]
        return Sheet(["model", *map(_heading, writers)], rows)

    @property
    def _names(self) -> list[str]:
        return [*shown_models(self.board), BASELINE]

    @cached_property
    def _colours(self) -> dict[str, str]:
        return model_colours(self.board)

    def _row(self, name: str, cells: list[str], note: str = "") -> Row:
        leads = self.board.complete and name == self.board.best
        return Row(
            [name, *cells],
            note,
            self._colours[name],
            leads,
            name == BASELINE or name in self.board.dropped,
        )

    def _lag(self, name: str, write: Callable[[float], str]) -> str:
        board = self.board
        if not (board.complete and board.best):
            return ""
        n_folds = int(board.held[name].done.sum())
        gap = board.merit_over(board.best, n_folds) - board.merit_over(name, n_folds)
        return f"{write(abs(gap))} {'behind' if gap >= 0 else 'ahead'}"

    def _note(self, name: str, found: Estimate) -> str:
        splits, held = self.board.splits, self.board.held[name]
        if held.dropped_on:
            return f"dropped after {held.done.sum():,} of {len(splits):,} folds"
        if not held.complete:
            if held.n_finished == len(splits):
                return f"failed in {len(held.failures):,} of {len(splits):,} folds"
            return f"partial, {held.done.sum():,} of {len(splits):,} folds"
        if found.reason:
            return shorten(found.reason, 120)
        if len(found.defined) < len(splits) and not splits.leaves_one_out:
            pooled = ", so pooled" if not len(found.defined) else ""
            return f"defined in {len(found.defined):,} of {len(splits):,} folds{pooled}"
        return ""
