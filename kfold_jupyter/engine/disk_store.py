"""Finished fits as files, which later kernels may use. Nothing here is ever unpickled."""

import hashlib
import json
import os
import re
import secrets
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..common.errors import InputError
from ..common.log import log
from ..common.words import show
from ..models.prediction import Prediction
from .outcome import Outcome

MOST_BYTES = 2**30
_OURS = re.compile(r"kfold-[0-9a-f]{40}(\.npz|-[0-9a-f]{8}\.part)")
_ARRAYS = ("values", "proba", "decision")
_FACTS = ("seconds", "shortcuts", "warnings", "tuning", "shared")
_ABANDONED_SECONDS = 3600


class DiskStore:
    """One file for each fit. Several kernels may share a folder, since each file appears whole."""

    def __init__(self, folder: Any) -> None:
        self._folder = Path(folder).expanduser().absolute()
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(
                f"cache={show(str(folder))} is a file. Name a folder, which may be new."
            )
        self._room: int | None = None

    def get(self, key: str) -> Outcome | None:
        path = self._path(key)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as entry:
                facts = json.loads(entry["facts"].tobytes())
                arrays = [entry[name] if name in facts["arrays"] else None for name in _ARRAYS]
            if facts["name"] != path.name:
                raise ValueError("it belongs to another fit")
            prediction = Prediction(*arrays, **facts["prediction"])  # type: ignore[arg-type]
            found = Outcome(0, 0, prediction, **{name: facts[name] for name in _FACTS})
        except FileNotFoundError:
            return None
        except Exception as error:  # Damage can show as nearly any error.
            log.debug("%s is fitted again: %r", path.name, error)
            return None
        with suppress(OSError):
            os.utime(path)  # The least recently used go first.
        return found

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def put(self, key: str, outcome: Outcome) -> None:
        """Raises OSError, as on a full disk."""
        found, path = outcome.prediction, self._path(key)
        if found is None or outcome.size > MOST_BYTES / 10:
            return
        arrays = {name: part for name in _ARRAYS if (part := getattr(found, name)) is not None}
        facts = {name: getattr(outcome, name) for name in _FACTS}
        facts |= {"name": path.name, "arrays": list(arrays)}
        facts["prediction"] = {"maybe_labels": found.maybe_labels, "assumed": found.assumed}
        text = json.dumps(facts, default=_plain).encode()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._make_room(outcome.size + len(text))
        part = path.with_name(f"{path.stem}-{secrets.token_hex(4)}.part")
        try:
            with part.open("wb") as file:
                np.savez(file, facts=np.frombuffer(text, np.uint8), **arrays)
            part.replace(path)
        finally:
            part.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return (
            self._folder
            / f"kfold-{hashlib.sha256((_code_digest() + key).encode()).hexdigest()[:40]}.npz"
        )

    def _make_room(self, needed: int) -> None:
        """The folder is measured again after each tenth of the bound, for other kernels' files."""
        if self._room is None or self._room < needed:
            files = []
            for entry in os.scandir(self._folder):
                with suppress(OSError):  # Another kernel may have removed it.
                    if _OURS.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                        files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
            total = sum(size for _, size, _ in files)
            for used, size, path in sorted(files):
                is_part = path.endswith(".part")
                if time.time() - used > _ABANDONED_SECONDS if is_part else total > 0.9 * MOST_BYTES:
                    Path(path).unlink(missing_ok=True)
                    total -= size
            self._room = MOST_BYTES // 10
        self._room -= needed


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)


@cache
def _code_digest() -> str:
    """Of this package, whose version number does not change with every commit."""
    hasher = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        hasher.update(path.read_bytes())
    return hasher.hexdigest()
