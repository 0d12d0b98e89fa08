"""How a text column is to be read, and what is said of that."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.types import Array
from ..common.words import show

# In a target that holds classes, only these mark a missing value. Any word is a class there.
MISSING_SYMBOLS = {
    *("", "?", "??", "-", "--", "---", "–", "—", ".", "..", "...", "*", "na", "n/a", "n.a."),
    *("nan", "nat", "null", "(null)", "<na>", "\\n", "(blank)", "n.d."),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
MISSING_MARKS = MISSING_SYMBOLS | {"none", "nil", "missing", "unknown", "tbd"}
LEAST_READABLE_SHARE = 0.9
COLUMN = "<column>"  # In a remedy, this stands for the expression that gives the column.


@dataclass(frozen=True)
class Notation:
    """How to read a text column. `ambiguous` is set where another reading fits as well."""

    settings: dict[str, Any] = field(default_factory=dict)
    remark: str = ""
    remedy: str = ""
    ambiguous: bool = False
    unread: tuple[str, ...] = ()  # The texts that do not fit, and count as missing.
    is_code: bool = False  # They look like numbers, but name things.

    def remedy_for(self, name: Any, role: str = "y") -> str:
        return self.remedy.replace(COLUMN, expression(name, role))

    def refuse_ambiguity(self, name: Any, role: str) -> None:
        """For a column that steers the evaluation, where a guess would change every score."""
        if self.ambiguous:
            raise InputError(f"{title_of(name, role)} {self.remark}. {self.remedy_for(name, role)}")


def title_of(name: Any, role: str) -> str:
    if role == "y":
        return "The target" if name is None else f"The target {show(name)}"
    return role if name is None else f"The {role} column {show(name)}"


def expression(name: Any, role: str) -> str:
    return f"pd.Series({role})" if name is None else f"X[{show(name, 1000)}]"


def filled(words: pd.Series, counts: Array) -> tuple[pd.Series, Array]:
    """The distinct words that occur and do not mark a missing value, with their row counts."""
    keep = (counts > 0) & np.array([w.lower() not in MISSING_MARKS for w in words.tolist()], bool)
    return words[keep], counts[keep]


def spread_sample(items: Any, size: int) -> Any:
    return items[:: max(1, len(items) // size)]
