"""Background work in which the newest request wins."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import sklearn

from ...common.platform import HAS_THREADS

_HANDOVER_SECONDS = 0.8


class StoppedError(Exception):
    """Ends work whose token was stopped."""


@dataclass
class CancelToken:
    stopped: bool = False  # The work should end, and show what it has.
    outdated: bool = False  # The work should end, and show nothing.
    done: threading.Event = field(default_factory=threading.Event)


class LatestTaskRunner:
    """`lock` is held while anything is published. Runners that share a screen share it."""

    def __init__(self, lock: threading.RLock) -> None:
        self._lock = lock
        self._token = CancelToken()
        self._token.done.set()
        self._config = sklearn.get_config()  # It is per thread, so ours would not have it.

    @property
    def busy(self) -> bool:
        return not self._token.done.is_set()

    def claim(self) -> CancelToken:
        """Outdate the current work. The caller sets the new token's `done`."""
        with self._lock:
            self.outdate()
            self._token = CancelToken()
            return self._token

    def submit(self, work: Callable[[CancelToken], None]) -> None:
        with self._lock:
            previous, token = self._token, self.claim()

        def run() -> None:
            try:
                previous.done.wait(_HANDOVER_SECONDS)  # For its workers and its finished folds.
                if not token.outdated:
                    with sklearn.config_context(**self._config):
                        work(token)
            finally:
                token.done.set()

        if HAS_THREADS:
            # ipykernel lets a thread set traits and display only within the cell's context.
            threading.Thread(
                target=contextvars.copy_context().run, args=(run,), daemon=True
            ).start()
        else:
            run()

    def publish(self, token: CancelToken, show: Callable[[], None]) -> None:
        """Run `show` unless the work is outdated, with no newer request slipping in between."""
        with self._lock:
            if not token.outdated:
                show()

    def stop(self) -> None:
        self._token.stopped = True

    def outdate(self) -> None:
        with self._lock:
            self._token.stopped = self._token.outdated = True

    def wait(self) -> None:
        while not self._token.done.wait(0.05) or self.busy:
            pass
