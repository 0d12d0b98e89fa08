"""What a check reports."""

import shlex
from dataclasses import dataclass, field
from typing import Any

from ..common.words import flag_words

# Gravest first.
CODES = (
    "prefitted",
    "target_leak",
    "duplicate_rows",
    "repeated_groups",
    "time_order",
    "metric_direction",
    "labels_for_scores",
    "sorted_rows",
    "wrong_scale",
    "extreme_rows",
    "no_better_than_baseline",
    "positive_class",
    "rare_class",
    "few_groups",
    "missing_target",
    "numbers_as_text",
    "spelling",
    "fit_warning",
    "inner_folds",
    "search_metric",
    "unscaled",
    "heavy_tails",
    "imbalance",
    "id_column",
)
GRAVE = frozenset(CODES[: CODES.index("rare_class")])


@dataclass(frozen=True)
class Finding:
    """`change` holds the options that put it right, if any do; `advice` says what else would."""

    code: str
    column: Any
    message: str
    advice: str = ""
    change: dict[str, Any] = field(default_factory=dict)

    @property
    def fix(self) -> str:
        words = []
        for name, value in self.change.items():
            # Values that were passed as an array are on the line already, and flags add up.
            values = value if isinstance(value, list) else ["none" if value is None else value]
            named = [
                v for v in values if v is not True and isinstance(v, str | int | float | tuple)
            ]
            words += flag_words(f"--{name}", named)
        return shlex.join(words) or self.advice
