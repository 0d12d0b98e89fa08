"""What every place that runs fits offers."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Protocol

from ..outcome import Outcome
from ..tasks import Task

HEARTBEAT_SECONDS = 0.05
Unwanted = Callable[[Task], bool]


class Backend(Protocol):
    """Tasks may be added and withdrawn between any two polls."""

    @property
    def busy(self) -> bool: ...

    def submit(self, tasks: Iterable[Task]) -> None: ...

    def cancel(self, unwanted: Unwanted) -> None:
        """Withdraw such tasks as have not started."""

    def poll(self) -> list[Outcome]:
        """Do one fit here or wait a heartbeat, and return what has finished."""

    def close(self) -> None:
        """Stop, and release all that was held."""


def pop(tasks: deque[Task]) -> Task | None:
    """The next task, if another thread has not taken it."""
    with suppress(IndexError):
        return tasks.popleft()
    return None


def withdraw(tasks: deque[Task], unwanted: Unwanted) -> None:
    for task in filter(unwanted, tasks.copy()):
        with suppress(ValueError):
            tasks.remove(task)
