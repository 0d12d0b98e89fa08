"""Seed the global random generators of numpy, Python and torch for one fit, then put them back."""

import random
import sys
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .isolation import on_main_thread

C_GENERATOR = threading.RLock()  # Held by a fit that seeds and uses liblinear's or libsvm's.


@dataclass(frozen=True, eq=False)
class RandomStates:
    numpy: Any
    python: Any
    torch: Any

    @classmethod
    def current(cls) -> "RandomStates":
        torch = sys.modules.get("torch")
        return cls(np.random.get_state(), random.getstate(), torch and torch.get_rng_state())

    def restore(self) -> None:
        np.random.set_state(self.numpy)
        random.setstate(self.python)
        if self.torch is not None:
            sys.modules["torch"].set_rng_state(self.torch)

    def equals(self, other: "RandomStates") -> bool:
        pairs = [*zip(self.numpy, other.numpy, strict=True), (self.torch, other.torch)]
        return self.python == other.python and all(np.array_equal(*pair) for pair in pairs)


@dataclass
class Draws:
    """Where a fit left the generators, so that a model's next step can go on from there."""

    states: RandomStates | None = None


class Generators:
    """The global generators, as the fits of one job share them."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._turn = threading.Lock()
        self._never_draw: set[Hashable] = set()
        self.were_used: bool | None = None  # None until a fit has run in this process.
        self.are_needed = True  # If not, a thread leaves them alone for the user's running cell.

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Generators, (self._seed,)

    @contextmanager
    def for_library(self) -> Iterator[None]:
        """Library models have their own seeds, but a few solvers start from numpy's generator."""
        if not on_main_thread():
            yield
            return
        before = np.random.get_state()
        np.random.seed(self._seed)
        try:
            yield
            self.were_used = self.were_used or np.random.random() != self._first_draw
        finally:
            np.random.set_state(before)

    @cached_property
    def _first_draw(self) -> float:
        return np.random.RandomState(self._seed).random()

    @contextmanager
    def for_own_code(self, step: Hashable = None, draws: Draws | None = None) -> Iterator[Draws]:
        """Threads take turns, unless an earlier fit has shown that `step` draws nothing."""
        after = Draws(draws.states if draws else None)
        if not (self.are_needed or on_main_thread()):
            yield after
            return
        while not self._turn.acquire(timeout=0.02):
            if step in self._never_draw:
                yield after
                return
        if step in self._never_draw and not on_main_thread():
            self._turn.release()
            yield after
            return
        before = RandomStates.current()
        try:
            start = self._start(after.states)
            yield after
            after.states = RandomStates.current()
            if after.states.equals(start):
                self._never_draw.add(step)
            else:
                self.were_used = True
        finally:
            before.restore()
            self._turn.release()

    def _start(self, states: RandomStates | None) -> RandomStates:
        if states:
            states.restore()
            return states
        np.random.seed(self._seed)
        random.seed(int(self._seed))
        if torch := sys.modules.get("torch"):
            torch.manual_seed(self._seed)
        return RandomStates.current()
