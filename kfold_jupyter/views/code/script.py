"""The script under construction."""

from ...scoring.score_table import ScoreTable
from ..names import Names
from .source import Source

MOST_LITERAL_ROWS = 30_000


class Script:
    """What the sections share, and what they collect for the top of the file."""

    def __init__(self, board: ScoreTable, names: Names) -> None:
        self.board, self.names, self.source = board, names, Source()
        self.data, self.options = board.data, board.problem.options
        self.plans = board.problem.plans
        self.expects: dict[str, None] = {}  # The variables that it reads.
        self.unknown: dict[str, None] = {}  # Those whose names are our own invention.
        self.caveats: list[str] = []  # Why it does not give every score as it is.
        # scikit-learn's scorers take fractional labels for quantities.
        classes = self.data.target.classes
        self.coded = classes is not None and classes.dtype.kind == "f"
        self.keep = "[keep]" if len(self.data) < len(self.data.given) else ""

    def variable(self, known: str, otherwise: str) -> str:
        self.expects[known or otherwise] = None
        if not known:
            self.unknown[otherwise] = None
        return known or otherwise
