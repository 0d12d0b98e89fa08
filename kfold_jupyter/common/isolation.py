"""Keep fits from touching the user's warning filters, output and thread pools.

All of these are process-wide, so only the main thread may swap them. Other threads hear their own
warnings through a filter and a hook that ignore every other thread.
"""

import io
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


@dataclass
class Captured:
    warnings: list[str] = field(default_factory=list)
    printed: str = ""


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def capture_output(echo: bool = False) -> Iterator[Captured]:
    """Record one fit's warnings, and its prints unless `echo` lets them through."""
    captured, output = Captured(), io.StringIO()
    with ExitStack() as stack:
        if on_main_thread():
            caught = stack.enter_context(warnings.catch_warnings(record=True))
            warnings.simplefilter("always")
            if not echo:
                stack.enter_context(redirect_stdout(output))
        else:
            caught = stack.enter_context(_LISTENERS.listening())
        try:
            yield captured
        finally:
            captured.printed = output.getvalue()
            shown = (each for each in caught if not issubclass(each.category, DeprecationWarning))
            texts = (f"{each.category.__name__}: {_headline(str(each.message))}" for each in shown)
            captured.warnings = list(dict.fromkeys(texts))
    # scikit-learn's neural networks swallow an interrupt and return half trained.
    if any("Training interrupted by user" in text for text in captured.warnings):
        raise KeyboardInterrupt


def _headline(message: str) -> str:
    return " ".join(message.strip().split("\n\n")[0].split())[:300]


class _MatchesListeners(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return category is cls or threading.get_ident() in _LISTENERS.caught


class _InListeningThread(Warning, metaclass=_MatchesListeners):
    """As a filter's category, this stands for any warning raised in a listening thread."""


class _Listeners:
    def __init__(self) -> None:
        self.caught: dict[int, list[warnings.WarningMessage]] = {}
        self._lock = threading.Lock()
        self._usual = warnings.showwarning

    @contextmanager
    def listening(self) -> Iterator[list[warnings.WarningMessage]]:
        thread = threading.get_ident()
        with self._lock:
            outer = self.caught.get(thread)
            caught = self.caught[thread] = []
            warnings.simplefilter("always", _InListeningThread)
            if warnings.showwarning != self._show:
                self._usual, warnings.showwarning = warnings.showwarning, self._show
        try:
            yield caught
        finally:
            with self._lock:
                del self.caught[thread]
                if outer is not None:
                    self.caught[thread] = outer
                if not self.caught:
                    self._withdraw()

    def _withdraw(self) -> None:
        filters: Any = warnings.filters
        filters[:] = [entry for entry in filters if entry[2] is not _InListeningThread]
        if warnings.showwarning == self._show:
            warnings.showwarning = self._usual

    def _show(self, *details: Any, **more: Any) -> None:
        if (caught := self.caught.get(threading.get_ident())) is None:
            self._usual(*details, **more)
        else:
            caught.append(warnings.WarningMessage(*details, **more))


_LISTENERS = _Listeners()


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
