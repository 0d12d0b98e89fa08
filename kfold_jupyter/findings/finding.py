"""What a check reports."""

import shlex
from dataclasses import dataclass, field
from typing import Any

# Gravest first.
CODES = (
    "target_leak",
    "duplicate_rows",
    "repeated_groups",
    "time_order",
    "wrong_scale",
    "no_better_than_baseline",
    "positive_class",
    "rare_class",
    "few_groups",
    "missing_target",
    "numbers_as_text",
    "spelling",
    "fit_warning",
    "inner_folds",
    "unscaled",
    "heavy_tails",
    "imbalance",
    "id_column",
)
GRAVE = frozenset(CODES[:7])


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
        flags = [
            f"--{name}" if value is True else f"--{name} {shlex.quote(str(value))}"
            for name, value in self.change.items()
        ]
        return " ".join(flags) or self.advice
