"""Get a job to another process, with its arrays sent once."""

import mmap
import os
import pickle
import sys
import tempfile
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...common.log import log
from ...models.patches import find_patch
from ..tasks import Job
from ..user_code import Buffers, dumps, dumps_with_user_code, loads

_ALIGNMENT = 64


def pack(job: Job, buffers: Buffers = None) -> tuple[bytes, set[int]]:
    """The job without the models that must stay in this process, and the models that it holds."""
    if patch := find_patch():
        log.debug("Fits stay in this process, since %s is patched.", patch)
        return b"", set()
    write = dumps if job.library_only else dumps_with_user_code
    with suppress(Exception):  # The loop below finds the cause.
        return write(job, buffers), set(job.chains)
    chains = {}
    for number, chain in job.chains.items():
        try:
            write((chain, job.sources[chain.source], job.measures), [])
            chains[number] = chain
        except Exception as error:  # Pickling runs the user's code.
            log.debug(
                "Model %d stays in this process, since it cannot be pickled: %r", number, error
            )
    sources = {chain.source: job.sources[chain.source] for chain in chains.values()}
    trimmed = replace(job, chains=chains, sources=sources, measures=job.measures if chains else {})
    return write(trimmed, buffers), set(chains)


class JobFile:
    """A job in a private temporary file, whose arrays local workers map instead of copying."""

    def __init__(self, job: Job) -> None:
        buffers: list[pickle.PickleBuffer] = []
        head, self.models = pack(job, buffers)
        self.token = uuid.uuid4().bytes
        self._spans = []
        self._file, self._path, self._needs_unlinking = _private_file()
        try:
            for part in (self.token, head, *(buffer.raw() for buffer in buffers)):
                start = self._file.tell()
                self._spans.append((start, start + self._file.write(part)))
                self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            self._file.flush()
        except BaseException:
            self.remove()
            raise

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_file": None}

    def open(self) -> Job:
        with open(self._path, "rb", opener=_open_shared) as file:
            view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        token, head, *buffers = (view[start:end] for start, end in self._spans)
        if token != self.token:
            raise FileNotFoundError("The run has ended, and its data are gone.")
        job: Job = loads(head, buffers)
        return job

    def remove(self) -> None:
        with suppress(OSError):
            self._file.close()
        if self._needs_unlinking:
            with suppress(OSError):
                os.unlink(self._path)
                _tracker().unregister(self._path, "file")


def _private_file() -> tuple[Any, str, bool]:
    """An open file that goes when this process does, its path, and whether it must be unlinked."""
    nameless = tempfile.TemporaryFile(prefix="kfold-")  # noqa: SIM115
    if sys.platform == "win32":  # It has a name there, and goes with the last handle to it.
        return nameless, nameless.name, False
    if os.access(path := f"/proc/{os.getpid()}/fd/{nameless.fileno()}", os.R_OK):
        return nameless, path, False
    nameless.close()
    named = tempfile.NamedTemporaryFile(prefix="kfold-", delete=False)  # noqa: SIM115
    _tracker().register(named.name, "file")
    return named, named.name, True


def _open_shared(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_TEMPORARY", 0))


def _tracker() -> Any:
    from joblib.externals.loky.backend import resource_tracker

    return resource_tracker
