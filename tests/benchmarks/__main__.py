"""Run `python -m tests.benchmarks [SECTION [ROW ...]]`. It prints Markdown."""

import sys
from importlib import import_module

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

print(machine())
for section in sys.argv[1:2] or SECTIONS:
    import_module(f"tests.benchmarks.{section}").main(*[sys.argv[2:]] * bool(sys.argv[2:]))
