"""One colour per model, everywhere."""

from ..models.naming import BASELINE
from ..scoring.score_table import ScoreTable

# Okabe and Ito's colours, then Paul Tol's; both sets are made for colour-blind readers.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255"),
    *("#999933", "#44AA99", "#AA4499", "#117733", "#CC6677", "#6699CC", "#997700", "#004488"),
    *("#EE7733", "#661100", "#0099BB", "#EE3377"),
)
INK, MUTED, RULE, PAPER = "#22262B", "#5F666F", "#E4E7EB", "#FFFFFF"


def model_colours(board: ScoreTable) -> dict[str, str]:
    chosen = {plan.name: plan.spec.colour for plan in board.problem.plans}
    numbers = ((place, chosen.get(name)) for place, name in enumerate(board.models))
    colours = (PALETTE[(place if own is None else own) % len(PALETTE)] for place, own in numbers)
    return dict(zip(board.models, colours, strict=True)) | {BASELINE: MUTED}
