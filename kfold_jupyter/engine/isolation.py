"""Keep fits from touching the user's warning filters, random state, output and thread pools.

All of these are process-wide, so only the main thread may change them.
"""

import io
import random
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


@dataclass
class Captured:
    warnings: list[str] = field(default_factory=list)
    printed: str = ""


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def capture_output(seed: list[int], echo: bool) -> Iterator[Captured]:
    """Run one fit with seeded global generators, recording its warnings and its prints."""
    captured = Captured()
    if not on_main_thread():
        yield captured
        return
    np.random.seed(seed)
    random.seed(hash(tuple(seed)))
    output = io.StringIO()
    with ExitStack() as stack:
        caught = stack.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", DeprecationWarning)
        if not echo:
            stack.enter_context(redirect_stdout(output))
        try:
            yield captured
        finally:
            captured.printed = output.getvalue()
            texts = (f"{w.category.__name__}: {_headline(str(w.message))}" for w in caught)
            captured.warnings = list(dict.fromkeys(texts))
    # scikit-learn's neural networks swallow an interrupt and return half trained.
    if any("Training interrupted by user" in text for text in captured.warnings):
        raise KeyboardInterrupt


def _headline(message: str) -> str:
    return " ".join(message.strip().split("\n\n")[0].split())[:300]


@contextmanager
def keeping_random_state() -> Iterator[None]:
    if not on_main_thread():
        yield
        return
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


@contextmanager
def limiting_threads(limit: int | dict[str, int] | None) -> Iterator[None]:
    if limit is None or not on_main_thread():
        yield
        return
    with _thread_pools(len(sys.modules)).limit(limits=limit):
        yield


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> Any:
    """Finding the pools takes milliseconds, so it is redone only after an import."""
    return ThreadpoolController()
