"""The rounds of a race. Who drops out depends on the folds alone, not on when their fits end."""

from collections.abc import Callable

import numpy as np

from .held_out import HeldOut

# Given the live models' first folds and how many those are, it names the hopeless and its metric.
Judge = Callable[[dict[str, HeldOut], int], tuple[list[str], str]]

_FIRST_ROUND, _MOST_ROUNDS = 2, 20


class Race:
    def __init__(self, judge: Judge, names: list[str], n_folds: int) -> None:
        self._judge, self._names = judge, names
        step = -(-n_folds // _MOST_ROUNDS)
        self._rounds = [n for n in range(step, n_folds, step) if n >= _FIRST_ROUND]
        self.dropped: dict[int, int] = {}  # By model, the number of folds that it ran.
        self.metric = ""

    def advance(self, held: list[HeldOut]) -> bool:
        """Judge each round that all live models have finished, and say whether any dropped out."""
        before = len(self.dropped)
        while self._rounds:
            n_folds = self._rounds[0]
            live = [n for n in range(len(held)) if n not in self.dropped]
            if not all(held[n].has_finished(n_folds) for n in live):
                break
            sound = {
                self._names[n]: held[n].first(n_folds)
                for n in live
                if np.all(held[n].done[:n_folds])
            }
            if len(sound) > 1:
                names, self.metric = self._judge(sound, n_folds)
                self.dropped |= {self._names.index(name): n_folds for name in names}
            del self._rounds[0]  # Last, so that an interrupted round is judged again.
        return len(self.dropped) > before
