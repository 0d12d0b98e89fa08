"""The rounds of a race. Who drops out depends on the folds alone, not on when their fits end."""

from collections.abc import Callable

from .held_out import HeldOut

# Given the live models' first folds and how many those are, it names the hopeless and its metric.
Judge = Callable[[dict[str, HeldOut], int], tuple[list[str], str]]

_FIRST_ROUND, _MOST_ROUNDS = 2, 20


class Race:
    def __init__(self, judge: Judge, names: list[str], n_folds: int) -> None:
        self._judge, self._names = judge, names
        step = -(-n_folds // _MOST_ROUNDS)
        self._rounds = [*(n for n in range(step, n_folds, step) if n >= _FIRST_ROUND), n_folds]
        self._round = 0
        self._failed: set[int] = set()
        self.dropped: dict[int, int] = {}  # By model, the number of folds that it ran.
        self.metric = ""

    def advance(self, held: list[HeldOut]) -> None:
        """Judge each round that all live models have finished."""
        while self._round < len(self._rounds):
            n_folds = self._rounds[self._round]
            live = [n for n in range(len(held)) if n not in self.dropped and n not in self._failed]
            if not all(held[n].has_finished(n_folds) for n in live):
                return
            if failed := {n for n in live if not held[n].done[:n_folds].all()}:
                # They cannot lead, so the others are judged anew without them.
                self._failed, self.dropped, self._round = self._failed | failed, {}, 0
                continue
            if len(live) > 1 and n_folds < self._rounds[-1]:
                entries = {self._names[n]: held[n].first(n_folds) for n in live}
                names, self.metric = self._judge(entries, n_folds)
                self.dropped = self.dropped | {self._names.index(name): n_folds for name in names}
            self._round += 1  # Last, so that an interrupted round is judged again.
