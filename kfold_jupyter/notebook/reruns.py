"""Follow which cell runs, and release its panels when it runs again."""

import threading
from collections.abc import Callable
from typing import Any

_closers: dict[str, list[Callable[[], None]]] = {}
_running, _text = [""], [""]
_is_busy = threading.Event()


def watch(shell: Any) -> None:
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
        shell.events.register("post_run_cell", lambda _: _is_busy.clear())
        _running[0] = _request(shell).get("metadata", {}).get("cellId", "")


def is_cell_running() -> bool:
    return _is_busy.is_set()


def running_text() -> str:
    """The whole cell that is running, of which a line magic is told only its line."""
    return _text[0]


def on_rerun(shell: Any, close: Callable[[], None]) -> None:
    watch(shell)
    for deleted in _request(shell).get("metadata", {}).get("deletedCells", []):
        _release(deleted)
    _closers.setdefault(_running[0], []).append(close)


def _request(shell: Any) -> dict[str, Any]:
    return dict(getattr(shell, "parent_header", None) or {})


def _before_cell(info: Any) -> None:
    # Where the front end sends no cell id, the same text is taken for the same cell.
    _running[0] = getattr(info, "cell_id", None) or info.raw_cell
    _text[0] = info.raw_cell
    _is_busy.set()
    _release(_running[0])


def _release(cell: str) -> None:
    for close in _closers.pop(cell, []):
        close()
