"""The script under construction."""

from dataclasses import dataclass

from ...scoring.score_table import ScoreTable
from .source import Source


@dataclass(frozen=True)
class Names:
    """What the data and a separate target are called in the user's program."""

    data: str = "X"
    target: str = "y"


class Script:
    """What the sections share, and what they collect for the top of the file."""

    def __init__(self, board: ScoreTable, names: Names) -> None:
        self.board, self.names, self.source = board, names, Source()
        self.data, self.options = board.data, board.problem.options
        self.plans = board.problem.plans
        self.expects = [names.data]
        self.remarks: list[str] = []
        wanted = {name for plan in self.plans for name in plan.columns}
        self.columns = [name for name in self.data.table.names if name in wanted]
        self.coded = any(plan.coded for plan in self.plans)
        self.keep = "[keep]" if len(self.data) < len(self.data.given) else ""
        # scikit-learn refuses names of mixed types, and only text and numbers have literals.
        kinds = {type(name) for name in self.columns}
        self.renamed = not (kinds <= {str} or kinds <= {int})

    def column_name(self, name: object) -> object:
        return str(name) if self.renamed else name
