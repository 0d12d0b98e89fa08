"""Scorers that exported scripts include where scikit-learn's own would refuse.

Those need every class on both sides of a fold, and probabilities for more than two classes.
"""

from typing import Any

import numpy as np


def scores_by_class(model: Any, X: Any, classes: list[Any], methods: list[str]) -> Any:
    """A column for each class, even one that the model has not seen."""
    method = next(name for name in methods if hasattr(model, name))
    found = getattr(model, method)(X)
    found = np.column_stack([-found, found]) if found.ndim == 1 else found
    unseen = 0 if method == "predict_proba" else np.finfo("f").min
    scores = np.full((len(found), len(classes)), unseen, found.dtype)
    scores[:, [classes.index(label) for label in model.classes_]] = found[:, : len(model.classes_)]
    return scores


def ranking_scorer(area: Any, classes: list[Any], chosen: list[Any], methods: list[str]) -> Any:
    """The mean area of each chosen class against the rest."""

    def score(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        scores, areas = scores_by_class(model, X, classes, methods), []
        for label in chosen:
            if len(set(y == label)) < 2:
                return np.nan
            column = scores[:, classes.index(label)]
            areas.append(area(y == label, column, sample_weight=sample_weight))
        return float(np.mean(areas))

    return score


def loss_scorer(name: str, classes: list[Any]) -> Any:
    """The log loss or the Brier score, as a negative number."""

    def score(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        proba = scores_by_class(model, X, classes, ["predict_proba"])
        is_true = np.asarray(y)[:, None] == np.asarray(classes)
        if name == "log_loss":
            least = np.finfo(proba.dtype).eps
            losses = -np.log(np.clip(proba[is_true], least, 1 - least))
        else:
            losses = ((proba - is_true) ** 2).sum(axis=1) / (2 if len(classes) == 2 else 1)
        return -float(np.average(losses, weights=sample_weight))

    return score
