"""Write numbers with the digits that matter."""

import math
from collections.abc import Callable, Iterable

NO_VALUE = "–"


def digits_for(values: Iterable[float]) -> Callable[[float], str]:
    """One format for figures that stand together: 0.953, 12.35, 1,204 or 1.20e-07."""
    sizes = sorted(abs(value) for value in values if math.isfinite(value) and abs(value) > 1e-300)
    typical = sizes[len(sizes) // 2] if sizes else 1.0
    magnitude = math.floor(math.log10(typical))
    places = max(0, 3 - magnitude if magnitude >= 0 else max(3, 1 - magnitude))

    def write(value: float) -> str:
        if not math.isfinite(value):
            return NO_VALUE
        if value and (magnitude < -5 or abs(value) >= 1e9):
            return f"{value:.2e}"
        return f"{value:z,.{places}f}"

    return write
