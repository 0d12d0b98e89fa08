"""Finished fits, kept by key for reuse."""

import threading
from collections import OrderedDict

from .outcome import Outcome

MOST_BYTES = 256 * 2**20


class Store:
    """Keeps the most recently used fits, within a bound on memory."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, Outcome] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()
        self.draws: dict[str, bool] = {}  # By model, whether it used the global random generators.

    def get(self, key: str) -> Outcome | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: str, outcome: Outcome) -> None:
        if outcome.size > MOST_BYTES:
            return
        with self._lock:
            replaced = self._entries.pop(key, None)
            self._entries[key] = outcome
            self._size += outcome.size - (replaced.size if replaced else 0)
            while self._size > MOST_BYTES:
                self._size -= self._entries.popitem(last=False)[1].size

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self._size = 0


SHARED = Store()
