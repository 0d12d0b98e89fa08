"""What a fitted search chose."""

from typing import Any

import numpy as np

from ..common.types import Estimator
from .introspect import last_step
from .naming import value_text
from .wrappers import CodedLabels


def tuning_of(model: Estimator) -> dict[str, Any] | None:
    """The chosen parameters, and the score that the search claimed for them."""
    search = last_step(model)
    search = last_step(search.estimator_) if isinstance(search, CodedLabels) else search
    if not isinstance(best := getattr(search, "best_params_", None), dict):
        return None
    return tuning_from(best, getattr(search, "best_score_", None))


def tuning_from(best: dict[Any, Any], score: Any) -> dict[str, Any]:
    chosen = {
        str(name): value if value is None or np.isscalar(value) else value_text(value)
        for name, value in best.items()
    }
    return {"chosen": chosen, "score": float(score) if isinstance(score, float | int) else np.nan}
