"""How a run went: what was done to the columns, what searches chose, and the shortcuts."""

from typing import Any

import numpy as np

from ..common.digits import digits_for
from ..common.words import count, listing, show
from ..data.dataset import LeftOut
from ..models.inner_folds import splits_inside
from ..preparation.plan import Treatment
from ..scoring import frames
from ..scoring.score_table import ScoreTable

_MOST_SEARCHES = 3


def details(board: ScoreTable) -> list[str]:
    found = [*_treatment(board), _inner_folds(board), *_tuning(board)[:_MOST_SEARCHES]]
    if shortcuts := sorted({name for held in board.held.values() for name in held.shortcuts}):
        noun = "shortcuts" if len(shortcuts) > 1 else "shortcut"
        found.append(f"Exact {noun}: {listing(shortcuts)}.")
    return [remark for remark in found if remark]


def _treatment(board: ScoreTable) -> list[str]:
    """What was done to which column."""
    plans = board.problem.plans
    done = {action.value: names for action, names in _actions(board).items()}
    for name, reason in board.data.left_out.items():
        if reason is not LeftOut.TARGET and not any(name in plan.columns for plan in plans):
            done.setdefault(f"left out ({reason})", []).append(name)
    lines = [
        f"{action[0].upper()}{action[1:]}: {listing(map(show, names), 8)}."
        for action, names in done.items()
    ]
    prepared = [plan for plan in plans if plan.preparation.is_needed]
    if scaled := [plan.name for plan in prepared if plan.preparation.scaled]:
        lines.append(f"Numbers are scaled for {listing(scaled)}.")
    if tailed := [plan.name for plan in prepared if plan.preparation.tails]:
        lines.append(f"Beside other columns, numbers past 3 sd get their own slope in {tailed[0]}.")
    if seeded := [plan.name for plan in plans if plan.seeded]:
        lines.append(
            f"Unseeded parts of {listing(seeded)} follow seed {board.problem.options.seed}."
        )
    if prepared := [plan for plan in prepared if plan.preparation.encoder is not None]:
        who = (
            ""
            if len(prepared) == len(board.models)
            else f" for {listing(c.name for c in prepared)}"
        )
        lines.append(f"Preparation{who} is learnt inside each fold, from its training rows.")
    return lines


def _actions(board: ScoreTable) -> dict[Treatment, list[Any]]:
    found: dict[Treatment, dict[Any, None]] = {}
    for plan in board.problem.plans:
        for name, action in plan.preparation.actions.items():
            found.setdefault(action, {})[name] = None
    return {action: list(names) for action, names in found.items()}


def _inner_folds(board: ScoreTable) -> str:
    plans = board.problem.plans
    names = [p.name for p in plans if p.training.has_inner_folds and splits_inside(p.model)]
    rules = {"keep groups whole": board.data.groups, "follow time": board.data.times}
    kept = listing(rule for rule, values in rules.items() if values is not None)
    return f"The inner folds of {listing(names)} {kept} too." if names else ""


def _tuning(board: ScoreTable) -> list[str]:
    if not any(held.tuning for held in board.held.values()):
        return []
    lines = []
    for name, rows in frames.tuning(board).groupby("model", sort=False):
        votes = [f"{x} in {count(n, 'fold')}" for x, n in rows["chosen"].value_counts().items()]
        line = f"{name} chose {listing(votes, 4)}."
        claimed, held_out = rows["search_score"].mean(), rows["held_out_score"].mean()
        if np.isfinite(claimed - held_out):
            metric, write = frames.search_metric(board, str(name)), digits_for([held_out])
            excess = metric.sign * (claimed - held_out)
            line += (
                f" Its own best {metric.label} averaged {write(claimed)} against {write(held_out)} "
                "on held-out rows"
            )
            shows = excess > 0 and write(excess) != write(0.0)
            line += f": overstated by {write(excess)}." if shows else "."
        lines.append(line)
    return lines
