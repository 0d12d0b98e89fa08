"""Consume a run outside the panel, with a progress bar once it proves long."""

import sys
import time
from contextlib import ExitStack, closing
from typing import Any

from ..engine.run import Run

_PATIENCE_SECONDS = 1.5


def drive(run: Run, silent: bool = False) -> None:
    started = time.perf_counter()
    bar: Any = None
    with ExitStack() as stack:
        for _ in stack.enter_context(closing(run.stream())):
            if bar is not None:
                bar.update(run.n_finished - bar.n)
            elif not silent and time.perf_counter() - started > _PATIENCE_SECONDS:
                bar = stack.enter_context(_bar(run))


def _bar(run: Run) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # No helper thread is left behind.

    # A notebook paints stderr red, and would keep the stripe when the bar has gone.
    file = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    return Bar(total=run.n_fits, initial=run.n_finished, unit="fit", leave=False, file=file)
