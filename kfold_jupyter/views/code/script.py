"""The script under construction."""

from dataclasses import dataclass

from ...scoring.score_table import ScoreTable
from .source import Source

MOST_LITERAL_ROWS = 30_000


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
        # scikit-learn's scorers take fractional labels for quantities.
        classes = self.data.target.classes
        self.coded = classes is not None and classes.dtype.kind == "f"
        self.keep = "[keep]" if len(self.data) < len(self.data.given) else ""
