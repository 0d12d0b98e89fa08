"""Background work in which the newest request wins."""

import contextvars
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import sklearn

# Colab cannot update widgets from a thread, and Pyodide has no threads.
HAS_THREADS = "google.colab" not in sys.modules and sys.platform != "emscripten"
_HANDOVER_SECONDS = 0.8


class StoppedError(Exception):
    """Ends work whose ticket was stopped."""


@dataclass
class Ticket:
    stopped: bool = False  # The work should end, and show what it has.
    outdated: bool = False  # The work should end, and show nothing.
    done: threading.Event = field(default_factory=threading.Event)


class Lane:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._ticket = Ticket()
        self._ticket.done.set()
        self._config = sklearn.get_config()  # It is per thread, so ours would not have it.

    @property
    def busy(self) -> bool:
        return not self._ticket.done.is_set()

    def claim(self) -> Ticket:
        """Outdate the current work. The caller sets the new ticket's `done`."""
        with self._lock:
            self.outdate()
            self._ticket = Ticket()
            return self._ticket

    def submit(self, work: Callable[[Ticket], None]) -> None:
        with self._lock:
            previous, ticket = self._ticket, self.claim()

        def run() -> None:
            try:
                previous.done.wait(_HANDOVER_SECONDS)  # For its workers and its finished folds.
                if not ticket.outdated:
                    with sklearn.config_context(**self._config):
                        work(ticket)
            finally:
                ticket.done.set()

        if HAS_THREADS:
            # ipykernel lets a thread set traits and display only within the cell's context.
            threading.Thread(
                target=contextvars.copy_context().run, args=(run,), daemon=True
            ).start()
        else:
            run()

    def publish(self, ticket: Ticket, show: Callable[[], None]) -> None:
        """Run `show` unless the work is outdated, with no newer request slipping in between."""
        with self._lock:
            if not ticket.outdated:
                show()

    def stop(self) -> None:
        self._ticket.stopped = True

    def outdate(self) -> None:
        with self._lock:
            self._ticket.stopped = self._ticket.outdated = True

    def wait(self) -> None:
        while not self._ticket.done.wait(0.05) or self.busy:
            pass
