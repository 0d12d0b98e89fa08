"""Run `python -m tests.benchmarks [SECTION [ROW ...]]`. It prints Markdown."""

import math
import sys
from importlib import import_module

from kfold_jupyter.api import progress

from .timing import machine

SECTIONS = (
    "engine",
    "shared_work",
    "racing",
    "scaling",
    "tables",
    "studies",
    "notebook",
    "coverage",
    "leaks",
)

progress._PATIENCE_SECONDS = math.inf  # A progress bar would land in the tables.
print(machine())
for section in sys.argv[1:2] or SECTIONS:
    import_module(f"tests.benchmarks.{section}").main(*[sys.argv[2:]] * bool(sys.argv[2:]))
