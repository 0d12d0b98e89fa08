"""The methods paragraph for a paper."""

import re
from importlib.metadata import version

from ..common.words import count, listing, show
from ..models.naming import estimator_name
from ..scoring.score_table import ScoreTable
from .sentences import features


def methods(board: ScoreTable) -> str:
    data, metric, options = board.data, board.ranking_metric, board.problem.options
    what = (
        f"{board.target.n_classes}-class classification" if board.target.n_classes else "regression"
    )
    target = "the target" if board.target.name is None else show(board.target.name)
    parts = [
        f"We evaluated {listing(_with_estimators(board), 10)} for {what} of {target} on "
        f"{count(len(data), 'row')} and {features(board)}, by "
        f"cross-validation ({board.splits.title}, seed {options.seed}), with the same folds for "
        "every model."
    ]
    if missing := len(data.given) - len(data):
        parts.append(f"We left out {count(missing, 'row')} without a target.")
    if board.splits.n_tested < len(data):
        parts.append(f"The folds tested {board.splits.n_tested:,} of these rows.")
    if data.n_groups:
        parts.append(
            f"The rows of each of {data.n_groups:,} groups stayed on one side of every split."
        )
    if data.weights is not None:
        parts.append("Rows were weighted.")
    if any(plan.preparation.encoder is not None for plan in board.problem.plans):
        parts.append("Imputation and encoding were fitted on the training rows of each fold.")
    how = (
        "averaged over folds"
        if metric.averages_over(board.splits)
        else "computed over all held-out predictions"
    )
    if board.target.positive is not None:
        how += f", with {show(board.target.labels(board.target.positive))} as the positive class"
    guard = " and widened to at least the Wilson interval" if metric.trials else ""
    parts.append(
        f"The metric was {metric.label}, {how}. 95% intervals follow Nadeau and Bengio's "
        f"corrected t with {count(board.splits.k - 1, 'degree')} of freedom, shaped to the "
        f"metric's range{guard}. The leading model was compared with each other model by the "
        "paired form of that test, with Holm's adjustment."
    )
    if board.dropped:
        parts.append(
            f"The models were raced on {board.held[board.dropped[0]].dropped_on}: "
            f"{len(board.dropped):,} of {len(board.models):,} were dropped "
            "before the last fold, by a one-sided paired test against the leader at the 5% level."
        )
    if not board.complete:
        parts.append(f"The run was stopped after {board.n_finished:,} of {board.n_fits:,} fits.")
    packages = ("kfold-jupyter", "scikit-learn", "numpy", "pandas")
    parts.append(f"Software: {listing(f'{name} {version(name)}' for name in packages)}.")
    return " ".join(parts)


def _with_estimators(board: ScoreTable) -> list[str]:
    """Each model's name, with its estimator's where the name does not give that."""
    grids: dict[str, list[str]] = {}
    for plan in board.problem.plans:
        kind = "" if plan.is_function else estimator_name(plan.predictor)
        named = re.sub("(Classifier|Regressor)$", "", kind) in plan.name
        if plan.spec.key and not named:
            grids.setdefault(kind, []).append(plan.name)
        else:
            grids[plan.name if named else f"{plan.name} ({kind})"] = []
    return [
        f"{kind} ({'; '.join(names[:9] + ['…'] * (len(names) > 9))})" if names else kind
        for kind, names in grids.items()
    ]
