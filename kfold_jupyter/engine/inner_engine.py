"""Cross-validate a search's candidates within one fold, as the engine does a run's models."""

import copy
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ..common.types import Array, Estimator, Rows
from ..data.target import Target
from ..folds.splits import Splits
from ..models.inner_folds import splits_inside
from ..models.introspect import input_tag, task_of, unrolled
from ..models.prediction import Prediction
from ..models.training import Training
from .chains import Front, final_shortcut, stage_of
from .outcome import Outcome
from .schedule import tasks_for
from .tasks import Chain, Job, Task

Readers = dict[Hashable, Callable[[Rows], Rows]]


class InnerRun:
    """`X` holds these `rows` of the data, as the search gets them."""

    def __init__(
        self,
        job: Job,
        training: Training,
        X: Rows,
        rows: Array,
        run_task: Callable[[Job, Task], Iterator[Outcome]],
    ) -> None:
        self._job, self._training, self._X, self._rows = job, training, X, rows
        self._run_task = run_task
        self.warnings: list[str] = []

    @cached_property
    def target(self) -> Target:
        """Of the fold's training rows, with codes for labels as scikit-learn's scorers see them."""
        whole = self._training.target
        own = replace(whole, values=whole.values[self._rows])
        if not whole.n_classes:
            return own
        codes, positive = np.arange(whole.n_classes), 1 if whole.n_classes == 2 else None
        return replace(own, classes=codes, examples=pd.Series(codes), positive=positive)

    def splits(self, search: Estimator) -> Splits:
        search, y = copy.copy(search), self.target.as_array(np.arange(len(self._rows)))
        self._training.set_inner_folds(search, y, self._rows)
        splitter = check_cv(search.cv, y, classifier=bool(self.target.n_classes))
        trains, tests = zip(*splitter.split(self._X, y), strict=True)
        rows = [[np.arange(len(y))[part] for part in side] for side in (trains, tests)]
        return Splits.of(len(y), rows[1], trains=dict(enumerate(rows[0])), partition=False)

    def predict(
        self, search: Estimator, candidates: Callable[[], list[Estimator]], splits: Splits
    ) -> list[list[Prediction]] | None:
        training = Training(self.target, self._training.seed)
        if id(search) not in self._job.inner_chains:
            self._job.inner_chains[id(search)] = self._chains(search, candidates(), training)
        if (known := self._job.inner_chains[id(search)]) is None:
            return None
        chains = {n: replace(chain, training=training) for n, chain in enumerate(known[0])}
        sources = {key: read(self._X) for key, read in known[1].items()}
        job = Job(chains, sources, {}, len(self._rows), self._job.generators, self._job.config)
        found: list[list[Prediction]] = [[] for _ in chains]
        for task in tasks_for(job, splits, dict.fromkeys(chains, np.zeros(len(splits), bool))):
            for outcome in self._run_task(job, task):
                if outcome.prediction is None:
                    return None
                found[outcome.model].append(outcome.prediction)
                self.warnings += outcome.warnings
        return found

    def _chains(
        self, search: Estimator, candidates: list[Estimator], training: Training
    ) -> tuple[list[Chain], Readers] | None:
        columns = list(self._X.columns) if isinstance(self._X, pd.DataFrame) else None
        chains, readers = [], {}
        for model in candidates:
            if (
                splits_inside(model)
                or task_of(model) != self.target.task
                or input_tag(model, "pairwise")
            ):
                return None
            *stages, final = (stage_of(step, self.target) for step in unrolled(model))
            front = Front.of(stages[0], columns) if stages else None
            key = front and front.key
            readers[key] = front.read if front else _as_they_are
            stages[:1] = [front.stage] if front else stages[:1]
            chains.append(
                Chain(key, stages, final, training, False, final_shortcut(final, training))
            )
        is_quicker = search.n_jobs in (None, 1) or all(chain.shortcut for chain in chains)
        return (chains, readers) if is_quicker and all(c.library_only for c in chains) else None


def _as_they_are(rows: Rows) -> Rows:
    return rows
