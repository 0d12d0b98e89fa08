"""What comes back from a fit."""

import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any

import cloudpickle

from ..common.errors import InputError
from ..common.types import Array
from ..models.function_model import SeveralOutputsError
from ..models.prediction import Prediction, PredictionError, QuantitiesError

_BYTES_BESIDE_ARRAYS = 1500
_PACKAGE = str(Path(__file__).parents[1])


class RemoteTracebackError(Exception):
    """Holds the traceback of an error that was raised in another process."""


@dataclass
class Failure:
    error: str
    traceback: str = ""
    fatal: bool = False  # Bad input, which no other fold would survive either.
    cause: BaseException | bytes | None = None
    gave_quantities: bool = False  # In place of classes.
    outputs: tuple[str, ...] = ()  # The models that a function proved to be.

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        error = error.with_traceback(without_own_frames(error.__traceback__))
        text = "".join(traceback.format_exception(error))
        cause = InputError(str(error)) if isinstance(error, PredictionError) else error
        fatal, summary = isinstance(error, InputError), f"{type(error).__name__}: {error}"
        outputs = tuple(error.names) if isinstance(error, SeveralOutputsError) else ()
        return cls(summary, text, fatal, cause, isinstance(error, QuantitiesError), outputs)

    def __getstate__(self) -> dict[str, Any]:
        # Kept as bytes: an exception that cannot be rebuilt must not break the whole reply.
        cause = self.cause
        if isinstance(cause, BaseException):
            try:
                cause = cloudpickle.dumps(cause)
            except Exception:  # Pickling runs the user's code.
                cause = None
        return {**vars(self), "cause": cause}

    def exception(self) -> BaseException:
        if isinstance(self.cause, BaseException):
            return self.cause
        error: BaseException = RuntimeError(self.error)
        with suppress(Exception):
            error = cloudpickle.loads(self.cause)
        if self.traceback and not isinstance(error, InputError):
            error.__cause__ = RemoteTracebackError(f"\n{self.traceback}")
        return error


@dataclass
class Outcome:
    """One model's fit on one fold, or its fits on many folds in their order."""

    model: int
    folds: int | Array
    prediction: Prediction | None = None
    seconds: float = 0.0
    shortcuts: tuple[str, ...] = ()
    failure: Failure | None = None
    warnings: list[str] = field(default_factory=list)
    printed: str = ""
    tuning: dict[str, Any] | None = None
    measured: dict[str, Any] = field(default_factory=dict)
    shared: bool = False  # Another model had the use of one of its stages.
    reused: bool = False  # It came from a store.

    @property
    def size(self) -> int:
        arrays = vars(self.prediction).values() if self.prediction else ()
        return _BYTES_BESIDE_ARRAYS + sum(getattr(part, "nbytes", 0) for part in arrays)


def without_own_frames(frames: TracebackType | None) -> TracebackType | None:
    """Skip to the first frame outside this package, which is where users should look."""
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return frames
