"""Other names for the metrics, and corrections that never lead to a different quantity."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_SYNONYMS = {
    "roc_auc": ("auc", "auroc", "auc_roc", "c_statistic"),
    "r2": ("r²", "r_squared", "rsquared", "r^2"),
    "log_loss": ("logloss", "cross_entropy"),
    "sensitivity": ("tpr", "true_positive_rate"),
    "specificity": ("tnr", "true_negative_rate"),
    "ppv": ("positive_predictive_value",),
    "npv": ("negative_predictive_value",),
    "kappa": ("cohen_kappa", "cohens_kappa"),
    "quadratic_kappa": ("qwk", "quadratic_weighted_kappa"),
    "wape": ("wmape",),
    "mean_squared_log_error": ("msle",),
    "median_absolute_error": ("medae", "mdae"),
}
_USUAL_NAME = {other: name for name, others in _SYNONYMS.items() for other in others}
_SHORTEST_WORD = 5


def usual_name(given: str) -> str:
    name = re.sub(r"[-\s]+", "_", given.strip().lower()).removeprefix("neg_")
    return _USUAL_NAME.get(name, name)


def meant_by(name: str, known: Iterable[str]) -> str | None:
    """The one known name of which this is a slip of the fingers."""
    words = name.removesuffix("_score").split("_")
    found = {
        each
        for each in known
        if len(parts := each.split("_")) == len(words) and all(map(_is_slip, words, parts))
    }
    return found.pop() if len(found) == 1 else None


def _is_slip(typed: str, word: str) -> bool:
    """Abbreviations that differ in one letter, such as mse and mase, are different metrics."""
    if typed == word or (len(word) > 3 and typed[:1] == word[0] and sorted(typed) == sorted(word)):
        return True
    is_word = len(word) >= _SHORTEST_WORD and word != "rmsle" and typed[:1] == word[0]
    return is_word and SequenceMatcher(None, typed, word).ratio() > 0.85
